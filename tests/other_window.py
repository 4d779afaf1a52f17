"""Another program's window, for capturing: `python -m tests.other_window X Y WIDTH HEIGHT`.

Each line on stdin is the seed of a new page to show, or `type`, `scroll`, `sweep` or `stop`.
It answers each with a line.
"""

import itertools
import math
import sys
import time

from PySide6.QtCore import QSocketNotifier, Qt, QTimer
from PySide6.QtGui import QCursor, QPainter
from PySide6.QtWidgets import QApplication, QWidget

from tests import pictures
from viewer.qt_images import paintable_image


class Page(QWidget):
    def __init__(self):
        super().__init__(None, Qt.WindowType.X11BypassWindowManagerHint)
        self.setGeometry(*map(int, sys.argv[1:]))
        self.image, self.offset, self.typed = self.page(0), 0, itertools.count()
        self.scrolling = QTimer(self, interval=16, timerType=Qt.TimerType.PreciseTimer)
        self.scrolling.timeout.connect(self.scroll_on)
        self.sweeping = QTimer(self, interval=8, timerType=Qt.TimerType.PreciseTimer)
        self.sweeping.timeout.connect(self.sweep_on)

    def page(self, seed):
        draw = pictures.large_page if self.width() > 480 else pictures.page
        return paintable_image(draw(self.width(), self.height(), seed))

    def sweep_on(self):
        """Moves the pointer round an ellipse over the page, once in four seconds."""
        angle, box = time.monotonic() * math.tau / 4, self.geometry()
        dx, dy = round(0.25 * box.width() * math.cos(angle)), round(0.25 * box.height() * math.sin(angle))
        QCursor.setPos(box.center().x() + dx, box.center().y() + dy)

    def paintEvent(self, event):  # noqa: N802
        with QPainter(self) as painter:
            for top in (-self.offset, self.height() - self.offset):
                painter.drawImage(0, top, self.image)

    def scroll_on(self):
        self.offset = (self.offset + 5) % self.height()
        self.repaint()

    def obey(self):
        match sys.stdin.readline().strip():
            case "":
                QApplication.quit()
            case "scroll":
                self.scrolling.start()
            case "sweep":
                self.sweeping.start()
            case "stop":
                self.sweeping.stop()
                self.scrolling.stop()
            case "type":
                count = next(self.typed)
                with QPainter(self.image) as painter:
                    painter.fillRect(left := 20 + count % 40 * 9, 98, 9, 16, Qt.GlobalColor.white)
                    painter.drawText(left, 110, chr(ord("a") + count % 23))
            case seed:
                self.image, self.offset = self.page(int(seed)), 0
        self.repaint()
        QApplication.sync()
        print("done", flush=True)


def tell(process, line):
    print(line, file=process.stdin, flush=True)
    assert process.stdout.readline() == "done\n"


if __name__ == "__main__":
    app, window = QApplication([]), Page()
    window.show()
    commands = QSocketNotifier(sys.stdin.fileno(), QSocketNotifier.Type.Read)
    QTimer.singleShot(200, lambda: commands.activated.connect(window.obey))
    app.exec()
