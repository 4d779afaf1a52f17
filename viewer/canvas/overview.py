"""The overview is a small map of the whole image, with the part in view marked. A click or a drag goes there."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from viewer.qt_images import thumbnail
from viewer.state.source import Source
from viewer.state.state import State

_LARGEST = 168, 126
_NARROWEST = 12
_MARGIN = 12


class Overview(QWidget):
    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent)
        self._state = state
        self._thumbnail: tuple[Source, QImage] | None = None
        self.setAccessibleName("Overview map")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.hide()

    def follow(self, canvas: QWidget) -> None:
        """Place the map on the canvas. It shows only while part of the image is out of view, and there is room."""
        source, view = self._state.source, self._state.navigator.view
        if self._thumbnail and self._thumbnail[0] is not source:
            self._thumbnail = None
        if source is None or not self._state.overview or canvas.width() < 3 * _LARGEST[0]:
            self.hide()
            return
        image, whole = source.rect, view.frame_over(source.rect)
        scale = min(_LARGEST[0] / image.width, _LARGEST[1] / image.height)
        width, height = (max(_NARROWEST, round(side * scale)) for side in (image.width, image.height))
        self.setGeometry(canvas.width() - width - _MARGIN, canvas.height() - height - _MARGIN, width, height)
        self.setVisible(whole & view.frame_rect.grown(1) != whole)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (source := self._state.source) is None:
            return
        view, per_x, per_y = (
            self._state.navigator.view,
            self.width() / source.rect.width,
            self.height() / source.rect.height,
        )
        seen = QRectF(view.x * per_x, view.y * per_y, view.width / view.scale * per_x, view.height / view.scale * per_y)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.white)
            painter.drawImage(self.rect(), self._thumbnail_of(source))
            painter.setPen(QPen(QColor(110, 110, 110), 2))
            painter.drawRect(self.rect())
            accent = self.palette().highlight().color()
            painter.setPen(QPen(accent, 2))
            accent.setAlpha(50)
            painter.setBrush(accent)
            painter.drawRect(seen.adjusted(-1, -1, 1, 1).intersected(QRectF(self.rect().adjusted(1, 1, -1, -1))))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() and (source := self._state.source):
            across, down = event.position().x() / self.width(), event.position().y() / self.height()
            self._state.navigator.centre_on((across * source.rect.width, down * source.rect.height))

    def _thumbnail_of(self, source: Source) -> QImage:
        if self._thumbnail is None:
            self._thumbnail = source, thumbnail(source.pixels, source.rect, self.size() * self.devicePixelRatio())
        return self._thumbnail[1]
