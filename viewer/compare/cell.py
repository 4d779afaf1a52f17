"""One method in the side panel."""

import re
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPalette, QPen, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.errors import printable
from engine.geometry import Rect
from engine.methods import BUILT_IN
from engine.viewport import Viewport
from viewer.canvas.annotations import paint_problem
from viewer.canvas.painting import device_size, in_device_pixels, paint_backdrop, paint_rendition
from viewer.canvas.renderer import Renderer
from viewer.engine_link import EngineLink, Priority
from viewer.state.rendition import REFERENCE, Rendition
from viewer.state.state import State
from viewer.ui.widgets import ShrinkingLabel, flat_button, plain_tip

_LEAST_SCALE = 1.25
_STAND_IN_SCALE = 2.0
"""Below the least scale no network is at full strength, so there the panel shows this one."""


def spot(main: Viewport, width: int, height: int) -> Viewport:
    """Return the view that a cell shows: the middle of the main view, on the same pixel grid."""
    middle = main.cropped(Rect.of_size(width, height, (main.width - width) // 2, (main.height - height) // 2))
    if main.scale >= _LEAST_SCALE:
        return middle
    x, y = main.to_source(main.centre)
    return middle.placing((round(x), round(y)), (width // 2, height // 2), _STAND_IN_SCALE)


def _without_folders(problem: str) -> str:
    """Shorten each whole path in a message to its last part, since a cell is small. Its tooltip has the rest."""
    return re.sub(r"(?<!\S)(?:[A-Za-z]:)?[\\/](?:[^\s\\/]+[\\/])+", "", problem)


class Sample(QWidget):
    resized = Signal()

    def __init__(self, state: State, renderer: Renderer) -> None:
        super().__init__()
        self._state, self._renderer = state, renderer
        self.setMinimumSize(120, 64)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        renderer.changed.connect(self.update)
        state.navigator.moved.connect(self.update)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self.resized.emit()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if source := self._state.source:
            view = spot(self._state.navigator.view, *device_size(self))
            with QPainter(self) as painter, in_device_pixels(painter):
                paint_backdrop(painter, source, view, self.palette().dark().color())
                paint_rendition(painter, self._renderer, view, view.frame_rect)
                if problem := self._renderer.problem:
                    paint_problem(painter, _without_folders(problem), view.frame_rect, self)
                painter.setPen(self.palette().mid().color())
                painter.drawRect(0, 0, view.width - 1, view.height - 1)


class Cell(QWidget):
    """One method's picture, time and scores, or the reference's picture.

    A click, or Enter, makes the method the main view's. The reference is shown there while the button is down.
    """

    label_requested = Signal(str)

    def __init__(self, state: State, engine: EngineLink, rendition: Rendition) -> None:
        super().__init__()
        self.method, self._state, self._is_reference = rendition.method, state, rendition == REFERENCE
        priority = Priority.PANEL if state.is_ready_made(self.method) else Priority.PANEL.for_method(self.method)
        self.renderer = Renderer(state, engine, rendition, priority, self)
        self.sample = Sample(state, self.renderer)
        self.title = ShrinkingLabel("Method")
        self.timing = ShrinkingLabel("Render time", "x4, resampled to x12.3 · 12.3 ms cached", dim=True)
        self.weights = ShrinkingLabel("Weights", dim=True)
        self.shown_score = ShrinkingLabel("Score of the part shown", dim=self._is_reference)
        self.whole_score = ShrinkingLabel("Score of the image", dim=self._is_reference)
        self.timing.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.title.set_strong(True)
        small = self.weights.font()
        small.setPointSizeF(small.pointSizeF() * 0.85)
        self.weights.setFont(small)

        header, column = QHBoxLayout(), QVBoxLayout(self)
        header.addWidget(self.title, 1)
        header.addWidget(self.timing)
        if self.method != "bicubic":  # Every gain is measured over it.
            remove = flat_button("×", "Remove this method")
            remove.setFixedHeight(self.title.sizeHint().height())
            remove.clicked.connect(lambda: state.remove_column(self.method))
            header.addWidget(remove)
        column.setContentsMargins(8, 5, 8, 5)
        column.setSpacing(2)
        column.addLayout(header)
        column.addWidget(self.weights)
        column.addWidget(self.sample, 1)
        column.addWidget(self.shown_score)
        column.addWidget(self.whole_score)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus if self._is_reference else Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.renderer.changed.connect(self._label)
        state.labels_changed.connect(self._label)
        self._label()

    @property
    def is_narrow(self) -> bool:
        """Whether the cell has room only for the short form of its texts."""
        return self.width() < self.fontMetrics().horizontalAdvance("Shown: 00.00 dB (+00.00) · SSIM 0.0000 · best") + 50

    def view(self) -> Viewport:
        return spot(self._state.navigator.goal, *device_size(self.sample))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._label()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._is_reference:
            self._state.method = self.method
        elif event.button() == Qt.MouseButton.LeftButton:
            self._state.held = REFERENCE

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._is_reference:
            self._state.held = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.title.geometry().contains(event.position().toPoint()) and not self._is_reference:
            self.label_requested.emit(self.method)
        else:
            self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._state.method = self.method
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        chosen = self._state.method == self.method and not self._is_reference
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            colour = self.palette().color(
                QPalette.ColorRole.Highlight if chosen or self.hasFocus() else QPalette.ColorRole.Mid
            )
            painter.setPen(
                QPen(colour, 2 if chosen else 1, Qt.PenStyle.DashLine if self.hasFocus() else Qt.PenStyle.SolidLine)
            )
            painter.setBrush(self.palette().base())
            painter.drawRoundedRect(self.rect().toRectF().adjusted(1, 1, -1, -1), 6, 6)

    def _label(self) -> None:
        """Name the method and its time. While the next picture is on its way, the last one's time stays."""
        state, last = self._state, self.renderer.pictures[-1] if self.renderer.pictures else None
        is_aliased = self.method in BUILT_IN and self.method not in state.labels and not self._is_reference
        self.title.setText(state.title_of(last.method.name if last and is_aliased else self.renderer.rendition))
        self.setAccessibleName(f"Show {state.title_of(self.renderer.rendition)} in the main view")
        self.sample.setToolTip(plain_tip(self.renderer.problem))
        is_rendered = not (self._is_reference or state.is_ready_made(self.method))
        self.timing.setVisible(is_rendered and not self.is_narrow)
        if self._is_reference:
            self.weights.setText(printable(Path(state.reference.name).name) if state.reference else "")
        elif self.method in state.folders:
            result = state.result_of(self.method)
            path = result.match.path if result else None
            self.weights.setText(printable(path.name) if path else "No file" if result else "reading…")
        elif last:
            cached = " cached" if last.method.weight_count and not last.cost.encoded else ""
            time = f"{1000 * last.cost.seconds:,.1f} ms{cached}" if last.final else "rendering…"
            self.timing.setText(" · ".join(filter(None, [last.method.resampling(last.view.scale), time])))
            timing = [self.timing.text()] if is_rendered and self.is_narrow else []
            self.weights.setText(" · ".join([*timing, last.method.provenance]))
        else:
            self.timing.setText("rendering…")
            self.weights.setText("rendering…" if self.is_narrow else "")
