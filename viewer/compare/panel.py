"""The side panel. While it is hidden it asks the engine for nothing."""

import math
from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QPushButton, QScrollArea, QVBoxLayout, QWidget

from engine.evaluation.protocols import PROTOCOLS
from engine.evaluation.report import number
from viewer.compare.cell import Cell
from viewer.compare.scores import Scores
from viewer.engine_link import EngineLink
from viewer.state.state import State
from viewer.ui.widgets import action_button, combo_box, plain_label

_HINT = "Scores need a reference. Drop a larger copy of this image here, or choose Reference, Use this image."
_LIVE_HINT = "Scores need a reference. Freeze with Space, then choose Reference, Use this image."


class Panel(QWidget):
    failed = Signal(Exception)

    def __init__(self, state: State, engine: EngineLink, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._state, self._engine = state, engine
        self.cells: dict[str, Cell] = {}
        self.scores = Scores(state, engine, self)
        self.note = plain_label(name="Reference", wrap=True)
        self._protocol = combo_box("Protocol")
        for index, protocol in enumerate(PROTOCOLS.values()):
            self._protocol.addItem(f"Protocol: {protocol.name}", protocol.name)
            self._protocol.setItemData(index, protocol.description, Qt.ItemDataRole.ToolTipRole)
        self._protocol.activated.connect(self._choose_protocol)
        references, menu = QPushButton("Reference"), QMenu(self)
        menu.addActions([actions[name] for name in ("reference", "reduce", "reference-scale", "reference-clear")])
        references.setMenu(menu)
        references.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        controls = QHBoxLayout()
        for widget in (references, action_button(actions["add-method"], "Add method…"), self._protocol):
            controls.addWidget(widget)

        shelf, scroller = QWidget(), QScrollArea(widgetResizable=True)
        self._shelf = QVBoxLayout(shelf)
        self._shelf.setContentsMargins(0, 0, 0, 0)
        scroller.setWidget(shelf)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        column = QVBoxLayout(self)
        column.setContentsMargins(4, 4, 6, 4)
        column.addLayout(controls)
        column.addWidget(self.note)
        column.addWidget(scroller, 1)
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
        for cell in self.cells.values():
            cell.renderer.pause()

    def _choose_protocol(self) -> None:
        self._state.protocol = PROTOCOLS[self._protocol.currentData()]

    def _ask_soon(self) -> None:
        if self.isVisible():
            self._soon.start()
        elif self.cells and not any(cell.renderer.shows(self._state.source) for cell in self.cells.values()):
            self.scores.measure([])  # Let go of an image that is no longer open.
            self._keep_cells(())

    def _ask(self) -> None:
        state, reference = self._state, self._state.reference
        self._keep_cells(state.columns if state.source else ())
        self._protocol.setCurrentIndex(self._protocol.findData(state.protocol.name))
        self._protocol.setToolTip(state.protocol.description)
        hint = _LIVE_HINT if state.is_live else _HINT
        self.note.setText(f"Against {reference.name}, {reference.description}" if reference else hint)
        views = [cell.view() for cell in self.cells.values()]
        for cell, view in zip(self.cells.values(), views, strict=True):
            cell.renderer.show(view)
            cell.update()
        # One rectangle for all, although a cell may be a pixel taller than the next.
        rect = reference.rect_under(min(views, key=lambda view: view.height)) if reference and views else None
        self.scores.measure([(method, rect) for method in self.cells] if rect else [])

    def _keep_cells(self, methods: tuple[str, ...]) -> None:
        for method in set(self.cells) - set(methods):
            cell = self.cells.pop(method)
            cell.renderer.pause()
            self._shelf.removeWidget(cell)
            cell.deleteLater()
        for method in methods:
            if method not in self.cells:
                self.cells[method] = cell = Cell(self._state, self._engine, method)
                cell.sample.resized.connect(self._ask_soon)
                cell.renderer.failed.connect(self.failed)
                self._shelf.addWidget(cell, 1)

    def _show_scores(self) -> None:
        by_method = self.scores.by_method
        for part, heading in (("shown", "Shown"), ("whole", "Image")):
            scores = {method: getattr(record, part) for method, record in by_method.items()}
            complete = all(scores[method] or record.failed for method, record in by_method.items())
            best = max((score.psnr for score in scores.values() if score), default=math.nan) if complete else math.nan
            for method, cell in self.cells.items():
                label, score = getattr(cell, f"{part}_score"), scores.get(method)
                label.setVisible(method in by_method)
                label.set_strong(is_best := bool(score and score.psnr == best))
                if score:
                    baseline = scores.get("bicubic") if method != "bicubic" else None
                    gain = f" ({number(score.gain_over(baseline.psnr), '+.2f')})" if baseline else ""
                    numbers = f"{number(score.psnr, '.2f')} dB{gain}" + f" · SSIM {score.ssim:.4f}" * bool(
                        score.windows
                    )
                    label.setText(f"{heading}: {numbers}{' · best' if is_best else ''}")
                elif record := by_method.get(method):
                    progress = f" {record.progress:.0%}" if part == "whole" else ""
                    label.setText(f"{heading}: " + ("failed" if record.failed else f"measuring…{progress}"))
