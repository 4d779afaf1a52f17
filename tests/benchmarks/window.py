"""The real window, 1920x1080 under Xvfb, with wheel and drag events from xdotool."""

import time
from contextlib import closing

import numpy as np

from engine import Zoom
from tests import pictures
from tests.benchmarks.common import busiest_corner, screenshot, seconds, table
from tests.benchmarks.probe import probed
from tests.xserver import XServer, until


def launch_rows(name, probe):
    first, sharp = until(probe.paints)[0], until(lambda: [paint for paint in probe.paints() if paint.final])[0]
    yield f"{name}: image on screen", f"{first.end - probe.launched:.2f} s"
    yield f"{name}: sharp at x4", f"{sharp.end - probe.launched:.2f} s"


def explore(x, rounds=4):
    """Out to the whole image and back in at another place, then a long drag, with no pause for the engine."""
    for turn in range(rounds):
        x.xdotool("mousemove", 300 + 350 * turn, 250 + 170 * turn, "click", "--repeat", 14, "--delay", 40, 5)
        x.xdotool("click", "--repeat", 9 + 2 * turn, "--delay", 40, 4)
        moves = [word for _ in range(90) for word in ("mousemove_relative", "--", -9, -5, "sleep", 0.008)]
        x.xdotool("mousemove", 1500, 900, "mousedown", 1, *moves, "mouseup", 1)


def exploring_rows(name, x, probe):
    x.xdotool("windowmove", window := x.window("CrispZoom$"), 0, 0, "windowsize", window, 1920, 1080)
    time.sleep(1)
    start = time.monotonic()
    explore(x)
    paints = probe.paints(since=start)
    for what, spans in (
        ("a repaint", [paint.end - paint.start for paint in paints]),
        ("from input to its repaint's end", [paint.end - paint.input for paint in paints if paint.input]),
    ):
        yield (
            f"{name}: {what}, median / 95th percentile",
            "{:.1f} / {:.1f} ms".format(*np.percentile(spans, [50, 95]) * 1e3),
        )
    until(lambda: probe.paints()[-1].final)
    time.sleep(2)
    yield f"{name}: processor use at rest", f"{probe.busy_share(3):.1%}"
    yield f"{name}: peak memory", f"{probe.megabytes('VmHWM'):.0f} MB"


def rows(options, x):
    path, method = options.screens[len(options.screens) // 2], ("--method", options.method)
    for name in ("First launch ever", "Later launches"):
        with probed(x, options.scratch, path, "--zoom", 4, *method, XDG_CACHE_HOME=options.scratch) as probe:
            yield from launch_rows(name, probe)
            time.sleep(3)  # For the kernels that are compiled after the first picture.
    for name, size in (
        ("4K screenshot", (3840, 2160)),
        ("4K, side panel open", (3840, 2160)),
        ("100 megapixels", (12_500, 8000)),
    ):
        large = pictures.saved(options.scratch / "large.bmp", screenshot(path, size)[: size[1], : size[0]])
        with probed(x, options.scratch, large, "--zoom", 4, *method) as probe:
            until(lambda: any(paint.final for paint in probe.paints()))
            if "panel" in name:
                x.focus("CrispZoom$")
                x.xdotool("key", "p")
            yield from exploring_rows(name, x, probe)
    yield from panel_rows(options)


def panel_rows(options):
    """A cell of the side panel in a 1080p window is about 380x200."""
    for scale in (1.25, 2, 4):
        times = []
        for path in options.screens[:: max(1, len(options.screens) // 4)]:
            pixels = screenshot(path, (304, 160))
            corner = busiest_corner(pixels, round(380 / scale), round(200 / scale))
            times.append(seconds(Zoom(pixels, "lnfsr").render, *corner, scale, 380, 200))
        yield (
            f"LNFSR, a cell of the panel at x{scale}, median / slowest",
            f"{np.median(times):.2f} / {max(times):.2f} s",
        )


def run(options):
    with closing(XServer(1920, 1080)) as x:
        return table(("Window", "Measured"), list(rows(options, x)))
