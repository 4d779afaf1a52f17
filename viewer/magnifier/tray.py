"""An icon in the desktop's tray while the magnifier is a lens or a strip, since a lens cannot be clicked."""

from PySide6.QtWidgets import QMainWindow, QMenu, QSystemTrayIcon

from viewer.magnifier.magnifier import Magnifier
from viewer.magnifier.preferences import Shape


def show_in_tray(magnifier: Magnifier, window: QMainWindow) -> None:
    """Keep an icon with the window's menus in the tray whenever the magnifier has no menu bar of its own."""

    def refresh() -> None:
        is_wanted, icon = magnifier.shape is not Shape.WINDOW, window.findChild(QSystemTrayIcon)
        if is_wanted and not icon and QSystemTrayIcon.isSystemTrayAvailable():
            icon, menu = QSystemTrayIcon(window.windowIcon(), window, toolTip="CrispZoom"), QMenu(window)
            menu.addActions(window.menuBar().actions())
            menu.addAction("&Quit", window.close)
            icon.setContextMenu(menu)
        if icon:
            icon.setVisible(is_wanted)

    magnifier.changed.connect(refresh)
