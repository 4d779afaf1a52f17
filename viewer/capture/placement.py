"""Sizes and places the window for a live region."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCursor, QGuiApplication
from PySide6.QtWidgets import QWidget

from engine.capture.live import Target
from engine.geometry import Rect
from viewer.capture.desktop import screen_near
from viewer.qt_images import qrect, rect_of

_TITLE_BAR = 32
"""This is an allowance, because the title bar's height is unknown until the window is shown."""
_CLEARANCE = 12
_SMALLEST = Rect.of_size(320, 240)


def make_room(window: QWidget, canvas: QWidget, target: Target, zoom: float | None, may_move: bool) -> None:
    """With a `zoom`, the canvas gets the region's size times that. If it may move, the window keeps off the region."""
    wanted = rect_of(window.normalGeometry() if window.windowState() else window.geometry())
    window.setWindowState(Qt.WindowState.WindowNoState)
    if zoom and (layout := window.layout()):
        layout.activate()
        around, factor = window.size() - (canvas.parentWidget() or canvas).size(), zoom / window.devicePixelRatio()
        width, height = (math.ceil(side * factor) for side in (target.region.width, target.region.height))
        wanted = Rect.of_size(width + around.width(), height + around.height(), wanted.left, wanted.top)
    screens = [rect_of(screen.availableGeometry()) for screen in (window.screen(), *QGuiApplication.screens())]
    avoided = target.monitor.logical_around(target.region).grown(_CLEARANCE) if may_move else None
    window.setGeometry(qrect(placed(wanted, screens, avoided)))


def place_clear_of_pointer(window: QWidget, remembered: QByteArray, zoom: float) -> None:
    """Give the window its remembered geometry or a usual one, and move it off what it will show at the pointer."""
    pointer = QCursor.pos()
    screen = rect_of(screen_near(pointer).availableGeometry())
    if window.restoreGeometry(remembered):
        wanted = rect_of(window.normalGeometry() if window.windowState() else window.geometry())
    else:
        width, height = max(screen.width // 2, 480), max(screen.height * 2 // 5, _SMALLEST.height)
        wanted = Rect.of_size(width, height, screen.left + (screen.width - width) // 2, screen.bottom - height - 48)
    window.setWindowState(Qt.WindowState.WindowNoState)
    width, height = math.ceil(wanted.width / zoom), math.ceil(wanted.height / zoom)
    shown = screen.holding(Rect.of_size(width, height, pointer.x() - width // 2, pointer.y() - height // 2))
    others = [rect_of(other.availableGeometry()) for other in QGuiApplication.screens()]
    screens = [rect.grown(-_CLEARANCE) for rect in (screen, *others)]
    for avoided in (shown.grown(_CLEARANCE), Rect.of_size(1, 1, pointer.x(), pointer.y()).grown(_CLEARANCE)):
        if ((place := placed(wanted, screens, avoided)) & avoided).is_empty:
            break
    window.setGeometry(qrect(place))


def placed(wanted: Rect, screens: Sequence[Rect], avoided: Rect | None) -> Rect:
    """Find the place in any free space that is largest and nearest to `wanted`, or else one on the first screen."""
    spaces = [space for screen in screens for space in _beside(screen, avoided)] if avoided else []
    fits = [_squeezed(wanted, space) for space in spaces if space.within(space) & _SMALLEST == _SMALLEST]
    return max(fits, key=lambda fit: (fit.area, (fit & wanted).area), default=_squeezed(wanted, screens[0]))


def _beside(screen: Rect, avoided: Rect) -> list[Rect]:
    left, top, right, bottom = screen
    sides = [Rect(avoided.right, top, right, bottom), Rect(left, avoided.bottom, right, bottom)]
    sides += [Rect(left, top, avoided.left, bottom), Rect(left, top, right, avoided.top)]
    return [side & screen for side in sides]


def _squeezed(wanted: Rect, space: Rect) -> Rect:
    return space._replace(top=space.top + _TITLE_BAR).holding(wanted)
