"""The frozen screen, on which the user picks a region."""

import asyncio
from collections.abc import Sequence

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QCloseEvent, QColor, QCursor, QGuiApplication, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.geometry import Rect
from engine.viewport import Viewport
from viewer.canvas.annotations import paint_box, paint_label
from viewer.canvas.painting import device_size, in_device_pixels
from viewer.capture.desktop import Screenshot, cover_screen
from viewer.qt_images import frame_rectf, paintable_image, qrect
from viewer.tasks import resolver

_HINT = "Drag a region  ·  arrows nudge  ·  Space sets a corner  ·  Enter takes the monitor  ·  Esc cancels"
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


async def pick_region(screenshots: Sequence[Screenshot]) -> tuple[Screenshot, Rect] | None:
    """Let the user pick a region on any monitor. It is in the screenshot's pixels; None means that they cancelled."""
    picked: asyncio.Future[tuple[Screenshot, Rect] | None] = asyncio.get_running_loop().create_future()
    pickers = [Picker(shot) for shot in screenshots]
    for picker in pickers:
        picker.finished.connect(resolver(picked))
        cover_screen(picker)
    try:
        return await picked
    finally:
        for picker in pickers:
            picker.close()
            picker.deleteLater()


class Picker(QWidget):
    """One monitor, frozen. A region's corners lie between pixels, so a drag from 100 to 300 takes 200 of them."""

    finished = Signal(object)

    def __init__(self, shot: Screenshot) -> None:
        super().__init__(None, Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowStaysOnTopHint)
        self._shot, self._bounds, self._image = shot, shot.monitor.bounds, paintable_image(shot.pixels)
        self._anchor: tuple[int, int] | None = None
        self._pointer = self._corner = (self._bounds.width // 2, self._bounds.height // 2)
        if not (pointer := QCursor.pos()).isNull() and shot.screen.geometry().contains(pointer):
            self._pointer = self._corner = shot.monitor.to_own((pointer.x(), pointer.y()))
        self._nudge = (0, 0)
        self.setWindowTitle("Pick a region — CrispZoom")
        self.setAccessibleName("Frozen screen")
        self.setAccessibleDescription(_HINT)
        self.setScreen(shot.screen)
        self.setGeometry(shot.screen.geometry())
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMouseTracking(True)
        QGuiApplication.instance().screenRemoved.connect(self.close)  # type: ignore[union-attr]

    def paintEvent(self, event: QPaintEvent) -> None:
        view, region = self._view(), self._region()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            with in_device_pixels(painter):
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, view.scale != 1)
                painter.drawImage(frame_rectf(view, self._bounds), self._image)
                for outside in view.frame_rect.grown(1).without(view.frame_over(region)):
                    painter.fillRect(qrect(outside), QColor(0, 0, 0, 90))
                paint_box(painter, view, region.grown(1))
            corner = QPointF(*view.to_frame(self._corner)) / self.devicePixelRatio()
            leftward = corner.x() > self.width() - 160
            place = corner + QPointF(-14 if leftward else 14, -40 if corner.y() > self.height() - 60 else 14)
            size = f"{region.width} × {region.height}" if self._anchor else f"{self._corner[0]}, {self._corner[1]}"
            paint_label(painter, size, place, leftward)
            if not self._anchor:
                paint_label(painter, _HINT, QPointF(16, 16), widest=self.width() - 48)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self._anchor = self._corner
        elif event.button() == Qt.MouseButton.RightButton:
            self.close()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position() * self.devicePixelRatio()
        x, y = map(round, self._view().to_source((position.x(), position.y())))
        # The pointer stops on the last pixel, which must be within reach too.
        self._pointer = x + (x == self._bounds.right - 1), y + (y == self._bounds.bottom - 1)
        if not self._anchor and event.type() == QMouseEvent.Type.MouseMove:
            self._nudge = (0, 0)
        self._move_corner()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.mouseMoveEvent(event)
            self._end_region()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers = Qt.Key(event.key()), event.modifiers()
        if key in _ARROWS:
            dx, dy = (step * (10 if modifiers & Qt.KeyboardModifier.ShiftModifier else 1) for step in _ARROWS[key])
            self._nudge = self._nudge[0] + dx, self._nudge[1] + dy
            if self._anchor and modifiers & Qt.KeyboardModifier.ControlModifier:
                self._anchor = self._anchor[0] + dx, self._anchor[1] + dy
            self._move_corner()
        elif key == Qt.Key.Key_Escape:
            self.close()
        elif key in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self._anchor:
                self._end_region()
            elif key == Qt.Key.Key_Space:
                self._anchor = self._corner
                self.update()
            else:
                self.finished.emit((self._shot, self._bounds))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.finished.emit(None)

    def _view(self) -> Viewport:
        """Show the screenshot pixel for pixel. A Wayland desktop of several monitors is fitted into one."""
        (width, height), bounds = device_size(self), self._bounds
        view = Viewport(0, 0, 1, 1, width, height)
        if max(abs(width - bounds.width), abs(height - bounds.height)) <= 2:
            return view
        return view.placing(
            (bounds.width / 2, bounds.height / 2), view.centre, min(width / bounds.width, height / bounds.height)
        )

    def _region(self) -> Rect:
        (left, right), (top, bottom) = map(sorted, zip(self._anchor or self._corner, self._corner, strict=True))
        return Rect(left, top, right, bottom) & self._bounds

    def _move_corner(self) -> None:
        x, y = self._pointer[0] + self._nudge[0], self._pointer[1] + self._nudge[1]
        self._corner = min(max(x, 0), self._bounds.right), min(max(y, 0), self._bounds.bottom)
        self.update()

    def _end_region(self) -> None:
        """A click without a drag picks nothing, and the user tries again."""
        if not (region := self._region()).is_empty:
            self.finished.emit((self._shot, region))
        self._anchor = None
        self.update()
