"""The thread that watches a region of the screen."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.capture.caret import Caret, CaretTracker
from engine.capture.mirror import Mirror
from engine.capture.monitors import Monitor
from engine.capture.screen import Screen
from engine.geometry import Rect
from engine.images import Pixels, frozen

_RESTING_RATE = 25
REST_AFTER_SECONDS = 1.0
_SURVEYING_RATE = 12
"""This takes the place of `_RESTING_RATE` where the rest of the monitor has to be surveyed as well."""
_BANDS = 3
_SURVEY_SECONDS = 0.5
"""What lies out of sight is grabbed band by band, and all of it in this time."""


@dataclass(frozen=True)
class Target:
    """What the grabber should grab, and how often. Its rectangles are in the monitor's own pixels."""

    monitor: Monitor
    region: Rect
    covered: tuple[Rect, ...] = ()
    """Our own windows cover these parts, which a frame shows from memory and marks as such."""
    rate: float = 60
    """At most this many grabs are made in a second."""
    avoided: tuple[Rect, ...] = ()
    """These parts come from memory too, but unmarked: our windows have just left them, or will when they are needed."""
    in_sight: Rect | None = None
    """If only this part of the region is on show, the rest is merely surveyed for typing."""

    def covering(self) -> tuple[Rect, ...]:
        """Return the covered parts of the region, measured from its corner."""
        return tuple(part.within(self.region) for rect in self.covered if not (part := rect & self.region).is_empty)


class Frame(NamedTuple):
    pixels: Pixels
    target: Target
    grabbed_at: float


class LiveGrabber:
    """Holds the latest frame that differs from the one before. A frame that nobody took in time is dropped.

    `on_news` says that `take` has something, or that `caret` has moved. It and `on_error` are called on the grabbing
    thread. `seen` has each monitor as it looked without our windows.
    """

    def __init__(
        self,
        open_screen: Callable[[], Screen],
        target: Target,
        seen: Mapping[Monitor, Pixels],
        on_news: Callable[[], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        self._target, self._open_screen, self._on_news, self._on_error = target, open_screen, on_news, on_error
        self._mirrors = {monitor: Mirror(monitor, pixels) for monitor, pixels in seen.items()}
        self._trackers = {monitor: CaretTracker(monitor.ratio) for monitor in seen}
        self._last: Frame | None = None
        self._untaken: Frame | None = None
        self._bands, self._survey_due = itertools.cycle(range(_BANDS)), 0.0
        self._lock, self._wake, self._stopping = threading.Lock(), threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._watch, name="crispzoom-grabber")
        self._thread.start()

    @property
    def target(self) -> Target:
        """Any thread may replace the target. A move yields a frame even if it is undone before the next grab."""
        return self._target

    @target.setter
    def target(self, target: Target) -> None:
        if target != self._target:
            has_moved, self._target = _place(target) != _place(self._target), target
            if has_moved:
                self._last = None
            self._wake.set()

    @property
    def caret(self) -> Caret | None:
        """Text was last typed here on the target's monitor. It is looked for only if the target has `in_sight`."""
        return self._trackers[self._target.monitor].caret

    def take(self) -> Frame | None:
        with self._lock:
            frame, self._untaken = self._untaken, None
        return frame

    def stop(self) -> dict[Monitor, Pixels]:
        """End the thread, and return each monitor as it was last seen."""
        self._stopping.set()
        self._wake.set()
        self._thread.join()
        return {monitor: frozen(mirror.pixels) for monitor, mirror in self._mirrors.items()}

    def _watch(self) -> None:
        try:
            with closing(self._open_screen()) as screen:
                self._grab_until_stopped(screen)
        except Exception as error:
            self._on_error(error)

    def _grab_until_stopped(self, screen: Screen) -> None:
        due = active_at = time.monotonic()
        while not self._stopping.is_set():
            self._wake.clear()
            target, now = self._target, time.monotonic()
            if self._grab(screen, target, now):
                active_at = now
            due = max(due + 1 / target.rate, now)
            rested = now + 1 / (_SURVEYING_RATE if target.in_sight else _RESTING_RATE)
            if now - active_at > REST_AFTER_SECONDS and self._wake.wait(rested - time.monotonic()):
                active_at = now
            if (early := due - time.monotonic()) > 0:
                self._stopping.wait(early)
            if self._target is not target:
                active_at = now

    def _grab(self, screen: Screen, target: Target, now: float) -> bool:
        """Bring the mirror up to date, and pass on what is new. Return whether anything was."""
        mirror, tracker, is_new = self._mirrors[target.monitor], self._trackers[target.monitor], False
        for piece in self._pieces(target, now):
            if mirror.shows_any_of(piece):
                grabbed, caret = screen.grab(target.monitor, piece), tracker.caret
                self._hide(target, now)
                before = mirror.update(piece, grabbed)
                is_new = self._offer_if_new(target, now) or is_new
                if before is not None and target.in_sight:
                    tracker.observe(piece, before, mirror.pixels[piece.slices], now)
                if tracker.caret is not caret:
                    is_new = True
                    self._on_news()
        self._hide(target, now)
        return self._offer_if_new(target, now) or is_new

    def _hide(self, target: Target, now: float) -> None:
        """Go by the latest target if possible, because a window may have moved during the grab."""
        latest = latest if (latest := self._target).monitor == target.monitor else target
        self._mirrors[target.monitor].hide(latest.covered + latest.avoided, now)

    def _pieces(self, target: Target, now: float) -> Iterator[Rect]:
        region = target.region
        yield target.in_sight or region
        if not target.in_sight:
            return
        if not (line := self._trackers[target.monitor].promising_line(now)).is_empty:
            yield line.grown(line.height)._replace(left=region.left, right=region.right) & region
        if now >= self._survey_due:
            self._survey_due, height = (
                max(self._survey_due + _SURVEY_SECONDS / _BANDS, now),
                -(-region.height // _BANDS),
            )
            yield Rect.of_size(region.width, height, region.left, region.top + next(self._bands) * height) & region

    def _offer_if_new(self, target: Target, now: float) -> bool:
        """A change out of sight waits until it comes into sight, so that a video elsewhere costs no frames."""
        mirror, last = self._mirrors[target.monitor], self._last
        pixels = mirror.pixels[target.region.slices]
        if last and (last.target is target or _place(last.target) == _place(target)):
            sight = (target.in_sight or target.region).within(target.region).slices
            if not mirror.has_changed or np.array_equal(pixels[sight], last.pixels[sight]):
                return False
        mirror.has_changed, self._last = False, Frame(frozen(pixels.copy()), target, now)
        with self._lock:
            was_taken, self._untaken = self._untaken is None, self._last
        if was_taken:
            self._on_news()
        return True


def _place(target: Target) -> tuple[object, ...]:
    return target.monitor, target.region, target.covering()
