"""The side panel's place in the window."""

from PySide6.QtWidgets import QDockWidget, QWidget

from viewer.state.state import State


class PanelDock(QDockWidget):
    """The dock shows the panel while that is open, there is an image, and the window has its controls."""

    def __init__(self, state: State, panel: QWidget) -> None:
        super().__init__("Comparison")
        self._state = state
        self.setObjectName("panel")  # The remembered layout knows it by this name.
        self.setWidget(panel)
        self.setTitleBarWidget(QWidget())
        for signal in (state.panel_open_changed, state.image_replaced, state.compact_changed):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        self.setVisible(self._state.panel_open and self._state.source is not None and not self._state.compact)
