"""Another program's window, for magnifying: `python -m tests.desk_window`. A window manager maximises it.

The colour of each pixel says where on the screen it is, so `magnified` can tell what a magnifier shows. Keys write on a
white line. Each line on stdin is `distract`, which starts a clock and a video, or `clicks`, which prints their number.
"""

import functools
import itertools
import sys
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPoint, QSocketNotifier, Qt, QTimer
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QApplication, QWidget

from engine.geometry import Rect
from tests import pictures
from viewer.qt_images import paintable_image, qrect

LINE = Rect(40, 420, 1240, 444)
LETTER_WIDTH = 12
_CLOCK, _VIDEO = Rect(1100, 300, 1200, 324), Rect(900, 470, 1060, 530)


@functools.cache
def coded(width, height):
    y, x = np.indices((height, width))
    return np.dstack([x % 256, y % 256, 128 + x // 256 * 8 + y // 256]).astype(np.uint8)


class Magnified(NamedTuple):
    source: Rect
    """This part of the screen is shown."""
    place: Rect
    """It is shown here."""

    def shows(self, x, y):
        return self.source.left <= x < self.source.right and self.source.top <= y < self.source.bottom

    def place_of(self, x, y):
        zoom = round(self.place.width / self.source.width)
        return self.place.left + (x - self.source.left) * zoom, self.place.top + (y - self.source.top) * zoom


def magnified(screen, zoom):
    """What the screenshot shows enlarged by `zoom`, if anything."""
    own = coded(*screen.shape[1::-1])
    moved = (screen[..., 2] >> 6 == 2) & ((screen[..., 0] != own[..., 0]) | (screen[..., 1] != own[..., 1]))
    if np.count_nonzero(moved) < 5000:
        return None
    red, green, blue = (screen[..., channel][moved].astype(np.int16) for channel in range(3))
    v, u = (axis[moved] for axis in np.indices(moved.shape, np.int16))
    x, y = red + (blue - 128 >> 3) * 256, green + (blue & 7) * 256
    fits = np.logical_and(*(abs(shift - int(np.median(shift[::97]))) < zoom for shift in (u - zoom * x, v - zoom * y)))
    if fits.mean() < 0.8:
        return None
    x, y, u, v = x[fits], y[fits], u[fits], v[fits]
    return Magnified(
        *(Rect(int(a.min()), int(b.min()), int(a.max()) + 1, int(b.max()) + 1) for a, b in ((x, y), (u, v)))
    )


class Desk(QWidget):
    def __init__(self):
        super().__init__(None, Qt.WindowType.FramelessWindowHint)
        self.setWindowTitle("Desk")
        self.image = paintable_image(coded(*self.screen().size().toTuple()))
        self.typed, self.ticks, self.clicks = 0, itertools.count(), 0
        self.write(LINE, "")
        self.distraction = QTimer(self, interval=40)
        self.distraction.timeout.connect(self.distract)

    def write(self, rect, text):
        font = QFont("DejaVu Sans Mono", 14)
        font.setStyleStrategy(QFont.StyleStrategy.NoAntialias)
        with QPainter(self.image) as painter:
            painter.setFont(font)
            painter.fillRect(qrect(rect), Qt.GlobalColor.white)
            painter.drawText(qrect(rect), text)
        self.update()

    def distract(self):
        self.write(_CLOCK, f"12:{(tick := next(self.ticks)) // 60:02}:{tick % 60:02}")
        with QPainter(self.image) as painter:
            painter.drawImage(*_VIDEO[:2], paintable_image(pictures.noise(_VIDEO.width, _VIDEO.height, seed=tick) // 2))

    def paintEvent(self, event):  # noqa: N802
        with QPainter(self) as painter:
            painter.drawImage(-self.mapToGlobal(QPoint()), self.image)

    def moveEvent(self, event):  # noqa: N802
        self.update()

    def mousePressEvent(self, event):  # noqa: N802
        self.clicks += 1

    def keyPressEvent(self, event):  # noqa: N802
        left, self.typed = LINE.left + self.typed % 100 * LETTER_WIDTH, self.typed + 1
        self.write(LINE._replace(left=left, right=left + LETTER_WIDTH), event.text())

    def obey(self):
        match sys.stdin.readline().strip():
            case "":
                QApplication.quit()
            case "distract":
                self.distraction.start()
            case "clicks":
                print(self.clicks, flush=True)


if __name__ == "__main__":
    app, window = QApplication([]), Desk()
    window.showMaximized()
    commands = QSocketNotifier(sys.stdin.fileno(), QSocketNotifier.Type.Read)
    commands.activated.connect(window.obey)
    app.exec()
