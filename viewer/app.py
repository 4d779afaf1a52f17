"""Starts Qt and asyncio on one loop, opens the window, and takes it all down again."""

import asyncio
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

import platformdirs
from PySide6.QtCore import QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

import qasync  # isort: skip (it binds to whichever Qt is already imported)

from engine.render.warm_up import warm_up
from viewer.cli.terminal import tell
from viewer.engine_link import Priority
from viewer.settings import Settings
from viewer.state import State
from viewer.window import Window

Opening = Callable[[Window], Awaitable[bool]]
"""Fills the window and shows it, or returns False if the user thought better of it."""


def settings_path() -> Path:
    return platformdirs.user_config_path("crispzoom", appauthor=False) / "settings.ini"


def run(opening: Opening, method: str, device: str) -> None:
    """Returns when the window is closed. What `opening` raises is raised here."""
    sys.setswitchinterval(0.001)  # While the engine thread imports torch, the GUI waits this long for each turn.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    app = _application()
    app.setApplicationName("CrispZoom")
    app.setDesktopFileName("crispzoom")
    app.setStyle("Fusion")
    app.setQuitOnLastWindowClosed(False)  # The window is hidden while a region is picked.
    with qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        state = State(device)
        state.choose(method=method)
        window = Window(state, Settings(settings_path()))
        window.closed.connect(loop.stop)
        starting = loop.create_task(_start(window, opening))
        starting.add_done_callback(
            lambda task: task.cancelled() or (not task.exception() and task.result()) or loop.stop()
        )
        loop.run_forever()
        starting.cancel()
        loop.run_until_complete(window.shut_down())
    if not starting.cancelled():
        starting.result()


def _application() -> QApplication:
    """If Qt cannot reach a display it prints a dozen lines and aborts. This makes that one line and an exit status."""
    said: list[str] = []

    def listen(kind: QtMsgType, _context: object, message: str) -> None:
        said.append(message.strip())
        if kind == QtMsgType.QtFatalMsg:
            tell(f"no display to open a window on ({said[0].splitlines()[0]}); `crispzoom upscale` needs none")
            os._exit(1)

    qInstallMessageHandler(listen)
    app = QApplication(["crispzoom"])
    qInstallMessageHandler(None)
    return app


async def _start(window: Window, opening: Opening) -> bool:
    if not await opening(window):
        return False
    window.tasks.start(_warm_up(window))
    return True


async def _warm_up(window: Window) -> None:
    await asyncio.sleep(0.1)  # The first picture goes first.
    steps = warm_up(window.state.choices.method, window.state.device)
    window.status.show_device(await window.engine.run(Priority.LOADING, steps))
