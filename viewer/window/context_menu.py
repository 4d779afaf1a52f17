"""The menu that a right click opens."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QMenu

from viewer.context import Context
from viewer.tools.toolbox import Toolbox
from viewer.window.actions import Actions


def show_context_menu(context: Context, tools: Toolbox, actions: Actions, screen_point: QPoint) -> None:
    """Offer what the tools have for that spot, and then the whole menu bar, which a compact window hides."""
    menu, canvas = QMenu(context.window), context.canvas
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if canvas.isVisible() and canvas.rect().contains(position := canvas.mapFromGlobal(screen_point)):
        point = canvas.to_device(QPointF(position))
        menu.addActions([actions[name] for tool in tools for name in tool.context_menu(point)])
        menu.addSeparator()
    menu.addActions(context.window.menuBar().actions())
    menu.addSeparator()
    menu.addAction(actions["compact"])
    menu.popup(screen_point)
