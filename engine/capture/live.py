"""The thread that watches a region of the screen."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.capture.monitors import Monitor
from engine.capture.screen import Screen, rgb_of
from engine.geometry import Rect
from engine.images import Pixels, frozen

_RESTING_RATE = 25
_REST_AFTER_SECONDS = 1.0
LAG_SECONDS = 0.3
"""The screen and the toolkit may disagree for this long about where a window is."""


@dataclass(frozen=True)
class Target:
    """What the grabber should grab, and how often. Its rectangles are in the monitor's own pixels."""

    monitor: Monitor
    region: Rect
    covered: tuple[Rect, ...] = ()
    """Our own windows cover these parts. Showing them would make a hall of mirrors."""
    rate: float = 60
    """At most this many grabs are made in a second."""

    def covering(self, region: Rect) -> tuple[Rect, ...]:
        """Return the covered parts of a region, measured from its corner."""
        return tuple(part.within(region) for rect in self.covered if not (part := rect & region).is_empty)


class Frame(NamedTuple):
    pixels: Pixels
    target: Target
    grabbed_at: float


class LiveGrabber:
    """Holds the latest frame that differs from the one before. A frame that nobody took in time is dropped.

    `on_frame` says that `take` has something. It and `on_error` are called on the grabbing thread. `seen` has each
    monitor as it looked without our windows.
    """

    def __init__(
        self,
        open_screen: Callable[[], Screen],
        target: Target,
        seen: Mapping[Monitor, Pixels],
        on_frame: Callable[[], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        self.target = target
        """Any thread may replace the target."""
        self._open_screen, self._on_frame, self._on_error = open_screen, on_frame, on_error
        self._seen = {monitor: pixels.copy() for monitor, pixels in seen.items()}
        self._latest: Frame | None = None
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._watch, name="crispzoom-grabber")
        self._thread.start()

    def take(self) -> Frame | None:
        with self._lock:
            frame, self._latest = self._latest, None
        return frame

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _watch(self) -> None:
        try:
            with closing(self._open_screen()) as screen:
                self._grab_until_stopped(screen)
        except Exception as error:
            self._on_error(error)

    def _grab_until_stopped(self, screen: Screen) -> None:
        last: Frame | None = None
        unremembered: Frame | None = None
        last_raw, due = (self.target, b""), time.monotonic()
        while not self._stopping.wait(due - time.monotonic()):
            target, now = self.target, time.monotonic()
            if unremembered and now - unremembered.grabbed_at >= LAG_SECONDS:
                self._remember(unremembered, target)
                unremembered = None if unremembered is last else last
            grabbed = screen.grab(target.monitor, target.region)
            if (raw := (target, grabbed.tobytes())) != last_raw:
                last_raw, pixels = raw, rgb_of(grabbed, target.monitor.profile)
                frame = Frame(self._without_our_windows(pixels, target), target, now)
                if not (last and _same_picture(frame, last)):
                    self._offer(last := frame)
                    unremembered = unremembered or frame
            resting = last and now - last.grabbed_at > _REST_AFTER_SECONDS
            due = max(due + 1 / (min(target.rate, _RESTING_RATE) if resting else target.rate), now)

    def _without_our_windows(self, pixels: Pixels, target: Target) -> Pixels:
        for part in target.covering(target.region):
            pixels[part.slices] = self._seen[target.monitor][target.region.slices][part.slices]
        return frozen(pixels)

    def _remember(self, frame: Frame, since: Target) -> None:
        """Note what a frame shows, a while later: a window of ours that was on its way in is known of only since."""
        monitor, region = frame.target.monitor, frame.target.region
        seen, pixels = self._seen[monitor][region.slices], frame.pixels.copy()
        for part in since.covering(region) if since.monitor == monitor else ():
            pixels[part.slices] = seen[part.slices]
        seen[:] = pixels

    def _offer(self, frame: Frame) -> None:
        with self._lock:
            was_taken, self._latest = self._latest is None, frame
        if was_taken:
            self._on_frame()


def _same_picture(first: Frame, second: Frame) -> bool:
    places = [
        (target.monitor, target.region, target.covering(target.region)) for target in (first.target, second.target)
    ]
    return places[0] == places[1] and np.array_equal(first.pixels, second.pixels)
