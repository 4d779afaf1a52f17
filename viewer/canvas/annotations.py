"""Paints grids, boxes, labels and scales. A function that takes a view paints in device pixels, the rest in logical."""

import math
from itertools import product

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTextOption
from PySide6.QtWidgets import QWidget

from engine.evaluation import heat
from engine.geometry import Rect
from engine.viewport import Viewport
from viewer.qt_images import frame_rectf, paintable_image, qrect

GRID_FROM_SCALE = 8
SHADE = QColor(20, 20, 24, 205)
WHITE = QColor(255, 255, 255)
MARGIN = 12
_SELECTION = QColor(31, 111, 235)


def paint_pixel_grid(painter: QPainter, view: Viewport, image: Rect) -> None:
    source, frame = view.source_under(view.frame_rect) & image, view.frame_over(image) & view.frame_rect
    edges_x = (math.ceil(view.to_frame((x, 0))[0] - 0.5) for x in range(source.left, source.right + 1))
    edges_y = (math.ceil(view.to_frame((0, y))[1] - 0.5) for y in range(source.top, source.bottom + 1))
    lines = [QLineF(u, frame.top, u, frame.bottom) for u in edges_x]
    painter.setPen(QPen(QColor(128, 128, 128, 110), 0))
    painter.drawLines(lines + [QLineF(frame.left, v, frame.right, v) for v in edges_y])


def paint_box(painter: QPainter, view: Viewport, selection: Rect, line_width: int = 1) -> None:
    outline = frame_rectf(view, selection).intersected(QRectF(-8, -8, view.width + 16, view.height + 16))
    for pen in (QPen(WHITE, 3 * line_width), QPen(_SELECTION, line_width)):
        painter.setPen(pen)
        painter.drawRect(outline)


def paint_handles(painter: QPainter, view: Viewport, selection: Rect, line_width: int) -> None:
    """Paint a small square on each corner of a box, to show that it can be dragged there."""
    box = view.frame_over(selection)
    for x, y in product((box.left, box.right), (box.top, box.bottom)):
        for reach, colour in ((4, WHITE), (3, _SELECTION)):
            painter.fillRect(qrect(Rect(x, y, x + 1, y + 1).grown(reach * line_width) & view.frame_rect), colour)


def paint_problem(painter: QPainter, text: str, device_rect: Rect, widget: QWidget) -> None:
    """Fill the place of a picture with the reason why there is none. The painter is in device pixels."""
    ratio, option = widget.devicePixelRatio(), QTextOption(Qt.AlignmentFlag.AlignCenter)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    box = QRectF(*(edge / ratio for edge in (device_rect.left, device_rect.top, device_rect.width, device_rect.height)))
    painter.save()
    painter.scale(ratio, ratio)
    painter.setFont(widget.font())
    painter.fillRect(box, widget.palette().window())
    painter.setPen(widget.palette().windowText().color())
    painter.drawText(box.adjusted(4, 2, -4, -2), text, option)
    painter.restore()


def paint_label(painter: QPainter, text: str, corner: QPointF, leftward: bool = False, widest: int = 320) -> None:
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, widest)
    box = QRectF(corner, _label_size(painter, text))
    if leftward:
        box.moveRight(corner.x())
    paint_plate(painter, box)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def paint_label_near(painter: QPainter, text: str, point: QPointF, bounds: QRectF) -> None:
    """Paint a label below and to the right of a point, or wherever else keeps it inside `bounds`."""

    def start(near: float, length: float, end: float) -> float:
        after = near + MARGIN
        return max(2, after if after + length <= end else min(near - MARGIN, end - 2) - length)

    size = _label_size(painter, text)
    x, y = start(point.x(), size.width(), bounds.right()), start(point.y(), size.height(), bounds.bottom())
    paint_label(painter, text, QPointF(x, y))


def _label_size(painter: QPainter, text: str) -> QSizeF:
    return QSizeF(painter.fontMetrics().horizontalAdvance(text) + 16, painter.fontMetrics().height() + 8)


def paint_colour_scale(painter: QPainter, height: int, channels: str) -> None:
    line = painter.fontMetrics().height()
    paint_plate(painter, plate := QRectF(MARGIN, height - MARGIN - 2 * line - 28, 240, 2 * line + 28))
    inside = plate.adjusted(10, 6, -10, -6)
    painter.drawImage(
        QRectF(inside.left(), inside.top() + line + 3, inside.width(), 10), paintable_image(heat.COLOURS[None])
    )
    painter.drawText(inside, Qt.AlignmentFlag.AlignLeft, f"Difference in {channels} levels")
    ticks = {Qt.AlignmentFlag.AlignLeft: "0", Qt.AlignmentFlag.AlignHCenter: str(heat.HOTTEST_LEVELS // 2)}
    for side, text in (ticks | {Qt.AlignmentFlag.AlignRight: f"{heat.HOTTEST_LEVELS}+"}).items():
        painter.drawText(inside, side | Qt.AlignmentFlag.AlignBottom, text)


def paint_plate(painter: QPainter, box: QRectF) -> None:
    """Paint the dark plate behind a label, and leave a white pen for what goes on it."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(SHADE)
    painter.drawRoundedRect(box, 5, 5)
    painter.setPen(QPen(WHITE, 1.5))
