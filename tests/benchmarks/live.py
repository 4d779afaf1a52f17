"""The live magnifier over another program's window, full of text, under Xvfb: a fixed region, and a docked strip."""

import time
from contextlib import closing, contextmanager
from itertools import pairwise
from statistics import median

from tests.benchmarks.common import table
from tests.benchmarks.probe import probed
from tests.other_window import tell
from tests.xserver import XServer, until


def first_sharp_paints(paints):
    """For each grabbed frame that was ever painted sharp."""
    return list({paint.grabbed: paint for paint in reversed(paints) if paint.final}.values())


def network_share(paints):
    """Of the pixels on show, weighted by how long they were."""
    plain = sum(paint.plain * (later.end - paint.end) for paint, later in pairwise(paints))
    return 1 - plain / (paints[-1].end - paints[0].end)


def moving(other, probe, command, seconds):
    """Returns the paints during the movement, and how long the picture then took to be final."""
    tell(other, command)
    start = time.monotonic()
    time.sleep(seconds)
    tell(other, "stop")
    stopped = time.monotonic()
    time.sleep(0.3)
    until(lambda: probe.paints(start)[-1].final)
    paints = probe.paints(start)
    settled = next(later for paint, later in reversed(list(pairwise(paints))) if not paint.final)
    return [paint for paint in paints if paint.end < stopped], max(0, settled.end - stopped)


def typing(other, probe):
    start = time.monotonic()
    for _ in range(20):
        tell(other, "type")
        time.sleep(0.12)
    paints = [paint for paint in first_sharp_paints(probe.paints(start)) if paint.grabbed > start]
    yield (
        "Typing: from the grab to the sharp picture, median",
        f"{1e3 * median(p.end - p.grabbed for p in paints):.0f} ms",
    )


def scrolling(other, probe):
    paints, settling = moving(other, probe, "scroll", 3)
    yield "Scrolling: different frames shown", f"{len({paint.grabbed for paint in paints}) / 3:.0f} a second"
    yield "Scrolling: pixels shown that are the network's", f"{network_share(paints):.0%}"
    yield "From the end of scrolling to the final picture", f"{1e3 * settling:.0f} ms"


def sweeping(other, probe):
    paints, _ = moving(other, probe, "sweep", 4)
    yield "Pointer sweeping: different frames shown", f"{len({tuple(p.corner) for p in paints}) / 4:.0f} a second"
    yield "Pointer sweeping: pixels shown that are the network's", f"{network_share(paints):.0%}"


def resting(other, probe):
    time.sleep(1.5)
    yield "Still screen: processor use", f"{probe.busy_share(5):.1%} of a core"


def memory(other, probe, minutes):
    megabytes, end = [probe.megabytes()], time.monotonic() + 60 * minutes
    while time.monotonic() < end:
        for command in ("scroll", "stop", "type", "sweep", "stop"):
            tell(other, command)
            time.sleep(1)
        megabytes.append(probe.megabytes())
    return " / ".join(f"{megabytes[index]:.0f}" for index in (0, len(megabytes) // 2, -1)) + " MB"


@contextmanager
def magnifying(options, screen, page, words):
    with closing(XServer(*screen)) as x, x.window_manager(), x.running("-m", "tests.other_window", *page) as other:
        tell(other, 0)
        x.xdotool("mousemove", page[0] + 200, page[1] + 100)
        with probed(x, options.scratch, "live", *words, "--method", options.method) as probe:
            until(lambda: any(paint.final for paint in probe.paints()), 120)
            time.sleep(1)
            yield other, probe


def strip(zoom):
    return (1920, 1080), (0, 360, 1920, 720), ("--dock", "top", "--zoom", zoom)


CASES = {
    "1920x360 strip at x2": strip(2),
    "1920x360 strip at x4": strip(4),
    "480x270 region at x4": ((2560, 1440), (20, 20, 480, 270), ("--region", "20,20,480,270", "--zoom", 4)),
}


def measure(options, screen, page, words):
    with magnifying(options, screen, page, words) as (other, probe):
        steps = [typing, resting, scrolling] + [sweeping] * ("--dock" in words)
        rows = dict(row for step in steps for row in step(other, probe))
        if options.minutes:
            rows[f"Memory at the start, middle and end of {options.minutes:g} minutes"] = memory(
                other, probe, options.minutes
            )
        return rows


def run(options):
    columns = [measure(options, *case) for case in CASES.values()]
    return table(("Live", *CASES), [(name, *(column.get(name, "") for column in columns)) for name in columns[0]])
