"""Gives the main window the magnifier's shapes: an ordinary window, a strip at an edge, or a lens."""

from collections.abc import Collection

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QColor, QPalette, QScreen
from PySide6.QtWidgets import QApplication, QFrame

from engine.capture.monitors import Monitor
from engine.geometry import Rect
from viewer.context import Context
from viewer.magnifier.docking import release_edge, reserve_edge
from viewer.magnifier.preferences import Shape
from viewer.magnifier.views import source_in
from viewer.qt_images import qrect, rect_of

_Flag, _Attribute = Qt.WindowType, Qt.WidgetAttribute
_STRIP_FLAGS = (
    _Flag.Tool
    | _Flag.FramelessWindowHint
    | _Flag.WindowStaysOnTopHint
    | _Flag.WindowDoesNotAcceptFocus
    | _Flag.NoDropShadowWindowHint
)
_LENS_FLAGS = _STRIP_FLAGS | _Flag.WindowTransparentForInput | _Flag.X11BypassWindowManagerHint
_LENS_WIDTH, _LENS_HEIGHT, _STRIP_HEIGHT = 1 / 3, 0.28, 1 / 3
"""These are shares of the screen."""
_BORDER, _BORDER_COLOUR = 2, QColor(31, 111, 235)
_LENS_GAP = 20
"""The lens keeps this many logical pixels away from what it shows."""


