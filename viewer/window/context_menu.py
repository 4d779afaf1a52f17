"""Builds the menu that a right click opens."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QMenu, QWidget

from viewer.context import Context
from viewer.tools.toolbox import Toolbox
from viewer.window.actions import Actions

_ON_THE_IMAGE = ["copy", "save", "paste", "freeze"]
_ON_THE_PANEL = ["reference", "references", "reduce", "reference-clear", "add-method", "add-folder", "label", "panel"]
_WITHOUT_AN_IMAGE = ["open", "paste", "capture"]


def show_context_menu(context: Context, tools: Toolbox, actions: Actions, panel: QWidget, screen_point: QPoint) -> None:
    """Offer what applies at that spot. A window whose menu bar is hidden offers the whole of that too."""
    canvas, window = context.canvas, context.window
    if _is_on(canvas, screen_point):
        canvas.point_at(point := canvas.to_device(QPointF(canvas.mapFromGlobal(screen_point))))
        groups = [*(tool.context_menu(point) for tool in tools), _ON_THE_IMAGE]
    elif _is_on(panel, screen_point):
        groups = [_ON_THE_PANEL]
    elif context.state.source is None:
        groups = [_WITHOUT_AN_IMAGE]
    else:
        return
    menu = QMenu(window)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for names in groups:
        offered = (actions[name] for name in names)
        menu.addActions([action for action in offered if action.isEnabled() and action not in menu.actions()])
        menu.addSeparator()
    if not window.menuBar().isVisible():
        menu.addActions(window.menuBar().actions())
        menu.addSeparator()
        menu.addAction(actions["compact"])
    menu.popup(screen_point)


def _is_on(widget: QWidget, screen_point: QPoint) -> bool:
    return widget.isVisible() and widget.rect().contains(widget.mapFromGlobal(screen_point))
