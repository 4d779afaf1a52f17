"""Selects a rectangle of the source, to measure, copy or save. It can then be moved and resized."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import ClassVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter

from engine.geometry import Rect
from engine.viewport import Point, Viewport
from viewer.canvas.annotations import paint_box, paint_handles
from viewer.context import Context
from viewer.state.field import Field
from viewer.tools.tool import Drag, Tool
from viewer.ui.commands import ARROW_KEYS, Command, Commands, Menu, Section


class SelectTool(Tool):
    pointer_help: ClassVar[Mapping[str, str]] = {
        "Shift+drag": "Select a region",
        "Drag the selection": "Move it, or resize it by a corner",
    }

    selection = Field[Rect | None](None)
    """The selection is in source pixels."""
    selection_changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.state.coordinates_expiring.connect(self.cancel)

    def commands(self) -> Commands:
        def nudges(verb: str, modifiers: str, resize: bool) -> Iterator[Command]:
            for key, (dx, dy) in ARROW_KEYS.items():
                yield Command(
                    f"selection-{verb.lower()}-{key.lower()}",
                    f"{verb} the selection: {key.lower()}",
                    partial(self._nudge, dx, dy, resize),
                    (f"{modifiers}+{key}",),
                    lambda: self.selection,
                    repeats=True,
                    needs_canvas_focus=True,
                )

        return {
            Section.SELECT: [
                Command("select", "Select what is in &view", self._select_view, ("Ctrl+A",), lambda: self.state.source),
                Command("deselect", "Select &nothing", self.cancel, enabled=lambda: self.selection),
                Menu("&Selection", [*nudges("Move", "Shift", False), None, *nudges("Resize", "Ctrl", True)]),
            ]
        }

    def drag_from(self, point: Point, modifiers: Qt.KeyboardModifier) -> Drag | None:
        if resizing := self._resizing_from(point):
            return resizing
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            first = self._source_pixel(point)
            return Drag(lambda to: self._select(first | self._source_pixel(to)), Qt.CursorShape.CrossCursor)
        return self._moving_from(point)

    def cancel(self) -> bool:
        had_selection = self.selection is not None
        self.selection = None
        return had_selection

    def paint(self, painter: QPainter, view: Viewport) -> None:
        if self.selection:
            line_width = round(self.canvas.devicePixelRatio())
            paint_box(painter, view, self.selection, line_width)
            paint_handles(painter, view, self.selection, line_width)

    def context_menu(self, point: Point) -> list[str]:
        return ["copy", "save", "inset", "deselect"] if self._is_inside(point) else []

    def status_text(self) -> str:
        rect = self.selection
        return f"{rect.width} × {rect.height} selected at {rect.left}, {rect.top}" if rect else ""

    def _resizing_from(self, point: Point) -> Drag | None:
        """Return the drag that moves the corner at `point`, and leaves the opposite corner where it is."""
        if (rect := self.selection) is None:
            return None
        view = self.state.navigator.view
        corners = product((rect.left, rect.right), (rect.top, rect.bottom))
        x, y = min(corners, key=lambda corner: math.dist(point, view.to_frame(corner)))
        if not self.is_near(point, view.to_frame((x, y))):
            return None
        fixed_x, fixed_y = rect.left + rect.right - x, rect.top + rect.bottom - y

        def move(to: Point) -> None:
            dx, dy = self._shift(view.to_source(point), to)
            (left, right), (top, bottom) = sorted((fixed_x, x + dx)), sorted((fixed_y, y + dy))
            if not (resized := Rect(left, top, right, bottom) & self.state.image_rect).is_empty:
                self.selection = resized

        is_falling = (x < fixed_x) == (y < fixed_y)
        return Drag(move, Qt.CursorShape.SizeFDiagCursor if is_falling else Qt.CursorShape.SizeBDiagCursor)

    def _moving_from(self, point: Point) -> Drag | None:
        """A selection that covers all of the image in view leaves the drag to panning, which has nowhere else."""
        rect, view, visible = self.selection, self.state.navigator.view, self.canvas.image_rect()
        if rect is None or not self._is_inside(point) or view.frame_over(rect) & visible == visible:
            return None

        def move(to: Point) -> None:
            self.selection = self.state.image_rect.holding(rect.moved(*self._shift(view.to_source(point), to)))

        return Drag(move, Qt.CursorShape.SizeAllCursor)

    def _nudge(self, dx: int, dy: int, resize: bool) -> None:
        if (rect := self.selection) and resize:
            self._select(Rect.of_size(max(1, rect.width + dx), max(1, rect.height + dy), rect.left, rect.top))
        elif rect:
            self.selection = self.state.image_rect.holding(rect.moved(dx, dy))

    def _select_view(self) -> None:
        view = self.state.navigator.goal
        self._select(view.source_under(view.frame_rect))

    def _select(self, source_rect: Rect) -> None:
        inside = source_rect & self.state.image_rect
        self.selection = None if inside.is_empty else inside

    def _is_inside(self, point: Point) -> bool:
        return bool(self.selection and self.selection.contains(*self.state.navigator.view.to_source(point)))

    def _shift(self, source_start: Point, point: Point) -> tuple[int, int]:
        """Return how many whole source pixels the pointer has come since the drag began."""
        x, y = self.state.navigator.view.to_source(point)
        return round(x - source_start[0]), round(y - source_start[1])

    def _source_pixel(self, point: Point) -> Rect:
        return Rect.of_size(1, 1, *map(math.floor, self.state.navigator.view.to_source(point)))
