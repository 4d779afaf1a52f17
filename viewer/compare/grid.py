"""Lays the panel's cells out in as many columns as give their pictures most room."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QWidget

_GAP = 4
_PICTURE_SHAPE = 2.0
"""A picture is of most use when it is this many times as wide as it is high."""


class Grid(QScrollArea):
    """The grid scrolls only if even its narrowest cells do not all fit."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self._cells: list[QWidget] = []
        self.column_count = 1
        self._layout = QGridLayout(shelf := QWidget())
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(_GAP)
        self.setWidget(shelf)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def width_for(self, count: int) -> int:
        """Return the width at which this many cells make a square."""
        return math.ceil(math.sqrt(count)) * (self._narrowest_cell() + _GAP)

    def arrange(self, cells: Sequence[QWidget]) -> None:
        most = max(1, min(len(cells), (self.width() + _GAP) // (self._narrowest_cell() + _GAP)))
        count = max(range(1, most + 1), key=lambda columns: self._picture_height(len(cells), columns))
        if (list(cells), count) == (self._cells, self.column_count):
            return
        for cell in self._cells:
            self._layout.removeWidget(cell)
        self._cells, self.column_count = list(cells), count
        for index, cell in enumerate(cells):
            self._layout.addWidget(cell, *divmod(index, count))
        for column in range(self._layout.columnCount()):
            self._layout.setColumnStretch(column, int(column < count))
        for row in range(self._layout.rowCount()):
            self._layout.setRowStretch(row, int(row * count < len(cells)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.arrange(self._cells)

    def _narrowest_cell(self) -> int:
        return self.fontMetrics().horizontalAdvance("Shown 00.00 dB +00.00 0.0000") + 28

    def _picture_height(self, count: int, columns: int) -> float:
        """Return the height of the largest well-shaped picture that fits in a cell with four lines of text."""
        height = self.height() / max(1, math.ceil(count / columns)) - 4 * (self.fontMetrics().height() + 6)
        return min(height, self.width() / columns / _PICTURE_SHAPE)
