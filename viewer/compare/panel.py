"""The side panel. While it is hidden it asks the engine for nothing."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import reduce
from operator import and_
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.errors import printable
from engine.evaluation.protocols import PROTOCOLS
from engine.evaluation.report import number
from engine.methods import BUILT_IN, COMPARED
from viewer.compare.cell import Cell
from viewer.compare.grid import Grid
from viewer.compare.scores import MethodScores, Scores
from viewer.engine_link import EngineLink
from viewer.state.rendition import REFERENCE, Rendition
from viewer.state.state import State
from viewer.ui.widgets import combo_box, menu_button, plain_label, plain_tip

if TYPE_CHECKING:
    from engine.evaluation.metrics import Score

_HINT = "Scores need a reference. Drop a larger copy of this image here, or choose Reference, Use this image."
_LIVE_HINT = "Scores need a reference. Freeze with Space, then choose Reference, Use this image."
_PROVENANCE = "The built-in networks were trained by us, not by the authors."
"""A cell says this of its own weights, but a narrow one has no room."""
_REFERENCE_ACTIONS = ("reference", "references", "reduce", "reduce-folder", "reference-scale", "reference-clear")


class Panel(QWidget):
    failed = Signal(Exception)
    label_requested = Signal(str)
    width_wanted = Signal(int)
    """There are more cells than before, and the panel would show them as a square if it were this wide."""

    def __init__(self, state: State, engine: EngineLink, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._state, self._engine = state, engine
        self.cells: dict[str, Cell] = {}
        self.reference_cell: Cell | None = None
        self.grid, self._most_cells = Grid(), 0
        self.scores = Scores(state, engine, self)
        self.note = plain_label(name="Reference", wrap=True)
        self._provenance = plain_label(_PROVENANCE, wrap=True, dim=True)
        self._protocol = combo_box("Protocol")
        for index, protocol in enumerate(PROTOCOLS.values()):
            self._protocol.addItem(f"Protocol: {protocol.name}", protocol.name)
            self._protocol.setItemData(index, protocol.description, Qt.ItemDataRole.ToolTipRole)
        self._protocol.activated.connect(self._choose_protocol)
        controls = QHBoxLayout()
        controls.addWidget(menu_button("Reference", [actions[name] for name in _REFERENCE_ACTIONS]))
        controls.addWidget(menu_button("Methods", [actions[name] for name in ("add-method", "add-folder", "label")]))
        controls.addWidget(self._protocol)

        column = QVBoxLayout(self)
        column.setContentsMargins(4, 4, 6, 4)
        column.addLayout(controls)
        column.addWidget(self.note)
        column.addWidget(self.grid, 1)
        column.addWidget(self._provenance)
        self.setAccessibleName("Comparison")

        # One pass for a burst of changes, and only once the cells have their sizes.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._ask)
        state.changed.connect(self._ask_soon)
        state.navigator.goal_changed.connect(self._ask_soon)
        self.scores.changed.connect(self._show_scores)

    def sizeHint(self) -> QSize:
        return QSize(400, 600)

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._soon.stop()
        self.scores.pause()
        for cell in self._all_cells():
            cell.renderer.pause()

    def _choose_protocol(self) -> None:
        self._state.protocol = PROTOCOLS[self._protocol.currentData()]

    def _ask_soon(self) -> None:
        if self.isVisible():
            self._soon.start()
        elif self.cells and not any(cell.renderer.shows(self._state.source) for cell in self._all_cells()):
            self.scores.measure([])  # Let go of an image that is no longer open.
            self._keep_cells(())

    def _ask(self) -> None:
        state, reference = self._state, self._state.reference
        self._keep_cells(state.columns if state.source else ())
        self._protocol.setCurrentIndex(self._protocol.findData(state.protocol.name))
        self._protocol.setToolTip(state.protocol.description)
        self.note.setText(self._note())
        has_shipped = any(method in BUILT_IN and not BUILT_IN[method].plain for method in self.cells)
        self._provenance.setVisible(has_shipped and len(self._all_cells()) > len(COMPARED))
        views = [cell.view() for cell in self._all_cells()]
        for cell, view in zip(self._all_cells(), views, strict=True):
            cell.renderer.show(view)
            cell.update()
        # One rectangle for all, although a cell may be a pixel larger than the next.
        rect = reduce(and_, map(reference.rect_under, views)) if reference and not state.reduction_due else None
        self.scores.measure([(method, rect) for method in self.cells] if rect else [])

    def _note(self) -> str:
        state, reference, entry = self._state, self._state.reference, self._state.entry
        if reference:
            place = f" · image {state.set_order.index(entry) + 1} of {len(state.set_order)}" if entry else ""
            return f"Against {printable(Path(reference.name).name)}, {reference.description}{place}"
        return "The set has no reference that fits this image." if entry else _LIVE_HINT if state.is_live else _HINT

    def _all_cells(self) -> list[Cell]:
        return [*filter(None, [self.reference_cell]), *self.cells.values()]

    def _keep_cells(self, methods: tuple[str, ...]) -> None:
        old = self._all_cells()
        self.cells = {method: self.cells.get(method) or self._new_cell(Rendition(method)) for method in methods}
        has_reference = bool(methods and self._state.reference)
        self.reference_cell = (self.reference_cell or self._new_cell(REFERENCE)) if has_reference else None
        self.grid.arrange(cells := self._all_cells())
        for cell in set(old) - set(cells):
            cell.renderer.pause()
            cell.hide()
            cell.deleteLater()
        if len(cells) > self._most_cells:
            self._most_cells = len(cells)
            self.width_wanted.emit(self.grid.width_for(len(cells)) + self.width() - self.grid.width())

    def _new_cell(self, rendition: Rendition) -> Cell:
        cell = Cell(self._state, self._engine, rendition)
        cell.sample.resized.connect(self._ask_soon)
        cell.renderer.failed.connect(self.failed)
        cell.label_requested.connect(self.label_requested)
        return cell

    def _show_scores(self) -> None:
        by_method = self.scores.by_method
        for part, heading in (("shown", "Shown"), ("whole", "Image")):
            scores = {method: getattr(record, part) for method, record in by_method.items()}
            complete = all(scores[method] or record.failed for method, record in by_method.items())
            best = max((score.psnr for score in scores.values() if score), default=math.nan) if complete else math.nan
            for method, cell in self.cells.items():
                label, score = getattr(cell, f"{part}_score"), scores.get(method)
                label.setVisible(self._state.reference is not None)
                label.set_strong(is_best := bool(score and score.psnr == best))
                if score:
                    baseline = scores.get("bicubic") if method != "bicubic" else None
                    label.setText(_score_text(heading, score, baseline, is_best, cell.is_narrow))
                    label.setToolTip(
                        plain_tip(f"{_score_text(heading, score, baseline, is_best)} {by_method[method].hint}")
                    )
                else:
                    label.setText(f"{heading}: {self._waiting_text(by_method.get(method), part == 'whole')}")
        if self.reference_cell:
            self.reference_cell.shown_score.setText("PSNR, its gain over bicubic,")
            self.reference_cell.whole_score.setText("and SSIM. Bold is the best.")

    def _waiting_text(self, record: MethodScores | None, with_progress: bool) -> str:
        if record and record.failed:
            return "no score" if self._state.problem_of(record.method) else "failed"
        return "measuring…" + (f" {record.progress:.0%}" if record and with_progress else "")


def _score_text(heading: str, score: Score, baseline: Score | None, is_best: bool, short: bool = False) -> str:
    psnr, ssim = number(score.psnr, ".2f"), f"{score.ssim:.4f}" if score.windows else ""
    gain = number(score.gain_over(baseline.psnr), "+.2f") if baseline else ""
    if short:
        return " ".join(filter(None, [heading, psnr, "dB", gain, ssim]))
    return f"{heading}: {psnr} dB" + f" ({gain})" * bool(gain) + f" · SSIM {ssim}" * bool(ssim) + " · best" * is_best
