"""The toolbar has the commands that ask to be on it, grouped by menu, and then the tools' controls."""

from itertools import groupby

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QToolBar, QToolButton

from viewer.state.state import State
from viewer.tools.toolbox import Toolbox
from viewer.ui.theme import icon
from viewer.window.actions import Actions


class Toolbar(QToolBar):
    def __init__(self, state: State, actions: Actions, tools: Toolbox) -> None:
        super().__init__("Toolbar", movable=False, iconSize=QSize(20, 20))
        self._actions = actions
        self.setObjectName("toolbar")  # The remembered layout knows it by this name.
        self.toggleViewAction().setVisible(False)
        for menu in actions.table:
            for _, group in groupby((each for each in menu.commands() if each.toolbar), lambda each: each.toolbar):
                if self.actions():
                    self.addSeparator()
                self.addActions([actions[command.name] for command in group])
        self._options = {tool: self.addWidget(options) for tool in tools if (options := tool.make_options())}
        tools.changed.connect(self._show_options)
        state.versions_changed.connect(self._show_options)
        self._show_options()
        self.paint_icons()

    def paint_icons(self) -> None:
        """Draw the icons in the theme's present colours."""
        for menu in self._actions.table:
            for command in menu.commands():
                if command.toolbar == "icon":
                    self._actions[command.name].setIcon(icon(command.name))
        if overflow := self.findChild(QToolButton, "qt_toolbar_ext_button"):  # Qt's own icon is always black.
            overflow.setIcon(icon("more"))

    def _show_options(self) -> None:
        for tool, options in self._options.items():
            options.setVisible(tool.shows_options())
