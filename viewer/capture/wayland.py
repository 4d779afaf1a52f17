"""Capture under Wayland: stills through the Screenshot portal, live through the ScreenCast portal and PipeWire."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from engine.capture.live import LAG_SECONDS
from engine.capture.monitors import Monitor
from engine.capture.screen import Screen
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels
from viewer.capture import portal
from viewer.capture.desktop import Still, step_aside
from viewer.tasks import Tasks

if TYPE_CHECKING:
    from viewer.capture.screen_cast import ScreenCast


class WaylandDesktop:
    """A capture is one picture with no known place, so the region is picked on that picture."""

    limitation = "Wayland does not tell programs where the pointer and the windows are"

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._permitted = False
        self._cast: ScreenCast | None = None

    async def stills(self, window: QWidget, delay: float) -> list[Still]:
        try:
            if not self._permitted:  # GNOME puts its question only on behalf of the focused window.
                window.show()
                await asyncio.sleep(LAG_SECONDS)
                await portal.screenshot(self._tasks)
                self._permitted = True
        except portal.NoPortalError:  # A bare sway can share the screen, but has nothing to ask for a screenshot with.
            try:
                return (await self.open_stream(window, delay))[0]
            finally:
                self.close_stream()
        await step_aside(window, delay)
        return [_still(window, await portal.screenshot(self._tasks))]

    async def open_stream(self, window: QWidget, delay: float = 0) -> tuple[list[Still], Callable[[], Screen]]:
        try:
            from viewer.capture.screen_cast import ScreenCast
        except ImportError as error:
            raise CrispZoomError(f"live capture on Wayland needs libpulse and libva ({error})") from error
        self.close_stream()
        window.show()
        self._cast = cast = ScreenCast()
        await cast.started()
        await step_aside(window, delay)
        return [_still(window, await self._tasks.in_thread(cast.still))], lambda: cast

    def close_stream(self) -> None:
        if self._cast:
            self._cast.stop()
            self._cast = None


def _still(window: QWidget, pixels: Pixels) -> Still:
    return Still(window.screen(), Monitor(Rect.of_array(pixels.shape)), pixels)
