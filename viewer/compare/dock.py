"""The places of the side panel and of the set's list in the window."""

from PySide6.QtWidgets import QDockWidget, QWidget

from viewer.state.field import Field
from viewer.state.state import State


class Dock(QDockWidget):
    """A dock shows while a field of the state says so, there is an image, and the window has its controls."""

    def __init__(self, state: State, is_open: Field[bool], widget: QWidget, name: str) -> None:
        super().__init__(widget.accessibleName())
        self._state, self._is_open = state, is_open.__get__
        self.setObjectName(name)  # The remembered layout knows it by this name.
        self.setWidget(widget)
        self.setTitleBarWidget(QWidget())
        for signal in (state.panel_open_changed, state.list_open_changed, state.image_replaced, state.compact_changed):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        state = self._state
        self.setVisible(self._is_open(state) and state.source is not None and not state.compact)
