"""How well the live magnifier keeps up."""

import time
from collections import deque

from viewer.source import Source


class Meter:
    """Frames shown in the last second, and how long the latest sharp one took from the screen to the screen."""

    def __init__(self) -> None:
        self._shown: deque[float] = deque(maxlen=256)
        self._last_shown = self._last_sharp = 0.0
        self.delay: float | None = None

    def note_paint(self, source: Source, sharp: bool) -> None:
        now = time.monotonic()
        if source.grabbed_at != self._last_shown:
            self._last_shown = source.grabbed_at
            self._shown.append(now)
        if sharp and source.grabbed_at != self._last_sharp:
            self._last_sharp, self.delay = source.grabbed_at, now - source.grabbed_at

    @property
    def rate(self) -> int:
        now = time.monotonic()
        return sum(now - when < 1 for when in self._shown)

    def text(self) -> str:
        return f"Live: {self.rate} frames/s" + (f", sharp in {1000 * self.delay:.0f} ms" if self.delay else "")
