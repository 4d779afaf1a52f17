"""A 480x270 region of another program's window, full of text, at x4 under Xvfb."""

import time
from contextlib import closing
from statistics import median

from tests.benchmarks.common import table
from tests.benchmarks.probe import probed
from tests.other_window import tell
from tests.xserver import XServer, until


def first_sharp_paints(paints):
    """For each grabbed frame that was ever painted sharp."""
    return list({paint.grabbed: paint for paint in reversed(paints) if paint.final}.values())


def rows(options, other, probe):
    until(lambda: any(paint.final for paint in probe.paints()))
    time.sleep(3)
    start = time.monotonic()
    for _ in range(60):
        tell(other, "type")
        time.sleep(0.15)
    delays = [paint.end - paint.grabbed for paint in first_sharp_paints(probe.paints(start))]
    yield "Typing: from the grab to the sharp picture, median", f"{1e3 * median(delays):.0f} ms"

    rates, settling = [], []
    for _ in range(5):
        tell(other, "scroll")
        start = time.monotonic()
        time.sleep(2)
        tell(other, "stop")
        stopped = time.monotonic()
        time.sleep(1)
        paints = probe.paints(start)
        rates.append(len({paint.grabbed for paint in paints if paint.end < stopped}) / (stopped - start))
        settling.append(first_sharp_paints(paints)[0].end - stopped)
    yield "Scrolling: different frames shown", f"{median(rates):.0f} a second"
    yield (
        "From the end of scrolling to sharp, median / slowest",
        f"{1e3 * median(settling):.0f} / {1e3 * max(settling):.0f} ms",
    )
    time.sleep(1)
    yield "Still screen: processor use", f"{probe.busy_share(10):.1%} of a core"

    memory, end = [probe.megabytes()], time.monotonic() + 60 * options.minutes
    while time.monotonic() < end:
        for command in ("scroll", "stop", "type", "type"):
            tell(other, command)
            time.sleep(1)
        memory.append(probe.megabytes())
    marks = " / ".join(f"{memory[index]:.0f}" for index in (0, len(memory) // 2, -1))
    yield f"Memory at the start, middle and end of {options.minutes:g} minutes of both", f"{marks} MB"


def run(options):
    words = ("live", "--region", "20,20,480,270", "--zoom", 4, "--method", options.method)
    with closing(XServer(2560, 1440)) as x, x.running("-m", "tests.other_window", 20, 20, 480, 270) as other:
        tell(other, 0)
        with probed(x, options.scratch, *words) as probe:
            return table(("Live", "Measured"), list(rows(options, other, probe)))
