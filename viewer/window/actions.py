"""Makes Qt's actions and the menu bar from the features' commands."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from viewer.context import Context
from viewer.ui.commands import Command, Commands, Menu, merged_menus


class Actions(dict[str, QAction]):
    """This holds the action of each command, by the command's name."""

    def __init__(self, context: Context, features: Iterable[Commands]) -> None:
        super().__init__()
        self._context = context
        self.table = merged_menus(features)
        self.menus: dict[str, QMenu] = {}
        """Each menu and submenu is here under its title."""
        self._commands = [command for menu in self.table for command in menu.commands()]
        for command in self._commands:
            self[command.name] = action = self._action(command)
            # The action goes on a widget too, so that its key works while the menu bar is hidden.
            (context.canvas if command.needs_canvas_focus else context.window).addAction(action)
        for menu in self.table:
            self._fill(context.window.menuBar().addMenu(menu.title), menu)

    def refresh(self) -> None:
        """Enable and check each action as its command says."""
        for command in self._commands:
            self[command.name].setEnabled(bool(command.enabled()))
            if command.checked:
                self[command.name].setChecked(bool(command.checked()))

    def _action(self, command: Command) -> QAction:
        is_checkable = command.checked is not None
        action = QAction(command.text, self._context.window, checkable=is_checkable, autoRepeat=command.repeats)
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        action.setIconVisibleInMenu(False)
        if command.keys:
            key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{action.toolTip()} ({key})")
        if command.toolbar == "text":
            action.setIconText(action.iconText().partition(":")[0])
        if command.needs_canvas_focus:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: self._run(command))
        return action

    def _run(self, command: Command) -> None:
        with self._context.tasks.reporting():
            command.run()
        self.refresh()

    def _fill(self, target: QMenu, menu: Menu) -> None:
        self.menus[menu.title] = target
        if refill := menu.refill:
            target.aboutToShow.connect(lambda: _refill(target, refill))
        for entry in menu.entries:
            if entry is None:
                target.addSeparator()
            elif isinstance(entry, Menu):
                self._fill(target.addMenu(entry.title), entry)
            else:
                target.addAction(self[entry.name])


def _refill(menu: QMenu, refill: Callable[[QMenu], None]) -> None:
    menu.clear()
    refill(menu)
