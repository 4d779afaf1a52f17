"""Runs `crispzoom zoom` from the screenshot to the user's leaving. It does without the main window, to start sooner."""

import asyncio
from contextlib import closing

from PySide6.QtWidgets import QLabel

from engine.viewport import Viewport
from viewer.capture.desktop import DeclinedError, Desktop, captured_still, cover_screen, under_pointer
from viewer.capture.detection import find_desktop
from viewer.engine_link import EngineLink
from viewer.magnifier.frozen_screen import FrozenScreen
from viewer.state.source import Still
from viewer.state.state import State
from viewer.tasks import Tasks, resolver


async def zoom_screen(zoom: float, method: str, device: str) -> tuple[Still, Viewport] | None:
    """Show the frozen screen until the user leaves. If they want it in the viewer, return it and their view of it."""
    tasks = Tasks(print)
    desktop = find_desktop(tasks)
    try:
        return await _zoom(desktop, zoom, method, device)
    except DeclinedError:
        return None
    finally:
        await desktop.close()
        await tasks.close()


async def _zoom(desktop: Desktop, zoom: float, method: str, device: str) -> tuple[Still, Viewport] | None:
    # Only Wayland shows this, because there a request for a screenshot must come from a window.
    with closing(QLabel("Asking the desktop for a screenshot…", margin=24)) as asker:
        shot = under_pointer(await desktop.screenshots(asker, 0))
    state, still = State(device), captured_still(shot.pixels)
    state.method, state.overview = method, False
    state.show(still)
    left: asyncio.Future[Viewport | None] = asyncio.get_running_loop().create_future()
    with closing(EngineLink()) as engine, closing(FrozenScreen(shot, state, engine, zoom)) as screen:
        screen.finished.connect(resolver(left))
        cover_screen(screen)
        view = await left
    screen.deleteLater()
    return (still, view) if view else None
