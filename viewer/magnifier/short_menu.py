"""The menu of the lens and the strip, in large type. A right click opens it, and so does an icon in the tray."""

from collections.abc import Mapping
from functools import cached_property

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QContextMenuEvent
from PySide6.QtWidgets import QMenu, QSystemTrayIcon, QWidget

from viewer.magnifier.magnifier import Magnifier
from viewer.magnifier.preferences import Shape

_SECTIONS = (
    ("zoom-in", "zoom-out", "freeze"),
    tuple(f"shape-{shape.value}" for shape in Shape),
    ("larger", "smaller"),
    ("invert", "contrast", "typing"),
    ("quit",),
)
_TYPE_SCALE = 1.5


class ShortMenu(QObject):
    def __init__(self, magnifier: Magnifier, actions: Mapping[str, QAction], window: QWidget) -> None:
        super().__init__(window)
        self._magnifier, self._actions, self._window = magnifier, actions, window
        self._icon: QSystemTrayIcon | None = None
        magnifier.changed.connect(self._refresh)

    @cached_property
    def _menu(self) -> QMenu:
        menu = QMenu(self._window)
        font = menu.font()
        font.setPointSizeF(font.pointSizeF() * _TYPE_SCALE)
        menu.setFont(font)
        for section in _SECTIONS:
            menu.addActions([self._actions[name] for name in section])
            menu.addSeparator()
        return menu

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QContextMenuEvent):
            self._menu.popup(event.globalPos())
        return isinstance(event, QContextMenuEvent)

    def _refresh(self) -> None:
        is_wanted = self._magnifier.shape is not Shape.WINDOW
        (self._window.installEventFilter if is_wanted else self._window.removeEventFilter)(self)
        if is_wanted and not self._icon and QSystemTrayIcon.isSystemTrayAvailable():
            self._icon = QSystemTrayIcon(self._window.windowIcon(), self, toolTip="CrispZoom")
            self._icon.setContextMenu(self._menu)
        if self._icon:
            self._icon.setVisible(is_wanted)
