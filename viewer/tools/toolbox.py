"""Holds one of each tool, and passes the pointer's events on the canvas to the tool that wants them."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from engine.viewport import Point
from viewer.context import Context
from viewer.tools import registry
from viewer.tools.pan import PanTool
from viewer.tools.tool import Drag, Tool

SomeTool = TypeVar("SomeTool", bound=Tool)


class Toolbox(QObject):
    changed = Signal()
    """A field of one of the tools changed."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.canvas)
        self._canvas = context.canvas
        self._tools = [make(context) for make in registry.TOOLS]
        self._drag: Drag | None = None
        for tool in self._tools:
            self._canvas.add_overlay(tool)
            tool.changed.connect(self.changed)
        self._canvas.setMouseTracking(True)
        self._canvas.installEventFilter(self)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools)

    def __getitem__(self, kind: type[SomeTool]) -> SomeTool:
        """Find a tool by its class, as in `tools[SelectTool].selection`."""
        return next(tool for tool in self._tools if isinstance(tool, kind))

    def cancel(self) -> bool:
        """Give Esc to the first tool that has something to cancel, and return whether there was one."""
        return any(tool.cancel() for tool in self._tools)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent | QWheelEvent | QNativeGestureEvent):
            if event.type() == QEvent.Type.Leave and not QApplication.activePopupWidget():  # A menu acts on its spot.
                self._canvas.point_at(None)
            return False
        self._canvas.point_at(point := self._canvas.to_device(event.position()))
        if isinstance(event, QMouseEvent):
            self._mouse(event, point)
            return True
        return any(tool.scroll(event, point) for tool in self._tools)

    def _mouse(self, event: QMouseEvent, point: Point) -> None:
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            is_release = event.type() == QEvent.Type.MouseButtonRelease
            tools = self._tools if event.button() == Qt.MouseButton.LeftButton else [self[PanTool]]
            self._drag = None if is_release else _drag_from(tools, point, event.modifiers())
        elif self._drag and event.buttons():
            self._drag.move(point)
        if self._drag:
            self._canvas.setCursor(self._drag.pressed_cursor or self._drag.cursor)
        elif offered := _drag_from(self._tools, point, event.modifiers()):
            self._canvas.setCursor(offered.cursor)


def _drag_from(tools: Iterable[Tool], point: Point, modifiers: Qt.KeyboardModifier) -> Drag | None:
    return next(filter(None, (tool.drag_from(point, modifiers) for tool in tools)), None)
