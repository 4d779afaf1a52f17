"""The two kinds of desktop: those that tell a program where things are, and Wayland, which does not."""

import asyncio
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple, Protocol

from PySide6.QtCore import QPoint
from PySide6.QtGui import QCursor, QGuiApplication, QScreen
from PySide6.QtWidgets import QWidget

from engine.capture.mirror import LAG_SECONDS
from engine.capture.monitors import Monitor
from engine.capture.screen import MssScreen, Screen
from engine.geometry import Rect
from engine.images import Pixels, frozen
from viewer.qt_images import rect_of
from viewer.state.source import Still
from viewer.tasks import Tasks


class Screenshot(NamedTuple):
    screen: QScreen
    monitor: Monitor
    pixels: Pixels


Stream = tuple[list[Screenshot], Callable[[], Screen]]
"""A stream is each monitor as it looks now, and a way for another thread to go on grabbing."""


class DeclinedError(Exception):
    """The user cancelled the desktop's own question, and so needs no message."""


class Desktop(Protocol):
    @property
    def limitation(self) -> str:
        """The reason why nothing that needs global coordinates can work here. It is empty if they can."""

    async def screenshots(self, window: QWidget, delay: float) -> list[Screenshot]:
        """Take each monitor as it looks without `window`, which is left hidden."""

    async def open_stream(self, window: QWidget) -> Stream:
        """Start watching the screen. The screenshots are without `window`, which is left hidden."""

    async def resume_stream(self, window: QWidget) -> Stream:
        """Go on watching the screen after a pause in which the stream was not closed."""

    def close_stream(self) -> None: ...

    async def close(self) -> None:
        """Finish whatever must be finished before the process ends."""


def captured_still(pixels: Pixels) -> Still:
    return Still(frozen(pixels), time.strftime("Capture %H:%M:%S"))


def screen_near(point: QPoint) -> QScreen:
    """Return the screen at a point or nearest to it. At 150%, a screen's last pixel can round to a point outside it."""

    def distance(screen: QScreen) -> int:
        nearest = rect_of(screen.geometry()).holding(Rect.of_size(1, 1, point.x(), point.y()))
        return abs(nearest.left - point.x()) + abs(nearest.top - point.y())

    return min(QGuiApplication.screens(), key=distance)


def under_pointer(screenshots: Sequence[Screenshot]) -> Screenshot:
    screen = screen_near(QCursor.pos())
    return next((shot for shot in screenshots if shot.screen is screen), screenshots[0])


def cover_screen(window: QWidget) -> None:
    """Show a frameless window that has its screen's geometry in front of everything there, and give it the keys."""
    if sys.platform == "darwin":
        window.show()  # It covers its screen as it is. A full-screen window would slide to a Space of its own.
        window.raise_()
    else:
        window.showFullScreen()
    window.activateWindow()


async def step_aside(window: QWidget, delay: float = 0) -> None:
    was_visible = window.isVisible()
    window.hide()
    await asyncio.sleep(max(delay, LAG_SECONDS * was_visible))


class OpenDesktop:
    """A desktop that lets a program see the screen and where things are on it: X11, Windows or macOS."""

    limitation = ""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks

    async def screenshots(self, window: QWidget, delay: float) -> list[Screenshot]:
        await step_aside(window, delay)
        shapes = {
            screen: (rect_of(screen.geometry()), screen.devicePixelRatio()) for screen in QGuiApplication.screens()
        }

        def grab() -> list[Screenshot]:
            with closing(MssScreen()) as grabber:
                monitors = {screen: grabber.monitor(*shape) for screen, shape in shapes.items()}
                return [Screenshot(screen, monitor, grabber.still(monitor)) for screen, monitor in monitors.items()]

        return await self._tasks.in_thread(grab)

    async def open_stream(self, window: QWidget) -> Stream:
        return await self.screenshots(window, 0), MssScreen

    async def resume_stream(self, window: QWidget) -> Stream:
        return await self.open_stream(window)

    def close_stream(self) -> None:
        """Each `MssScreen` is closed by the thread that made it."""

    async def close(self) -> None:
        """Nothing outlives a capture here."""
