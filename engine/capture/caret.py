"""Finds where text is being typed, from nothing but the changes on the screen.

Typing is a small change that moves along a line and leaves letters behind it. A clock and a blinking caret stay where
they are, a video is tall or changes in many places at once, and a progress bar or a moving dot leaves no letters.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.capture.spots import changed_spots
from engine.geometry import EMPTY, Rect
from engine.images import Pixels

_TALLEST_LINE = 56
"""This and `_LEAST_ADVANCE` are in logical pixels."""
_LEAST_ADVANCE = 2
_ADVANCES_NEEDED = 2
_MOST_SPOTS = 5
_MOST_TRAILS = 32
_BUSY_SECONDS = 0.8
_TRAIL_SECONDS = 5.0
_ALERT_SECONDS = 1.0


class Caret(NamedTuple):
    rect: Rect
    """The latest letters lie here, in the monitor's own pixels."""
    moved_at: float


@dataclass
class _Trail:
    """A series of small changes that lie close together on one line."""

    last: Rect
    """This has the columns of the latest change, and the rows of all of them, since a comma is lower than its line."""
    anchor: Rect
    """An advance is measured from this change."""
    changed_at: float
    advanced_at: float
    advances: int = 0
    """Advances in a row are counted up if they go right, and down if they go left, as Arabic and Hebrew do."""


class CaretTracker:
    """Watches one monitor, whose pixel ratio is `ratio`. It belongs to one thread."""

    def __init__(self, ratio: float) -> None:
        self.caret: Caret | None = None
        self._tallest, self._least_advance = _TALLEST_LINE * ratio, _LEAST_ADVANCE * ratio
        self._trails: list[_Trail] = []
        self._typed: _Trail | None = None
        self._busy: dict[Rect, float] = {}

    def promising_line(self, now: float) -> Rect:
        """Return the place of the latest change that may be typing, which is worth looking at more often."""
        trail = max(self._trails, key=lambda trail: trail.advanced_at, default=None)
        return trail.last if trail and now - trail.advanced_at < _ALERT_SECONDS else EMPTY

    def observe(self, part: Rect, before: Pixels, after: Pixels, now: float) -> None:
        """Take note that `part` of the monitor went from `before` to `after`."""
        self._trails = [trail for trail in self._trails[-_MOST_TRAILS:] if now - trail.changed_at < _TRAIL_SECONDS]
        self._busy = {rect: when for rect, when in self._busy.items() if now - when < _BUSY_SECONDS}
        if self.caret and now - self.caret.moved_at > _TRAIL_SECONDS:
            self._typed = None
        spots = self._spots(part, before, after)
        for spot in spots:
            if spot.height > self._tallest or len(spots) > _MOST_SPOTS:
                self._busy[spot] = now
        for spot in spots if len(spots) <= _MOST_SPOTS else ():
            is_typed = self._typed and _continues(self._typed.last, spot)
            if is_typed or all((spot & rect).is_empty for rect in self._busy):
                self._follow(spot, part, before, after, now)

    def _spots(self, part: Rect, before: Pixels, after: Pixels) -> list[Rect]:
        """Look at the typed line apart from the rest, so that a list of completions does not swallow its letters."""
        line = self._typed.last._replace(left=part.left, right=part.right) & part if self._typed else EMPTY
        spots = []
        for slab in (line, *part.without(line)):
            if not slab.is_empty:
                rows = slab.within(part).slices
                spots += [spot.moved(slab.left, slab.top) for spot in changed_spots(before[rows], after[rows])]
        if not self._typed:
            return spots
        typed = next((spot for spot in spots if _continues(self._typed.last, spot)), EMPTY)
        for spot in spots:  # A letter that is taller than the last one sticks out of the line.
            if spot.height < line.height and not (spot.grown(1) & typed).is_empty:
                typed |= spot
        return [spot for spot in spots if spot & typed != spot] + ([] if typed.is_empty else [typed])

    def _follow(self, spot: Rect, part: Rect, before: Pixels, after: Pixels, now: float) -> None:
        trail = next((trail for trail in reversed(self._trails) if _continues(trail.last, spot)), None)
        if trail is None:
            self._trails.append(trail := _Trail(spot, spot, now, now))
            has_moved = bool(self._typed and _starts_next_line(self._typed.last, spot))
        else:
            is_blink = trail.last.left <= spot.left and spot.right <= trail.last.right
            has_moved = self._advance(trail, spot, part, after, now) or (trail is self._typed and not is_blink)
            line = spot | trail.last if (spot | trail.last).height <= self._tallest else spot
            trail.last, trail.changed_at = line._replace(left=spot.left, right=spot.right), now
        if has_moved:
            self._typed, trail.advanced_at = trail, now
            self.caret = Caret(_front(spot, before[spot.within(part).slices], trail.advances < 0), now)

    def _advance(self, trail: _Trail, spot: Rect, part: Rect, after: Pixels, now: float) -> bool:
        """Count the spot if both its edges have moved on. Return whether the trail has thereby shown itself typed."""
        anchor = trail.anchor
        steps = spot.left - anchor.left, spot.right - anchor.right
        way = (min(steps) >= self._least_advance) - (max(steps) <= -self._least_advance)
        if not way:
            return False
        passed = anchor._replace(right=spot.left) if way > 0 else anchor._replace(left=spot.right)
        trail.anchor, trail.advances = spot, trail.advances if trail.advances * way > 0 else 0
        if not _has_letters(after[(passed & part).within(part).slices]):
            return False
        trail.advances, trail.advanced_at = trail.advances + way, now
        return abs(trail.advances) >= _ADVANCES_NEEDED


def _continues(last: Rect, spot: Rect) -> bool:
    """Return whether `spot` is on the same line as `last`, and at most a few letters away."""
    shared_rows = min(last.bottom, spot.bottom) - max(last.top, spot.top)
    gap = max(last.left - spot.right, spot.left - last.right)
    return 2 * shared_rows >= min(last.height, spot.height) and gap <= 4 * max(last.height, spot.height)


def _starts_next_line(last: Rect, spot: Rect) -> bool:
    return last.top + last.height // 2 < spot.top < last.bottom + 2 * last.height and spot.left <= last.right


def _has_letters(pixels: Pixels) -> bool:
    """Return whether the pixels differ along a row and along a column, which a blank and a bar do not."""
    return bool(pixels.size and (pixels != pixels[:, :1]).any() and (pixels != pixels[:1]).any())


def _front(spot: Rect, before: Pixels, leftward: bool) -> Rect:
    """Return the end of a spot at which the caret is: the far one if it was blank, and the near one if text shifted."""
    was_blank = np.mean((before == before[:1]).all((0, 2))) > 0.75
    width = min(spot.width, 2 * spot.height)
    return spot._replace(left=spot.right - width) if was_blank != leftward else spot._replace(right=spot.left + width)
