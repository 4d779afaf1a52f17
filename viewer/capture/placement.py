"""Sizes and places the window for a live region."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from engine.capture.live import Aim
from viewer.qt_images import rect_of

_FRAME_ALLOWANCE = 32
"""For the title bar, whose height is unknown until the window is shown."""
_CLEARANCE = 12


def make_room(window: QWidget, canvas: QWidget, aim: Aim, zoom: float | None, may_move: bool) -> None:
    """With a `zoom`, the canvas gets the region's size times that, as far as the screen allows."""
    screen = rect_of(window.screen().availableGeometry())
    screen = screen._replace(top=screen.top + _FRAME_ALLOWANCE)
    if zoom and (layout := window.layout()):
        layout.activate()
        around = window.size() - (canvas.parentWidget() or canvas).size()
        wanted = QSize(aim.region.width, aim.region.height) * (zoom / window.devicePixelRatio()) + around
        window.resize(wanted.boundedTo(QSize(screen.width, screen.height)))
    avoided = aim.monitor.logical_around(aim.region).grown(_CLEARANCE)
    avoided = avoided._replace(bottom=avoided.bottom + _FRAME_ALLOWANCE)
    current = rect_of(window.geometry())
    if may_move and not ((current & avoided).is_empty and current & screen == current):
        lefts, tops = (screen.right - current.width, screen.left), (screen.bottom - current.height, screen.top)
        corners = [current.within(current).moved(left, top) for left in lefts for top in tops]
        best = min(corners, key=lambda corner: (corner & avoided).area)
        window.setGeometry(best.left, best.top, best.width, best.height)
