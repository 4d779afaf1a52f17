"""Selecting a rectangle of the source, to copy or to save."""

import math
from collections.abc import Mapping
from typing import ClassVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter

from engine.geometry import Rect
from engine.viewport import Point, Viewport
from viewer.canvas.annotations import paint_box
from viewer.context import Context
from viewer.state.field import Field
from viewer.tools.tool import Drag, Tool
from viewer.ui.commands import Command, Commands, Section


class SelectTool(Tool):
    pointer_help: ClassVar[Mapping[str, str]] = {"Shift+drag": "Select a region"}

    selection = Field[Rect | None](None)
    """The selection is in source pixels."""
    selection_changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.state.coordinates_expiring.connect(self.cancel)

    def commands(self) -> Commands:
        select = Command("select", "Select what is in vie&w", self._select_view, ("Ctrl+A",), lambda: self.state.source)
        return {Section.EXPORT: [select]}

    def drag_from(self, point: Point, modifiers: Qt.KeyboardModifier) -> Drag | None:
        if not modifiers & Qt.KeyboardModifier.ShiftModifier:
            return None
        first = self._source_pixel(point)
        return Drag(lambda to: self._select(first | self._source_pixel(to)), Qt.CursorShape.CrossCursor)

    def cancel(self) -> bool:
        had_selection = self.selection is not None
        self.selection = None
        return had_selection

    def paint(self, painter: QPainter, view: Viewport) -> None:
        if self.selection:
            paint_box(painter, view, self.selection)

    def context_menu(self, point: Point) -> list[str]:
        is_inside = self.selection and not (self.selection & self._source_pixel(point)).is_empty
        return ["copy", "save"] if is_inside else []

    def status_text(self) -> str:
        return f"{self.selection.width} × {self.selection.height} selected" if self.selection else ""

    def _select_view(self) -> None:
        view = self.state.navigator.goal
        self._select(view.source_under(view.frame_rect))

    def _select(self, source_rect: Rect) -> None:
        if source := self.state.source:
            inside = source_rect & source.rect
            self.selection = None if inside.is_empty else inside

    def _source_pixel(self, point: Point) -> Rect:
        return Rect.of_size(1, 1, *map(math.floor, self.state.navigator.view.to_source(point)))
