"""The context holds the parts of the window that every feature may use."""

from dataclasses import dataclass

from PySide6.QtWidgets import QMainWindow

from viewer.canvas.canvas import Canvas
from viewer.engine_link import EngineLink
from viewer.settings import Settings
from viewer.state.state import State
from viewer.tasks import Tasks
from viewer.ui.banner import Banner


@dataclass(frozen=True)
class Context:
    """A feature is given this instead of the window, so that it knows nothing of the other features."""

    state: State
    settings: Settings
    engine: EngineLink
    tasks: Tasks
    canvas: Canvas
    banner: Banner
    window: QMainWindow
    """The main window is the parent of dialogs, and of objects that last as long as it does."""
