"""Makes Qt's actions, menus and toolbar from the table of commands, and keeps them in step with the state."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QToolButton, QWidget

from viewer.commands import Command, Menu
from viewer.tasks import Tasks
from viewer.theme import icon


class Actions(dict[str, QAction]):
    def __init__(self, window: QMainWindow, canvas: QWidget, menus: Sequence[Menu], tasks: Tasks) -> None:
        super().__init__()
        self.table, self._tasks = menus, tasks
        self.menus: dict[str, QMenu] = {}
        self._commands = [command for menu in menus for command in menu.commands()]
        for command in self._commands:
            self[command.name] = action = self._action(command, window)
            # On a widget too, so that its key works while the menu bar is hidden.
            (canvas if command.needs_canvas_focus else window).addAction(action)
        self.toolbar = QToolBar("Toolbar", movable=False, iconSize=QSize(20, 20))
        self.toolbar.setObjectName("toolbar")
        self.toolbar.toggleViewAction().setVisible(False)
        for menu in menus:
            self._fill(window.menuBar().addMenu(menu.title), menu)
            if shown := [self[command.name] for command in menu.commands() if command.icon or command.worded]:
                if self.toolbar.actions():
                    self.toolbar.addSeparator()
                self.toolbar.addActions(shown)
        self.paint_icons()

    def refresh(self) -> None:
        for command in self._commands:
            self[command.name].setEnabled(bool(command.enabled()))
            if command.checked:
                self[command.name].setChecked(bool(command.checked()))

    def paint_icons(self) -> None:
        for command in self._commands:
            if command.icon:
                self[command.name].setIcon(icon(command.name))
        if overflow := self.toolbar.findChild(QToolButton, "qt_toolbar_ext_button"):  # Qt's own is always black.
            overflow.setIcon(icon("more"))

    def _action(self, command: Command, parent: QWidget) -> QAction:
        action = QAction(command.text, parent, checkable=command.checked is not None, autoRepeat=command.repeats)
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        action.setIconVisibleInMenu(False)
        if command.keys:
            action.setToolTip(
                f"{action.toolTip()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
            )
        if command.needs_canvas_focus:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: self._run(command))
        return action

    def _run(self, command: Command) -> None:
        with self._tasks.reporting():
            command.run()
        self.refresh()

    def _fill(self, target: QMenu, menu: Menu) -> None:
        self.menus[menu.title] = target
        for entry in menu.entries:
            if entry is None:
                target.addSeparator()
            elif isinstance(entry, Menu):
                self._fill(target.addMenu(entry.title), entry)
            else:
                target.addAction(self[entry.name])
