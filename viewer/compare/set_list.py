"""The list of the set's images, with each method's score. Choosing a row opens its image."""

from collections.abc import Mapping

from PySide6.QtCore import QModelIndex, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QHBoxLayout, QTableView, QVBoxLayout, QWidget

from engine.errors import printable
from engine.wording import counted
from viewer.compare.ranking import BY_NAME, Ranking
from viewer.compare.set_scores import SetScores
from viewer.compare.set_table import SetTable
from viewer.state.image_set import Entry
from viewer.state.state import State
from viewer.ui.widgets import ShrinkingLabel, combo_box, flat_button, menu_button, named, plain_label

_REFRESH_MS = 200
"""Scores that arrive within this time are shown together."""
_WIDEST_COLUMN = 150


class SetList(QWidget):
    entry_chosen = Signal(Entry)

    def __init__(self, state: State, scores: SetScores, ranking: Ranking, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._state, self._scores, self._ranking = state, scores, ranking
        self.model = SetTable(state, scores, ranking, self)
        self.table = self._make_table()
        self.summary, self.problems = ShrinkingLabel("Test set", dim=True), ShrinkingLabel("Missing scores")
        self._leader, self._rival, self._metric = combo_box("Leader"), combo_box("Rival"), combo_box("Metric")
        self._metric.addItems(["PSNR", "SSIM"])
        self._titles: list[str] = []
        self._sized_for: object = None
        """The columns' widths fit these titles and this set."""
        self._current: Entry | None = None
        """This entry's row is marked: the last one that was chosen, or else the one on show."""
        self._is_marking = False
        for box in (self._leader, self._rival):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(9)
            box.activated.connect(self._choose_lead)
        self._metric.activated.connect(self._choose_metric)
        close = flat_button("×", "Close the list")
        close.clicked.connect(actions["set-list"].trigger)
        tables = [action for name, action in actions.items() if name.startswith("table-")]

        controls, column = QHBoxLayout(), QVBoxLayout(self)
        for widget in (self._metric, plain_label("lead of"), self._leader, plain_label("over"), self._rival):
            controls.addWidget(widget)
        controls.addStretch()
        controls.addWidget(menu_button("Table", tables))
        controls.addWidget(close)
        column.setContentsMargins(6, 2, 4, 0)
        column.setSpacing(3)
        column.addLayout(controls)
        column.addWidget(self.table, 1)
        column.addWidget(self.summary)
        column.addWidget(self.problems)
        self.setAccessibleName("Test set")

        self._soon = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._soon.timeout.connect(self._refresh)
        scores.changed.connect(lambda: self._soon.isActive() or self._soon.start())
        for signal in (
            state.image_set_changed,
            state.columns_changed,
            state.labels_changed,
            state.protocol_changed,
            ranking.changed,
        ):
            signal.connect(self._refresh)
        state.image_replaced.connect(self._follow_image)

    def sizeHint(self) -> QSize:
        return QSize(600, 270)

    def showEvent(self, event: QShowEvent) -> None:
        QTimer.singleShot(0, self, self._follow_image)  # The table has its size only then.

    def _make_table(self) -> QTableView:
        table = named(QTableView(showGrid=False, wordWrap=False), "Scores of the set")
        table.setModel(self.model)
        table.setTabKeyNavigation(False)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.setAutoScroll(False)  # Otherwise it would scroll whenever a new score moved the marked row.
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header.sectionClicked.connect(lambda section: self._ranking.sort_by(self.model.keys[section]))
        table.selectionModel().currentRowChanged.connect(self._choose_row)
        return table

    def _choose_row(self, index: QModelIndex) -> None:
        if not self._is_marking and index.isValid() and (entry := self.model.entries[index.row()]):
            self._current = entry
            self.table.scrollTo(index)
            self.entry_chosen.emit(entry)

    def _choose_lead(self) -> None:
        listed = self._ranking.methods
        self._ranking.sort_by_lead(listed[self._leader.currentIndex()], listed[self._rival.currentIndex()])
        self.table.scrollToTop()

    def _choose_metric(self, index: int) -> None:
        self._ranking.by_ssim = bool(index)

    def _follow_image(self) -> None:
        self._current = self._state.entry
        self._mark_current()
        if (index := self.table.currentIndex()).isValid():
            self.table.scrollTo(index)

    def _mark_current(self) -> None:
        self._is_marking = True
        if self._current and self._current in self.model.entries:
            self.table.setCurrentIndex(self.model.index(self.model.entries.index(self._current), 0))
        else:
            self.table.selectionModel().clear()
        self._is_marking = False

    def _refresh(self) -> None:
        ranking, header, old_keys = self._ranking, self.table.horizontalHeader(), self.model.keys
        self._soon.stop()
        self.model.refresh()
        listed, keys = ranking.methods, self.model.keys
        if (titles := list(map(self._state.title_of, listed))) != self._titles or keys != old_keys:
            self._titles = titles
            for box in (self._leader, self._rival):
                box.clear()
                box.addItems(titles)
        if self.model.rowCount() > 1 and self._sized_for != (sized_for := (titles, self._state.image_set)):
            self._sized_for = sized_for
            self._size_columns()
        for box, method in zip((self._leader, self._rival), ranking.lead, strict=True):
            box.setCurrentIndex(listed.index(method))
        self._metric.setCurrentIndex(ranking.by_ssim)
        order = Qt.SortOrder.DescendingOrder if ranking.descending else Qt.SortOrder.AscendingOrder
        with QSignalBlocker(header):
            header.setSortIndicator(keys.index(ranking.sort_key if ranking.sort_key in keys else BY_NAME), order)
        self._mark_current()
        self._summarise()

    def _size_columns(self) -> None:
        width_of = self.fontMetrics().horizontalAdvance
        names = max(width_of(entry.name) for entry in self._state.set_order)
        widths = [max(names, width_of("Image")), width_of("+0.0000")]
        widths += [max(width_of(title), width_of("0.0000")) for title in self._titles]
        for section, width in enumerate(widths):
            self.table.setColumnWidth(section, min(width, _WIDEST_COLUMN) + 26)  # The header's arrow needs room.

    def _summarise(self) -> None:
        if (image_set := self._state.image_set) is None:
            return
        inputs = f"at x{image_set.scale:g}" if image_set.inputs else f"reduced by {image_set.scale:g}"
        inputs += f", JPEG {image_set.jpeg_quality}" if image_set.jpeg_quality else ""
        parts = [f"{printable(image_set.name)}: {counted(len(image_set.reference_paths), 'image')} {inputs}"]
        parts.append(f"protocol {self._state.protocol.name}")
        if missing := self._scores.missing_count:
            parts.append(f"{counted(missing, 'score')} to come")
        self.summary.setText(" · ".join(parts))
        listed = self._ranking.methods
        found = (outcome.problem for (_, method), outcome in self._scores.outcomes.items() if method in listed)
        problems = list(dict.fromkeys(filter(None, found)))
        self.problems.setVisible(bool(problems))
        self.problems.setText(f"{counted(len(problems), 'problem')}: {'; '.join(problems[:5])}" if problems else "")
