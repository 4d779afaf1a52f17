"""How the user likes the magnifier. It is remembered from one run to the next."""

from contextlib import suppress
from enum import Enum

from PySide6.QtCore import QObject, QTimer, Signal

from engine.viewport import MAX_ZOOM
from viewer.settings import Settings
from viewer.state.field import Field, Observable

SIZES = 0.5, 1.5
_SAVE_AFTER_MS = 300


class Shape(Enum):
    WINDOW = "window"
    LENS = "lens"
    TOP = "dock-top"
    BOTTOM = "dock-bottom"


class Preferences(Observable):
    shape = Field(Shape.WINDOW)
    shape_changed = Signal()

    size = Field(1.0)
    """The lens and the strip are this many times their usual size, within `SIZES`."""
    size_changed = Signal()

    zoom = Field(3.0)
    zoom_changed = Signal()

    inverted = Field(False)
    inverted_changed = Signal()

    high_contrast = Field(False)
    high_contrast_changed = Signal()

    follows_typing = Field(True)
    follows_typing_changed = Signal()

    on_top = Field(True)
    """Whether the magnifier's window stays in front of the program that is being worked in."""
    on_top_changed = Signal()

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        with suppress(ValueError):
            self.shape = Shape(settings.text("magnifier_shape", ""))
        self.size = self._number("magnifier_size", self.size, *SIZES)
        self.zoom = self._number("magnifier_zoom", self.zoom, 1, MAX_ZOOM)
        self.inverted = settings.flag("magnifier_inverted", self.inverted)
        self.high_contrast = settings.flag("magnifier_high_contrast", self.high_contrast)
        self.follows_typing = settings.flag("magnifier_follows_typing", self.follows_typing)
        self.on_top = settings.flag("magnifier_on_top", self.on_top)
        # A magnifier is often still running at logout, so a change is saved without waiting for the window to close.
        self._unsaved = QTimer(self, singleShot=True, interval=_SAVE_AFTER_MS)
        self._unsaved.timeout.connect(self._save)
        self.changed.connect(self._unsaved.start)

    def save_changes(self) -> None:
        if self._unsaved.isActive():
            self._unsaved.stop()
            self._save()

    def _save(self) -> None:
        self._settings.put(
            magnifier_shape=self.shape.value,
            magnifier_size=str(self.size),
            magnifier_zoom=str(self.zoom),
            magnifier_inverted=self.inverted,
            magnifier_high_contrast=self.high_contrast,
            magnifier_follows_typing=self.follows_typing,
            magnifier_on_top=self.on_top,
        )

    def _number(self, key: str, default: float, least: float, most: float) -> float:
        with suppress(ValueError):
            if least <= (number := float(self._settings.text(key, ""))) <= most:
                return number
        return default