class Shaper(QObject):
    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self.shape = Shape.WINDOW
        self._state, self._window, self._banner = context.state, context.window, context.banner
        self._canvas, self._size = context.canvas, 1.0
        self._monitor: Monitor | None = None
        self._as_window = self._window.geometry(), False
        """The window had this geometry, and was compact or not, when it last had its own shape."""
        self._free_areas: dict[tuple[Rect, float], Rect] = {}
        """What the desktop's panels leave of each screen is noted once, because later the strip counts as a panel."""
        self._lens_is_below = True

    def apply(self, shape: Shape, size: float, screen: QScreen, monitor: Monitor) -> None:
        """Become a lens or a strip on this screen. A window that is hidden stays so."""
        window, was_visible = self._window, self._window.isVisible()
        if self.shape is Shape.WINDOW:
            geometry = window.normalGeometry() if window.windowState() else window.geometry()
            self._as_window = geometry, self._state.compact
        self._reset(shape, _LENS_FLAGS if shape is Shape.LENS else _STRIP_FLAGS, compact=True)
        self._size, self._monitor = size, monitor
        if shape is Shape.LENS:
            self.keep_beside(monitor, source_in(self._state.navigator.view))
        else:
            self._dock(screen, monitor)
        window.setVisible(was_visible)

    def suits(self, monitors: Collection[Monitor]) -> bool:
        """Return whether the shape is still right for these monitors, or must be applied again."""
        return self.shape is Shape.WINDOW or self._monitor in monitors

    def keep_on_top(self, on_top: bool) -> None:
        """Say whether the ordinary window stays in front. A compact one does in any case."""
        if self.shape is Shape.WINDOW:
            self._window.winId()  # This makes the native window, whose flags can change without hiding it.
            self._window.windowHandle().setFlag(_Flag.WindowStaysOnTopHint, on_top or self._state.compact)

    def restore(self) -> None:
        """Be an ordinary window again."""
        if self.shape is not Shape.WINDOW:
            (geometry, compact), was_visible = self._as_window, self._window.isVisible()
            self._reset(Shape.WINDOW, _Flag.Window, compact)
            self._window.setGeometry(geometry)
            self.keep_on_top(False)
            if was_visible:
                self._window.show()
                self._window.activateWindow()

    def withdraw(self) -> None:
        """Hide the window and give up its shape. Unlike `restore`, this is safe while the window is closing."""
        self._window.hide()
        if self.shape in (Shape.TOP, Shape.BOTTOM):
            release_edge(self._window)
        self.shape = Shape.WINDOW

    def is_being_used(self, pointer: QPoint) -> bool:
        """Return whether the pointer is there to work our controls, so that the view should stay where it is."""
        if self.shape is not Shape.WINDOW or not self._window.frameGeometry().contains(pointer):
            return False
        return QApplication.topLevelAt(pointer) is self._window

    def bounds_on(self, monitor: Monitor) -> Rect:
        """Return the part of a monitor that is worth showing, which is all but a strip that lies along its edge."""
        if self.shape not in (Shape.TOP, Shape.BOTTOM):
            return monitor.bounds
        strip = monitor.own_around(rect_of(self._window.geometry()))
        rest = [part for part in monitor.bounds.without(strip) if min(part.width, part.height) > monitor.ratio]
        return rest[0] if len(rest) == 1 else monitor.bounds

    def keep_beside(self, monitor: Monitor, shown: Rect) -> bool:
        """Move a lens next to the part of the monitor that it shows. Return whether it moved."""
        if self.shape is not Shape.LENS:
            return False
        screen, avoided = monitor.logical_around(monitor.bounds), monitor.logical_around(shown).grown(_LENS_GAP)
        width, height = round(screen.width * _LENS_WIDTH * self._size), round(screen.height * _LENS_HEIGHT * self._size)
        # There is room above or below wherever the region is, provided that the lens is no higher than this.
        zoom = max(self._state.navigator.goal.scale, 1)
        height = min(height, int((screen.height - 2 * _LENS_GAP - 8) / (2 + 1 / zoom)))
        fits_below, fits_above = avoided.bottom + height <= screen.bottom, avoided.top - height >= screen.top
        self._lens_is_below = fits_below if fits_below != fits_above else self._lens_is_below
        top = avoided.bottom if self._lens_is_below else avoided.top - height
        place = qrect(screen.holding(Rect.of_size(width, height, (avoided.left + avoided.right - width) // 2, top)))
        if has_moved := place != self._window.geometry():
            self._window.setGeometry(place)
        return has_moved

    def _dock(self, screen: QScreen, monitor: Monitor) -> None:
        whole = rect_of(screen.geometry())
        free = self._free_areas.setdefault((whole, monitor.ratio), rect_of(screen.availableGeometry()))
        height, at_top = round(whole.height * _STRIP_HEIGHT * self._size), self.shape is Shape.TOP
        strip = free._replace(bottom=free.top + height) if at_top else free._replace(top=free.bottom - height)
        self._window.setGeometry(qrect(strip))
        own = monitor.own_around(strip) & monitor.bounds
        reserve_edge(self._window, own.moved(*monitor.physical[:2]), at_top)

    def _reset(self, shape: Shape, flags: Qt.WindowType, compact: bool) -> None:
        """Hide the window and make it another kind, which a window manager reads only when it is shown again."""
        window = self._window
        self.withdraw()
        self.shape, self._state.compact = shape, compact
        self._banner.hide()
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.destroy()  # Otherwise Qt would replace the native window later, and with it what is set on that.
        window.setWindowFlags(flags)
        window.setAttribute(_Attribute.WA_X11NetWmWindowTypeDock, shape in (Shape.TOP, Shape.BOTTOM))
        for attribute in (_Attribute.WA_ShowWithoutActivating, _Attribute.WA_MacAlwaysShowToolWindow):
            window.setAttribute(attribute, shape is not Shape.WINDOW)
        if isinstance(around := self._canvas.parentWidget(), QFrame):
            palette = QPalette()
            palette.setColor(QPalette.ColorRole.WindowText, _BORDER_COLOUR)
            around.setPalette(QPalette() if shape is Shape.WINDOW else palette)
            around.setFrameShape(QFrame.Shape.NoFrame if shape is Shape.WINDOW else QFrame.Shape.Box)
            around.setLineWidth(_BORDER)
        if layout := window.layout():
            layout.activate()
