"""Starts Qt and asyncio on one loop, opens the window, and takes it all down again."""

from __future__ import annotations

import asyncio
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import platformdirs
from PySide6.QtCore import QEvent, Qt, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QColorSpace, QFileOpenEvent, QSurfaceFormat
from PySide6.QtWidgets import QApplication, QMessageBox

import qasync  # isort: skip (it binds to whichever Qt is already imported)

from engine.warm_up import warm_up
from viewer.cli.terminal import tell
from viewer.engine_link import Priority
from viewer.settings import Settings
from viewer.state.state import State

if TYPE_CHECKING:
    from viewer.window.window import Window

Result = TypeVar("Result")
Opening = Callable[["Window"], Awaitable[bool]]
"""An opening fills the window and shows it, or returns False if the user thought better of it."""


class Application(QApplication):
    file_requested = Signal(Path)
    """macOS asks for a file to be opened: from Finder, or by a drop on the Dock's icon."""

    def __init__(self) -> None:
        # macOS also sends each word of the command line as such a request, and those have been dealt with.
        self._command_line = {Path(word).absolute() for word in sys.orig_argv[1:]}
        # Without this, macOS would take our pixels to be in the display's colour space, and oversaturate them.
        surface = QSurfaceFormat()
        surface.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
        QSurfaceFormat.setDefaultFormat(surface)
        super().__init__(["crispzoom"])
        self.setApplicationName("CrispZoom")
        self.setDesktopFileName("crispzoom")
        self.setStyle("Fusion")
        self.setQuitOnLastWindowClosed(False)  # The window is hidden while a region is picked.

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QFileOpenEvent) and event.file()):
            return super().event(event)
        if (path := Path(event.file()).absolute()) in self._command_line:
            self._command_line.remove(path)
        else:
            self.file_requested.emit(path)
        return True


def settings_path() -> Path:
    return platformdirs.user_config_path("crispzoom", appauthor=False) / "settings.ini"


def run(opening: Opening, method: str, device: str) -> None:
    """Run the viewer until its window is closed. What `opening` raises is raised here."""
    from viewer.window.window import Window

    app = _application()
    with qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        state = State(device)
        state.method = method
        window = Window(state, Settings(settings_path()))
        window.closed.connect(loop.stop)
        app.file_requested.connect(window.opener.open_file)
        starting = loop.create_task(_start(window, opening))
        starting.add_done_callback(
            lambda task: task.cancelled() or (not task.exception() and task.result()) or loop.stop()
        )
        loop.run_forever()
        starting.cancel()
        loop.run_until_complete(window.shut_down())
    if not starting.cancelled():
        starting.result()


def run_without_window(work: Callable[[], Awaitable[Result]]) -> Result:
    """Run a coroutine that has widgets of its own. It starts sooner than the viewer, which may be run after it."""
    with qasync.QEventLoop(_application()) as loop:
        asyncio.set_event_loop(loop)
        return loop.run_until_complete(work())


def show_message(text: str) -> None:
    """Show a message box and wait for it to be closed. It is for when the window has not opened, or is gone."""
    _application()
    box = QMessageBox(QMessageBox.Icon.NoIcon, "CrispZoom", text)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()


def _application() -> Application:
    """Start Qt. Without a display it would print a dozen lines and abort; this makes that one line and a status."""
    if isinstance(running := QApplication.instance(), Application):
        return running
    sys.setswitchinterval(0.001)  # While the engine thread imports torch, the GUI waits this long for each turn.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    said: list[str] = []

    def listen(kind: QtMsgType, _context: object, message: str) -> None:
        said.append(message.strip())
        if kind == QtMsgType.QtFatalMsg:
            tell(f"no display to open a window on ({said[0].splitlines()[0]}); `crispzoom upscale` needs none")
            os._exit(1)

    qInstallMessageHandler(listen)
    app = Application()
    qInstallMessageHandler(None)
    return app


async def _start(window: Window, opening: Opening) -> bool:
    if not await opening(window):
        return False
    window.tasks.start(_warm_up(window))
    return True


async def _warm_up(window: Window) -> None:
    await asyncio.sleep(0.1)  # The first picture goes first.
    state = window.state
    method = "bicubic" if state.is_ready_made(state.method) else state.method
    await window.engine.run(Priority.LOADING, warm_up(method, state.device))
