"""Grabs pixels through mss: on X11, Windows and macOS."""

import functools
import io
import sys
from dataclasses import replace
from typing import Protocol

import mss
import numpy as np
from mss.exception import ScreenShotError
from PIL import Image, ImageCms

from engine.capture import macos
from engine.capture.monitors import Monitor
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels, frozen


class Screen(Protocol):
    """Belongs to the thread that made it."""

    def grab(self, monitor: Monitor, region: Rect) -> Pixels:
        """Blue, green, red and a fourth channel of junk, for a region in the monitor's own pixels."""

    def close(self) -> None: ...


def rgb_of(grabbed: Pixels, profile: bytes | None = None) -> Pixels:
    """Turn a grab into sRGB pixels. `profile` is that of the monitor that it came from."""
    pixels = np.empty((*grabbed.shape[:2], 3), np.uint8)
    for channel in range(3):  # Several times faster than one reversed slice.
        pixels[..., channel] = grabbed[..., 2 - channel]
    return np.array(_transform_to_srgb(profile).apply(Image.fromarray(pixels))) if profile else pixels


class MssScreen:
    """It reads the list of monitors once, so make a new one when they change."""

    def __init__(self) -> None:
        if sys.platform == "darwin":
            macos.check_permission()
        _prepare_mss()
        try:
            self._mss = mss.MSS()
        except ScreenShotError as error:
            raise CrispZoomError(f"the screen cannot be captured: {error}") from error

    def monitor(self, logical: Rect, ratio: float) -> Monitor:
        """Describe the monitor to which the toolkit gives this rectangle and this pixel ratio."""
        desktop, *monitors = (Rect.of_size(m["width"], m["height"], m["left"], m["top"]) for m in self._mss.monitors)
        monitor = Monitor.of(logical, ratio, [*monitors, desktop])
        if sys.platform == "darwin":
            monitor = replace(monitor, profile=macos.display_profile(logical.left + 1, logical.top + 1))
        return monitor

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
        return frozen(rgb_of(self.grab(monitor, monitor.bounds), monitor.profile))

    def close(self) -> None:
        self._mss.close()


def _prepare_mss() -> None:
    """Change two of mss's constants, for which it has no options."""
    if sys.platform == "darwin":
        from mss import darwin

        darwin.IMAGE_OPTIONS = 0  # Its own options halve a Retina screen.
    elif sys.platform == "win32":
        from mss.windows import gdi

        gdi.CAPTUREBLT = 0  # This flag hides the pointer during each grab, and a composited desktop does not need it.


@functools.cache
def _transform_to_srgb(profile: bytes) -> ImageCms.ImageCmsTransform:
    """Building a transform takes longer than applying it to a live frame, so each is kept."""
    return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), "RGB", "RGB")
