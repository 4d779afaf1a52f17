"""The ruler measures a distance that is dragged out, and the gap between the edges around the pointer."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPainter, QPen

from engine.geometry import Rect
from engine.images import Pixels, flatten
from engine.viewport import Point, Viewport
from viewer.canvas.annotations import WHITE, paint_label_near
from viewer.context import Context
from viewer.state.field import Field
from viewer.tools.tool import Drag, Tool
from viewer.ui.commands import Command, Commands, Section, toggle

Corner = tuple[int, int]
"""A corner lies between source pixels. Pixel (x, y) lies to the right of corner (x, y) and below it."""

_EDGE_LEVELS = 6
"""A colour that differs by more than this is an edge. A faint panel on white counts, and most JPEG noise does not."""
_STRAIGHTENING = 0.05
"""A drag whose slope is below this is made level or upright."""
_TICK_PIXELS = 5
_INK = QColor(226, 32, 110)


class RulerTool(Tool):
    pointer_help: ClassVar[Mapping[str, str]] = {"Ctrl+drag": "Measure a distance"}

    active = Field(False)
    """While the ruler is active, it shows the gap at the pointer, and a plain drag measures."""
    active_changed = Signal()

    ends = Field[tuple[Corner, Corner] | None](None)
    ends_changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.state.coordinates_expiring.connect(self._clear)
        self.canvas.pointer_moved.connect(self._follow_pointer)
        self.active_changed.connect(self._clear)

    def commands(self) -> Commands:
        text = "&Measure distances and gaps"
        return {
            Section.MEASURE: [
                toggle(self, RulerTool.active, "ruler", text, ("E",), lambda: self.state.source, "icon"),
                Command("ruler-copy", "Copy the me&asurement", self._copy, enabled=lambda: self.active or self.ends),
            ]
        }

    def gap(self) -> Rect | None:
        """Return how far the colour at the pointer runs to either side, and up and down, while the ruler is active."""
        view, point = self.state.navigator.view, self.canvas.focus_point
        source, (x, y) = self.canvas.source_at(point), map(math.floor, view.to_source(point))
        if not (self.active and source and source.rect.contains(x, y)) or self._fixed_end(point):
            return None
        (left, right), (top, bottom) = _run_around(source.pixels[y], x), _run_around(source.pixels[:, x], y)
        return Rect(left, top, right, bottom)

    def drag_from(self, point: Point, modifiers: Qt.KeyboardModifier) -> Drag | None:
        fixed_end = self._fixed_end(point)
        is_wanted = self.active or fixed_end or modifiers & Qt.KeyboardModifier.ControlModifier
        if not is_wanted or modifiers & Qt.KeyboardModifier.ShiftModifier:
            return None
        start = fixed_end or self._nearest_corner(point)

        def move(to: Point) -> None:
            end = _straightened(start, self._nearest_corner(to))
            self.ends = None if end == start else (start, end)

        return Drag(move, Qt.CursorShape.CrossCursor)

    def cancel(self) -> bool:
        was_in_use = self.active or self.ends is not None
        if self.ends:
            self._clear()
        else:
            self.active = False
        return was_in_use

    def context_menu(self, point: Point) -> list[str]:
        return ["ruler-copy", "ruler"] if self.ends or self.gap() else ["ruler"]

    def status_text(self) -> str:
        if self.ends:
            return f"Distance {_distance_text(*self.ends)}"
        return f"Gap {gap.width} × {gap.height} px" if (gap := self.gap()) else ""

    def paint(self, painter: QPainter, view: Viewport) -> None:
        ratio = self.canvas.devicePixelRatio()
        painter.scale(ratio, ratio)

        def place(x: float, y: float) -> QPointF:
            return QPointF(*view.to_frame((x, y))) / ratio

        labels = []
        if gap := self.gap():
            x, y = (math.floor(part) + 0.5 for part in view.to_source(self.canvas.focus_point))
            _paint_span(painter, QLineF(place(gap.left, y), place(gap.right, y)))
            _paint_span(painter, QLineF(place(x, gap.top), place(x, gap.bottom)))
            labels.append((f"{gap.width} × {gap.height}", QPointF(*self.canvas.focus_point) / ratio))
        if self.ends:
            _paint_span(painter, line := QLineF(place(*self.ends[0]), place(*self.ends[1])))
            is_falling = line.dx() * line.dy() > 0  # A label below and right of its middle would cover it.
            anchor = max(line.p1(), line.p2(), key=QPointF.y) if is_falling else line.center()
            labels.append((_distance_text(*self.ends), anchor))
        for text, point in labels:
            paint_label_near(painter, text, point, self.canvas.rect().toRectF())

    def _fixed_end(self, point: Point) -> Corner | None:
        """If `point` is on one end of the line, return the other, which a drag from there leaves in place."""
        if self.ends:
            for fixed, grabbed in (self.ends, self.ends[::-1]):
                if self.is_near(point, self.state.navigator.view.to_frame(grabbed)):
                    return fixed
        return None

    def _nearest_corner(self, point: Point) -> Corner:
        (x, y), image = self.state.navigator.view.to_source(point), self.state.image_rect
        return min(max(round(x), 0), image.width), min(max(round(y), 0), image.height)

    def _follow_pointer(self) -> None:
        if self.active:
            self.canvas.update()

    def _clear(self) -> None:
        self.ends = None

    def _copy(self) -> None:
        if text := self.status_text().partition(" ")[2]:
            QGuiApplication.clipboard().setText(text)
            self.context.banner.notify(f"Copied {text}")


def _run_around(line: Pixels, index: int) -> tuple[int, int]:
    """Find where the run of like colour around `index` begins and ends, in one row or column of an image."""
    seen = np.concatenate([flatten(line[None], background)[0] for background in (0, 255)], axis=1).astype(np.int16)
    edges = np.flatnonzero(np.abs(seen - seen[index]).max(1) > _EDGE_LEVELS)
    return int(edges[edges < index].max(initial=-1)) + 1, int(edges[edges > index].min(initial=len(line)))


def _straightened(start: Corner, end: Corner) -> Corner:
    width, height = abs(end[0] - start[0]), abs(end[1] - start[1])
    if width < _STRAIGHTENING * height:
        return start[0], end[1]
    return (end[0], start[1]) if height < _STRAIGHTENING * width else end


def _distance_text(start: Corner, end: Corner) -> str:
    width, height = abs(end[0] - start[0]), abs(end[1] - start[1])
    return f"{math.hypot(width, height):.1f} px ({width} × {height})" if width and height else f"{width + height} px"


def _paint_span(painter: QPainter, line: QLineF) -> None:
    """Paint a line with a tick across each end. Its white rim keeps it visible on any colour."""
    normal = line.normalVector().unitVector()
    tick = QPointF(normal.dx(), normal.dy()) * _TICK_PIXELS
    lines = [line, *(QLineF(end - tick, end + tick) for end in (line.p1(), line.p2()))]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for pen in (QPen(WHITE, 3.5), QPen(_INK, 1.5)):
        painter.setPen(pen)
        painter.drawLines(lines)
