"""A frame just outside the live region. Its sides move the region, and its corners resize it."""

from PySide6.QtCore import QPoint, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QWidget

from engine.capture.monitors import Monitor
from engine.geometry import Rect
from viewer.qt_images import qrect

_THICKNESS = 4
_CORNER = 16
_SMALLEST = 8
_Flag = Qt.WindowType


class Outline(QWidget):
    dragged = Signal(object)
    """The user wants this region, in the monitor's own pixels. It may stick out of the monitor."""

    def __init__(self) -> None:
        flags = _Flag.Tool | _Flag.FramelessWindowHint | _Flag.WindowStaysOnTopHint | _Flag.WindowDoesNotAcceptFocus
        super().__init__(None, flags | _Flag.X11BypassWindowManagerHint | _Flag.NoDropShadowWindowHint)
        self._monitor, self._region = Monitor(Rect.of_size(1, 1)), Rect.of_size(1, 1)
        self._grip: tuple[QPointF, Rect, tuple[int, int]] | None = None
        self.setAccessibleName("Live region")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.setMouseTracking(True)

    def surround(self, monitor: Monitor, region: Rect) -> None:
        self._monitor, self._region = monitor, region
        # At a fractional ratio the window's edges are rounded, so it keeps one pixel further off.
        hole = monitor.logical_around(region).grown(0 if monitor.ratio.is_integer() else 1)
        self.setGeometry(qrect(outer := hole.grown(_THICKNESS)))
        self.setMask(QRegion(qrect(outer.within(outer))).subtracted(QRegion(qrect(hole.within(outer)))))
        self.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(31, 111, 235))
            for x in (0, self.width() - _CORNER):
                for y in (0, self.height() - _CORNER):
                    painter.fillRect(QRect(x, y, _CORNER, _CORNER), QColor(255, 190, 40))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.globalPosition(), self._region, self._corner_at(event.position().toPoint())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grip = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is None:
            across, down = self._corner_at(event.position().toPoint())
            diagonal = Qt.CursorShape.SizeFDiagCursor if across == down else Qt.CursorShape.SizeBDiagCursor
            self.setCursor(diagonal if across else Qt.CursorShape.SizeAllCursor)
            return
        start, region, (across, down) = self._grip
        shift = ((event.globalPosition() - start) * self._monitor.ratio).toPoint()
        moved = region.moved(shift.x(), shift.y())
        if across:
            moved = self._monitor.bounds & Rect(
                min(moved.left, region.right - _SMALLEST) if across < 0 else region.left,
                min(moved.top, region.bottom - _SMALLEST) if down < 0 else region.top,
                max(moved.right, region.left + _SMALLEST) if across > 0 else region.right,
                max(moved.bottom, region.top + _SMALLEST) if down > 0 else region.bottom,
            )
        self.dragged.emit(moved)

    def _corner_at(self, point: QPoint) -> tuple[int, int]:
        """Return the corner at `point` as -1 or 1 on each axis, or zeros along a side."""
        across = (point.x() >= self.width() - _CORNER) - (point.x() < _CORNER)
        down = (point.y() >= self.height() - _CORNER) - (point.y() < _CORNER)
        return (across, down) if across and down else (0, 0)
