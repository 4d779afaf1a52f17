"""Remembers the window's layout and the user's choices from one run to the next."""

from PySide6.QtCore import QByteArray

from engine.evaluation.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from viewer.context import Context
from viewer.ui.theme import Theme
from viewer.ui.widgets import comfortable_size


def restore_layout(context: Context) -> None:
    settings, state, window = context.settings, context.state, context.window
    if not window.restoreGeometry(settings.blob("geometry")):
        window.resize(comfortable_size(window, 1360, 860))
    window.restoreState(settings.blob("layout"))
    with state.batch():
        state.panel_open = settings.flag("panel", False)
        state.protocol = PROTOCOLS.get(settings.text("protocol", ""), DEFAULT_PROTOCOL)
        state.pixel_grid = settings.flag("pixel_grid", False)
        state.overview = settings.flag("overview", True)


def remember_layout(context: Context, theme: Theme, geometry: QByteArray) -> None:
    state = context.state
    context.settings.put(
        geometry=geometry,
        layout=context.window.saveState(),
        panel=state.panel_open,
        theme=theme.name,
        protocol=state.protocol.name,
        pixel_grid=state.pixel_grid,
        overview=state.overview,
    )
