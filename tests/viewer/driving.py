"""Acting on the window as a user does, and waiting for what follows."""

import asyncio
import time
from contextlib import contextmanager
from threading import Event

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent, QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QWidget

from engine import Zoom
from viewer.engine_link import Priority
from viewer.qt_images import pixels_of
from viewer.state.source import Still

LEFT, NO_BUTTON, NO_KEYS = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


async def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.003)
    return result


async def settled(window):
    await asyncio.sleep(0)
    await until(lambda: not window.tasks.is_running() and window.canvas.is_final)


async def show(window, pixels, reference=None):
    window.opener.show(Still(pixels, "test"), reference)
    await until(window.isActiveWindow)
    await settled(window)


def press(window, keys):
    QTest.keySequence(QApplication.focusWidget() or window, keys)


def wheel(widget, x, y, notches, phase=Qt.ScrollPhase.NoScrollPhase, **origin):
    point, angle = QPointF(x, y), QPoint(0, round(120 * notches))
    event = QWheelEvent(point, point, QPoint(), angle, NO_BUTTON, NO_KEYS, phase, False, **origin)
    QApplication.sendEvent(widget, event)


def drag(widget, start, end, modifiers=NO_KEYS):
    QTest.mousePress(widget, LEFT, modifiers, QPoint(*start))
    QTest.mouseMove(widget, QPoint(*end))
    QTest.mouseRelease(widget, LEFT, modifiers, QPoint(*end))


def drop(window, *paths, at=(100, 200)):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(window, kind(QPointF(*at), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS))


def canvas_point(window, x, y):
    """Where a point of the source is on the canvas."""
    return tuple(map(round, window.state.navigator.view.to_frame((x, y))))


async def point_at(window, x, y):
    """Move the pointer to the middle of a source pixel."""
    QTest.mouseMove(window.canvas, QPoint(*canvas_point(window, x + 0.5, y + 0.5)))
    await until(lambda: window.canvas.pointer and window.status.position.text() == f"{x}, {y}")


async def right_click(widget, point):
    """Return the menu that opens."""
    position = QPoint(*point)
    QApplication.sendEvent(
        widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, position, widget.mapToGlobal(position))
    )
    return await until(QApplication.activePopupWidget)


def control(parent, name):
    """Find a control by its accessible name or its text."""
    return next(
        widget
        for widget in parent.findChildren(QWidget)
        if name == widget.accessibleName()
        or (isinstance(widget, QAbstractButton) and widget.text().replace("&", "").startswith(name))
    )


async def dialog(kind):
    return await until(lambda: isinstance(found := QApplication.activeModalWidget(), kind) and found)


def choose_file(file_dialog, path):
    file_dialog.findChild(QLineEdit).setText(str(path))
    file_dialog.accept()


def on_screen(window):
    """The part of the canvas that lies over the image."""
    return pixels_of(window.canvas.grab().toImage())[window.canvas.image_rect().slices]


def fresh(window, method="itsrn"):
    view, pixels = window.state.navigator.view, window.state.source.pixels
    frame = Zoom(pixels, method, "cpu").render(view.x, view.y, view.scale, view.width, view.height)
    return frame[window.canvas.image_rect().slices]


@contextmanager
def engine_stalled(window):
    entered, release = Event(), Event()
    window.engine.submit("stall", Priority.MAIN_VIEW, (entered.set() or release.wait() for _ in range(1)), bool, print)
    entered.wait()
    try:
        yield
    finally:
        release.set()
