"""Grabs pixels through mss: on X11, Windows and macOS."""

import ctypes
import sys
from typing import Protocol

import mss
import numpy as np
from mss.exception import ScreenShotError

from engine.capture.monitors import Monitor
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels, frozen


class Screen(Protocol):
    """Belongs to the thread that made it."""

    def grab(self, monitor: Monitor, region: Rect) -> Pixels:
        """Blue, green, red and a fourth channel of junk, for a region in the monitor's own pixels."""

    def close(self) -> None: ...


def rgb_of(grabbed: Pixels) -> Pixels:
    pixels = np.empty((*grabbed.shape[:2], 3), np.uint8)
    for channel in range(3):  # Several times faster than one reversed slice.
        pixels[..., channel] = grabbed[..., 2 - channel]
    return pixels


class MssScreen:
    """It reads the list of monitors once, so make a new one when they change."""

    def __init__(self) -> None:
        if sys.platform == "darwin":
            _prepare_macos()
        try:
            self._mss = mss.MSS()
        except ScreenShotError as error:
            raise CrispZoomError(f"the screen cannot be captured: {error}") from error

    def reported_rects(self) -> list[Rect]:
        """Each monitor, then the whole desktop."""
        desktop, *monitors = (Rect.of_size(m["width"], m["height"], m["left"], m["top"]) for m in self._mss.monitors)
        return [*monitors, desktop]

    def grab(self, monitor: Monitor, region: Rect) -> Pixels:
        per_point = round(monitor.ratio) if sys.platform == "darwin" else 1  # macOS is asked in points.
        points = region.coarsened(per_point)
        try:
            shot = self._mss.grab(tuple(points.moved(monitor.physical.left, monitor.physical.top)))  # type: ignore[arg-type]
        except ScreenShotError as error:
            raise CrispZoomError("the screen refused the capture; a monitor may have changed") from error
        grabbed = np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4)
        return grabbed[region.within(points.scaled(per_point)).slices]

    def still(self, monitor: Monitor) -> Pixels:
        return frozen(rgb_of(self.grab(monitor, monitor.bounds)))

    def close(self) -> None:
        self._mss.close()


def _prepare_macos() -> None:
    """Without permission, macOS would silently show an empty desktop; and mss would halve a Retina screen."""
    import mss.darwin

    mss.darwin.IMAGE_OPTIONS = 0
    graphics = ctypes.CDLL("/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics")
    graphics.CGPreflightScreenCaptureAccess.restype = ctypes.c_bool
    if not graphics.CGPreflightScreenCaptureAccess():
        graphics.CGRequestScreenCaptureAccess()
        raise CrispZoomError("allow Screen Recording in System Settings, under Privacy & Security, and start again")
