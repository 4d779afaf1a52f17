"""Shows in a small picture how an inset will be laid out."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from engine.geometry import Rect
from engine.images import Pixels
from engine.inset import BOX_COLOUR, InsetLayout
from viewer.qt_images import thumbnail


class InsetPreview(QWidget):
    def __init__(self, pixels: Pixels) -> None:
        super().__init__()
        self._pixels = pixels
        self._layout: InsetLayout | None = None
        self.setAccessibleName("Preview of the inset")
        self.setFixedHeight(170)

    def show_layout(self, layout: InsetLayout | None) -> None:
        self._layout = layout
        self.setVisible(layout is not None)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (layout := self._layout) is None:
            return
        scale = min(self.width() / layout.sheet.width, self.height() / layout.sheet.height)
        corner = (self.width() - scale * layout.sheet.width) / 2, (self.height() - scale * layout.sheet.height) / 2

        def placed(rect: Rect) -> QRectF:
            return QRectF(*(scale * value for value in (rect.left, rect.top, rect.width, rect.height))).translated(
                *corner
            )

        with QPainter(self) as painter:
            painter.fillRect(placed(layout.sheet), Qt.GlobalColor.white)
            for target, shown in ((layout.image, layout.image), (layout.enlargement, layout.box)):
                size = (placed(target).size() * self.devicePixelRatio()).toSize()
                painter.drawImage(placed(target), thumbnail(self._pixels, shown.within(layout.image), size))
            painter.setPen(QPen(QColor(*BOX_COLOUR), 1.5))
            painter.drawRects([placed(layout.box), placed(layout.enlargement)])
