"""A copy of one monitor as it would look without our own windows, kept up to date piece by piece."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.capture.monitors import Monitor
from engine.capture.screen import rgb_of
from engine.geometry import EMPTY, Rect
from engine.images import Pixels

LAG_SECONDS = 0.3
"""The screen and the toolkit may disagree for this long about where a window is."""
_GRABS_KEPT = 12


class _Unconfirmed(NamedTuple):
    rect: Rect
    pixels: Pixels
    taken_at: float


class Mirror:
    """Under our windows it keeps the last pixels that were seen there. It belongs to one thread.

    We may learn of a window only after it was grabbed, so what is put back there is at least `LAG_SECONDS` old.
    """

    def __init__(self, monitor: Monitor, pixels: Pixels) -> None:
        self.pixels = pixels.copy()
        self.has_changed = False
        """Whether `pixels` has changed since its owner last cleared this."""
        self._monitor, self._confirmed = monitor, pixels.copy()
        self._unconfirmed: _Unconfirmed | None = None
        self._changed = EMPTY
        self._hidden: Sequence[Rect] = ()
        self._grabs: dict[Rect, bytearray] = {}
        """The last grab of each piece is kept for as long as an equal one would change nothing."""

    def hide(self, hidden: Sequence[Rect], now: float) -> None:
        """Take note of where our windows may be now."""
        if self._unconfirmed and now - self._unconfirmed.taken_at >= LAG_SECONDS:
            self._confirmed[self._unconfirmed.rect.slices] = self._unconfirmed.pixels
            self._unconfirmed = None
        for rect in set(hidden) ^ set(self._hidden):
            self._forget_grabs(rect)
            if rect in hidden and not (rect := rect & self._monitor.bounds).is_empty:
                self._put_back(rect)
        self._hidden = hidden
        if not (self._unconfirmed or self._changed.is_empty):
            self._unconfirmed = _Unconfirmed(self._changed, self.pixels[self._changed.slices].copy(), now)
            self._changed = EMPTY

    def shows_any_of(self, piece: Rect) -> bool:
        return not (piece.is_empty or any(rect & piece == piece for rect in self._hidden))

    def update(self, piece: Rect, grabbed: Pixels) -> Pixels | None:
        """Take in a grab of `piece`. If that changes it, return what it showed before."""
        raw = np.ascontiguousarray(grabbed).data
        if piece in self._grabs and self._grabs[piece] == raw:  # A bytearray compares faster than numpy does.
            return None
        self._grabs[piece] = kept = bytearray(raw)
        if len(self._grabs) > _GRABS_KEPT:
            del self._grabs[next(iter(self._grabs))]
        known, pixels = self.pixels[piece.slices], rgb_of(grabbed, self._monitor.profile)
        for rect in self._hidden:
            part = (rect & piece).within(piece).slices
            pixels[part] = known[part]
        if np.array_equal(pixels, known):
            return None
        before, known[:] = known.copy(), pixels
        self._changed, self.has_changed = self._changed | piece, True
        self._forget_grabs(piece)
        self._grabs[piece] = kept
        return before

    def _put_back(self, rect: Rect) -> None:
        if self._unconfirmed:
            shared = rect & self._unconfirmed.rect
            self._unconfirmed.pixels[shared.within(self._unconfirmed.rect).slices] = self._confirmed[shared.slices]
        if self._unconfirmed or not self._changed.is_empty:
            self.pixels[rect.slices], self.has_changed = self._confirmed[rect.slices], True

    def _forget_grabs(self, rect: Rect) -> None:
        self._grabs = {piece: grab for piece, grab in self._grabs.items() if (piece & rect).is_empty}
