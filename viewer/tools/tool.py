"""Defines what a tool is. A tool overrides only the methods that it needs, here and in `Overlay`."""

import math
from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QNativeGestureEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from engine.viewport import Point
from viewer.canvas.overlay import Overlay
from viewer.context import Context
from viewer.ui.commands import Commands

_GRIP_PIXELS = 9


class Drag(NamedTuple):
    """A drag says what pressing the button at some point and then moving would do."""

    move: Callable[[Point], None]
    """This is called with each new position of the pointer while the button is down."""
    cursor: Qt.CursorShape
    pressed_cursor: Qt.CursorShape | None = None
    """The cursor changes to this while the button is down."""


class Tool(Overlay):
    """A tool is one way of acting on the canvas. The points that it is given are in the canvas's device pixels."""

    pointer_help: ClassVar[Mapping[str, str]] = {}
    """The shortcut sheet lists these gestures, each with what it does."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.canvas)
        self.context, self.state, self.canvas = context, context.state, context.canvas

    def is_near(self, point: Point, handle: Point) -> bool:
        """Return whether a press at `point` is close enough to take hold of a handle."""
        return math.dist(point, handle) <= _GRIP_PIXELS * self.canvas.devicePixelRatio()

    def commands(self) -> Commands:
        return {}

    def drag_from(self, point: Point, modifiers: Qt.KeyboardModifier) -> Drag | None:
        """Return the drag that a press at `point` would start, or None to leave it to the next tool.

        This is also asked whenever the pointer moves, to find the cursor, so it must change nothing.
        """
        return None

    def scroll(self, event: QWheelEvent | QNativeGestureEvent, point: Point) -> bool:
        """Handle the wheel or a trackpad's gesture, or return False to leave it to the next tool."""
        return False

    def cancel(self) -> bool:
        """Handle Esc, or return False if there is nothing to cancel."""
        return False

    def context_menu(self, point: Point) -> list[str]:
        """Return the names of the commands that a right click at `point` offers."""
        return []

    def status_text(self) -> str:
        """Return what the status bar says for this tool, if anything."""
        return ""

    def make_options(self) -> QWidget | None:
        """Make the tool's controls for the toolbar, if it has any. This is called once."""
        return None

    def shows_options(self) -> bool:
        """Return whether the toolbar shows the tool's controls now."""
        return False
