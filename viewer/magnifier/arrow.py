"""Draws the pointer in the magnified picture. No grab contains it, and a drawn one is sharp at any zoom."""

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from engine.viewport import Point, Viewport
from viewer.canvas.overlay import Overlay
from viewer.state.field import Field

_ARROW = ((0, 0), (0, 16), (3.8, 12.4), (6.6, 18.6), (9.2, 17.4), (6.5, 11.4), (11.6, 11.4))
"""The outline is in logical pixels, with its tip at the origin."""
_ARROW_HEIGHT = 19
_LARGEST_SHARE = 0.3
"""At a high zoom the arrow takes at most this share of the view's height, so that it does not hide what it aims at."""


class PointerArrow(Overlay):
    pointer = Field[Point | None](None)
    """The arrow's tip is at this point of the source."""
    pointer_changed = Signal()

    pixel_ratio = 1.0
    """The magnified monitor has this pixel ratio."""

    def paint(self, painter: QPainter, view: Viewport) -> None:
        if self.pointer:
            size = min(view.scale * self.pixel_ratio, _LARGEST_SHARE * view.height / _ARROW_HEIGHT)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(*(tip := view.to_frame(self.pointer)))
            # At the right and at the bottom edge of the screen the arrow turns round, so that it stays in sight.
            across, down = (
                -size if 0 <= end - at < 4 * size else size for at, end in zip(tip, view.frame_rect[2:], strict=True)
            )
            painter.scale(across, down)
            painter.setPen(QPen(QColor(Qt.GlobalColor.white), 1.1, j=Qt.PenJoinStyle.RoundJoin))
            painter.setBrush(Qt.GlobalColor.black)
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in _ARROW]))
