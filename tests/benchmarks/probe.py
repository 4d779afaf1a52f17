"""`crispzoom`, which also notes each repaint of the canvas: `python -m tests.benchmarks.probe LOG ARGUMENTS...`."""

import json
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import psutil


class Probe:
    def __init__(self, log, process, launched):
        self._log, self.process, self.launched = log, psutil.Process(process.pid), launched

    def paints(self, since=0.0):
        lines = self._log.read_text().split("\n")[:-1] if self._log.exists() else []
        return [paint for line in lines if (paint := SimpleNamespace(**json.loads(line))).start >= since]

    def busy_share(self, seconds):
        """Of one core."""
        before = sum(self.process.cpu_times()[:2])
        time.sleep(seconds)
        return (sum(self.process.cpu_times()[:2]) - before) / seconds

    def megabytes(self, field="VmRSS"):
        with open(f"/proc/{self.process.pid}/status") as status:  # noqa: PTH123
            return next(int(line.split()[1]) for line in status if line.startswith(field)) * 1024 / 1e6


@contextmanager
def probed(x, scratch, *words, **variables):
    (log := scratch / "paints.jsonl").unlink(missing_ok=True)
    launched = time.monotonic()
    with x.running("-m", "tests.benchmarks.probe", log, *words, XDG_CONFIG_HOME=scratch, **variables) as process:
        yield Probe(log, process, launched)


def main(log, words):
    from viewer import cli
    from viewer.canvas import painting
    from viewer.canvas.canvas import Canvas
    from viewer.tools.toolbox import Toolbox

    paint, handle, unanswered = Canvas.paintEvent, Toolbox.eventFilter, []
    paint_plain, plain_areas = painting._paint_plain, []

    def noted_input(toolbox, watched, event):
        navigator = toolbox._canvas._state.navigator
        arrived, goal = time.monotonic(), navigator.goal
        handled = handle(toolbox, watched, event)
        if navigator.goal != goal:
            unanswered.append(arrived)
        return handled

    def noted_plain(painter, *arguments):
        plain_areas.extend(rect.width() * rect.height() for rect in painter.clipRegion())
        paint_plain(painter, *arguments)

    def noted_paint(canvas, event):
        start = time.monotonic()
        paint(canvas, event)
        state = canvas._state
        record = {"start": start, "end": time.monotonic(), "input": min(unanswered, default=None)}
        record |= {"final": canvas.is_final, "scale": state.navigator.view.scale, "grabbed": 0.0}
        if state.is_live and canvas.shown:
            shown, view = canvas.shown[0].shown_source, state.navigator.view
            record |= {"grabbed": shown.grabbed_at, "corner": (view.x, view.y)}
            record |= {"plain": sum(plain_areas) / canvas.image_rect().area}
        plain_areas.clear()
        print(json.dumps(record), file=log, flush=True)
        unanswered.clear()

    Canvas.paintEvent, Toolbox.eventFilter, painting._paint_plain = noted_paint, noted_input, noted_plain
    return cli.main(words)


if __name__ == "__main__":
    with open(sys.argv[1], "w") as file:  # noqa: PTH123
        sys.exit(main(file, sys.argv[2:]))
