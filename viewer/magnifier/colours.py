"""Inverted and high-contrast colours. They change only what is on screen, so copies and readouts stay true."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QGraphicsEffect, QWidget

_GAIN = 2.4
_PIVOT_SHIFT = 0.55
_SAMPLE_STEP = 4 * 61


class ColourFilter(QGraphicsEffect):
    """Recolours all that a widget paints."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self.inverted = self.high_contrast = False
        self.setEnabled(False)
        widget.setGraphicsEffect(self)

    def choose(self, inverted: bool, high_contrast: bool) -> None:
        if (inverted, high_contrast) != (self.inverted, self.high_contrast):
            self.inverted, self.high_contrast = inverted, high_contrast
            self.setEnabled(inverted or high_contrast)
            self.update()

    def draw(self, painter: QPainter) -> None:
        corner = QPoint()
        painted = self.sourcePixmap(Qt.CoordinateSystem.LogicalCoordinates, corner, self.PixmapPadMode.NoPad).toImage()
        image = painted.convertToFormat(QImage.Format.Format_RGB32)
        if self.high_contrast and not image.isNull():
            levels = np.frombuffer(image.bits(), np.uint8)
            levels[:] = np.frombuffer(levels.tobytes().translate(_contrast_curve(levels)), np.uint8)
        if self.inverted:
            image.invertPixels()
        painter.drawImage(corner, image)


def _contrast_curve(levels: np.typing.NDArray[np.uint8]) -> bytes:
    """Stretch the levels about a point that leans toward the background.

    So faint text gets darker on a light page and lighter on a dark one, where a fixed curve would wash one of them out.
    White stays white, which keeps the fourth channel opaque.
    """
    pivot = 128 + _PIVOT_SHIFT * (levels[1::_SAMPLE_STEP].mean() - 128)
    return bytes(np.clip((np.arange(256) - pivot) * _GAIN + 128, 0, 255).astype(np.uint8))
