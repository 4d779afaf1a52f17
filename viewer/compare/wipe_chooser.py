"""The two boxes that choose what is left and right of the wipe."""

from PySide6.QtWidgets import QHBoxLayout, QWidget

from viewer.state import RAW, REFERENCE, Layer, State
from viewer.widgets import chooser, plain_label


class WipeChooser(QWidget):
    """The right side is the main view's method."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._left, self._right = (
            chooser("Left of the wipe"),
            chooser("Right of the wipe"),
        )
        self._layers: list[Layer] = []
        self._left.activated.connect(lambda index: state.choose(wipe_left=self._layers[index]))
        self._right.activated.connect(lambda index: state.choose(method=state.choices.columns[index]))
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 0, 6, 0)
        for widget in (self._left, plain_label("against"), self._right):
            row.addWidget(widget)
        row.addStretch()
        state.changed.connect(self._refresh)

    def _refresh(self) -> None:
        choices = self._state.choices
        methods = [Layer(method) for method in choices.columns]
        if (layers := [*methods, RAW, *([REFERENCE] if self._state.reference else [])]) != self._layers:
            self._layers = layers
            for box, items in ((self._left, layers), (self._right, methods)):
                box.clear()
                box.addItems([layer.title for layer in items])
        self._left.setCurrentIndex(layers.index(self._state.wipe_left))
        self._right.setCurrentIndex(choices.columns.index(choices.method))
