"""Capture under Wayland: screenshots through the Screenshot portal, live through the ScreenCast portal and PipeWire."""

import asyncio
import io
from typing import TYPE_CHECKING

from PySide6.QtDBus import QDBusConnection
from PySide6.QtWidgets import QWidget

from engine.capture.mirror import LAG_SECONDS
from engine.capture.monitors import Monitor
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels, decode_image, flatten
from viewer.capture.desktop import Screenshot, Stream, step_aside
from viewer.capture.portal import NoPortalError, ScreenshotPortal
from viewer.tasks import Tasks

if TYPE_CHECKING:
    from viewer.capture.screen_cast import ScreenCast


class WaylandDesktop:
    """A capture is one picture with no known place, so the region is picked on that picture."""

    limitation = "Wayland does not tell programs where the pointer and the windows are"

    def __init__(self, tasks: Tasks, bus: QDBusConnection) -> None:
        self._tasks, self._bus = tasks, bus
        self._portal = ScreenshotPortal(bus)
        self._permitted = False
        self._cast: ScreenCast | None = None

    async def screenshots(self, window: QWidget, delay: float) -> list[Screenshot]:
        try:
            if not self._permitted:  # GNOME puts its question only on behalf of the focused window.
                window.show()
                await asyncio.sleep(LAG_SECONDS)
                await self._portal.take()
                self._permitted = True
        except NoPortalError:  # A bare sway can share the screen, but has nothing to ask for a screenshot with.
            try:
                return (await self.open_stream(window, delay))[0]
            finally:
                self.close_stream()
        await step_aside(window, delay)
        return [_screenshot(window, await self._tasks.in_thread(_decoded, await self._portal.take()))]

    async def open_stream(self, window: QWidget, delay: float = 0) -> Stream:
        try:
            from viewer.capture.screen_cast import ScreenCast
        except ImportError as error:
            raise CrispZoomError(f"live capture on Wayland needs libpulse and libva ({error})") from error
        self.close_stream()
        window.show()
        self._cast = cast = ScreenCast()
        await cast.start(self._bus)
        await step_aside(window, delay)
        return await self._stream(window, cast)

    async def resume_stream(self, window: QWidget) -> Stream:
        """The desktop asks the user for each new stream, so the old one is used for as long as it runs."""
        if self._cast and not self._cast.has_ended:
            return await self._stream(window, self._cast)
        return await self.open_stream(window)

    def close_stream(self) -> None:
        if self._cast:
            self._cast.stop()
            self._cast = None

    async def close(self) -> None:
        await self._portal.close()

    async def _stream(self, window: QWidget, cast: "ScreenCast") -> Stream:
        return [_screenshot(window, await self._tasks.in_thread(cast.still))], lambda: cast


def _decoded(screenshot: bytes) -> Pixels:
    return flatten(decode_image(io.BytesIO(screenshot), "the desktop's screenshot").pixels, background=0)


def _screenshot(window: QWidget, pixels: Pixels) -> Screenshot:
    return Screenshot(window.screen(), Monitor(Rect.of_array(pixels.shape)), pixels)
