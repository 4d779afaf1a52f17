"""Switches the window's compact and full-screen modes."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QToolBar

from viewer.context import Context
from viewer.state.state import State
from viewer.ui.commands import Command, Commands, Section, toggle


class Modes(QObject):
    def __init__(self, context: Context, why_not_on_top: str) -> None:
        super().__init__(context.window)
        self._state, self._window, self._banner = context.state, context.window, context.banner
        self._why_not_on_top = why_not_on_top
        self._state.compact_changed.connect(self._apply_compact)

    def commands(self) -> Commands:
        on_top = f"not on top ({self._why_not_on_top})" if self._why_not_on_top else "always on top"
        is_full = self._window.isFullScreen
        return {
            Section.WINDOW_SHAPE: [toggle(self._state, State.compact, "compact", f"&Compact window, {on_top}", ("T",))],
            Section.APPEARANCE: [
                Command("full-screen", "Full &screen", self.toggle_full_screen, ("F11",), checked=is_full)
            ],
        }

    def toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _apply_compact(self) -> None:
        window, compact = self._window, self._state.compact
        for bar in (window.menuBar(), *window.findChildren(QToolBar), window.statusBar()):
            bar.setVisible(not compact)
        window.winId()  # This makes the native window. The widget's own flags would close that and make another.
        window.windowHandle().setFlag(Qt.WindowType.WindowStaysOnTopHint, compact)
        if compact:
            self._banner.notify("T or a right click brings the controls back.")
