"""Lays the set's scores out as a table: the means, and then a row for each image in the chosen order."""

import math
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication

from engine.errors import printable
from engine.evaluation.report import Row, number, with_means
from engine.evaluation.tables import SCORE_FORMS
from viewer.compare.ranking import BY_LEAD, BY_NAME, Ranking
from viewer.compare.set_scores import SetScores
from viewer.files.opening import natural_order
from viewer.state.image_set import Entry
from viewer.state.state import State
from viewer.ui.widgets import plain_tip

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_NO_PARENT = QModelIndex()
_NO_MEAN = "A mean is given only when every image has its score."


class _Cell(NamedTuple):
    text: str
    tip: str = ""
    strong: bool = False
    dim: bool = False


def _alignment(column: int) -> Qt.AlignmentFlag:
    return (Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft) | Qt.AlignmentFlag.AlignVCenter


class SetTable(QAbstractTableModel):
    def __init__(self, state: State, scores: SetScores, ranking: Ranking, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._scores, self._ranking = state, scores, ranking
        self.keys: list[str] = []
        """Each column has here the key by which it is sorted."""
        self.entries: list[Entry | None] = []
        """Each row has here its entry, which is None for the means."""
        self._means: dict[str, Row] = {}
        self._lines: dict[int, list[_Cell]] = {}
        """The texts of a row are made when it is first seen."""

    def refresh(self) -> None:
        """Take in the latest scores and sort the set, which also gives Page Down its order."""
        state, listed = self._state, self._ranking.methods
        complete = {method: rows for method in listed if (rows := self._scores.all_rows_of(method))}
        self._means = {method: with_means(rows)[-1] for method, rows in complete.items()}
        keys, order = [BY_NAME, BY_LEAD, *listed], self._sorted_entries()
        is_reshaped = keys != self.keys or len(order) + 1 != len(self.entries)
        if is_reshaped:
            self.beginResetModel()
        self.keys, self.entries, self._lines = keys, [None, *order], {}
        if is_reshaped:
            self.endResetModel()
        else:
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(keys) - 1)
            self.dataChanged.emit(self.index(0, 0), self.index(len(order), len(keys) - 1))
        state.set_order = order

    def rowCount(self, parent: _Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.entries)

    def columnCount(self, parent: _Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.keys)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.TextAlignmentRole:
            return _alignment(section)
        if orientation != Qt.Orientation.Horizontal or role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        title = {BY_NAME: "Image", BY_LEAD: "Lead"}.get(key := self.keys[section]) or self._state.title_of(key)
        return title if role == _Role.DisplayRole else plain_tip(f"{title}: click to sort")

    def flags(self, index: _Index) -> Qt.ItemFlag:
        return super().flags(index) if index.row() else Qt.ItemFlag.ItemIsEnabled

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        if (row := index.row()) not in self._lines:
            self._lines[row] = self._line(self.entries[row])
        cell = self._lines[row][index.column()]
        if role == _Role.DisplayRole:
            return cell.text
        if role == _Role.ToolTipRole:
            return plain_tip(cell.tip)
        if role == _Role.TextAlignmentRole:
            return _alignment(index.column())
        if role == _Role.ForegroundRole and cell.dim:
            return QApplication.palette().placeholderText()
        if role == _Role.BackgroundRole and not row:
            return QApplication.palette().alternateBase()
        if role == _Role.FontRole and cell.strong:
            (font := QFont()).setBold(True)
            return font
        return None

    def _row(self, entry: Entry | None, method: str) -> Row | None:
        return self._scores.row_of(entry, method) if entry else self._means.get(method)

    def _value(self, entry: Entry | None, key: str) -> float:
        """Return the number in a column, or NaN if there is none."""
        if key == BY_LEAD:
            leader, rival = (self._value(entry, method) for method in self._ranking.lead)
            return 0.0 if leader == rival else leader - rival  # Two perfect results are both infinite.
        row = self._row(entry, key)
        return math.nan if row is None else row.ssim if self._ranking.by_ssim else row.psnr

    def _sorted_entries(self) -> tuple[Entry, ...]:
        """Images that have no number yet come last, whichever way the rest is sorted."""
        ranking, entries = self._ranking, self._state.image_set.entries if self._state.image_set else ()
        by_name = sorted(entries, key=lambda entry: natural_order(entry.name))
        if ranking.sort_key not in (BY_LEAD, *ranking.methods):
            return tuple(by_name[::-1] if ranking.descending and ranking.sort_key == BY_NAME else by_name)

        def rank(entry: Entry) -> tuple[bool, float]:
            value = self._value(entry, ranking.sort_key)
            return (True, 0) if math.isnan(value) else (False, -value if ranking.descending else value)

        return tuple(sorted(by_name, key=rank))

    def _line(self, entry: Entry | None) -> list[_Cell]:
        listed, form = self.keys[2:], SCORE_FORMS[self._ranking.by_ssim]
        outcomes = [self._scores.outcomes.get((entry, method)) if entry else None for method in listed]
        values = [self._value(entry, method) for method in listed]
        is_decided = all(outcomes) if entry else not any(map(math.isnan, values))
        best = max((value for value in values if not math.isnan(value)), default=None) if is_decided else None
        name = printable(entry.name) if entry else "Mean"
        lead = self._value(entry, BY_LEAD)
        cells = [_Cell(name, name, strong=not entry), _Cell("" if math.isnan(lead) else number(lead, f"+{form}"))]
        for method, outcome, value in zip(listed, outcomes, values, strict=True):
            if row := self._row(entry, method):
                scores = f"{number(row.psnr, '.2f')} dB, SSIM {number(row.ssim, '.4f')}"
                tip = "; ".join(filter(None, [scores, row.resampled]))
                cells.append(_Cell("† " * bool(row.resampled) + number(value, form), tip, strong=value == best))
            elif outcome:
                cells.append(_Cell("no score", outcome.problem, dim=True))
            else:
                cells.append(_Cell("…", dim=True) if entry else _Cell("–", _NO_MEAN, dim=True))
        return cells
