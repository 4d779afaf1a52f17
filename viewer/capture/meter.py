"""Measures how well the live magnifier keeps up."""

import time
from collections import deque

from engine.viewport import Viewport
from viewer.state.source import LiveFrame


class Meter:
    """Counts the frames shown in the last second, and times the latest sharp one from its grab to its paint."""

    def __init__(self) -> None:
        self._shown: deque[float] = deque(maxlen=256)
        self._last_shown: tuple[float, Viewport] | None = None
        self._last_sharp = 0.0
        self.delay: float | None = None

    def note_paint(self, frame: LiveFrame, view: Viewport, sharp: bool) -> None:
        now = time.monotonic()
        if (frame.grabbed_at, view) != self._last_shown:
            if self._last_shown and view != self._last_shown[1]:
                self._last_sharp = frame.grabbed_at  # The wait for a movement to end is not a delay of the grab's.
            self._last_shown = frame.grabbed_at, view
            self._shown.append(now)
        if sharp and frame.grabbed_at != self._last_sharp:
            self._last_sharp, self.delay = frame.grabbed_at, now - frame.grabbed_at

    @property
    def rate(self) -> int:
        now = time.monotonic()
        return sum(now - when < 1 for when in self._shown)

    def text(self) -> str:
        return f"Live: {self.rate} frames/s" + (f", sharp in {1000 * self.delay:.0f} ms" if self.delay else "")
