"""One method in the side panel."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPalette, QPen
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine import methods
from engine.geometry import Rect
from engine.viewport import Viewport
from viewer.canvas.painting import device_size, in_device_pixels, paint_backdrop, paint_rendition
from viewer.canvas.renderer import Renderer
from viewer.engine_link import EngineLink, Priority
from viewer.state.rendition import Rendition
from viewer.state.state import State
from viewer.ui.widgets import ShrinkingLabel, flat_button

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
                painter.setPen(self.palette().mid().color())
                painter.drawRect(0, 0, view.width - 1, view.height - 1)


class Cell(QWidget):
    """One method's picture, time and scores. A click, or Enter, makes its method the main view's."""

    def __init__(self, state: State, engine: EngineLink, method: str) -> None:
        super().__init__()
        self.method, self._state = method, state
        self.renderer = Renderer(state, engine, Rendition(method), Priority.PANEL.for_method(method), self)
        self.sample = Sample(state, self.renderer)
        self.title = ShrinkingLabel("Method")
        self.timing = ShrinkingLabel("Render time", "x4, resampled to x12.3 · 12.3 ms cached", dim=True)
        self.weights = ShrinkingLabel("Weights", dim=True)
        self.shown_score, self.whole_score = (
            ShrinkingLabel("Score of the part shown"),
            ShrinkingLabel("Score of the image"),
        )
        self.timing.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.title.set_strong(True)
        small = self.weights.font()
        small.setPointSizeF(small.pointSizeF() * 0.85)
        self.weights.setFont(small)

        header, column = QHBoxLayout(), QVBoxLayout(self)
        header.addWidget(self.title, 1)
        header.addWidget(self.timing)
        if method not in methods.COMPARED:
            remove = flat_button("×", "Remove this method")
            remove.setFixedHeight(self.title.sizeHint().height())
            remove.clicked.connect(lambda: state.remove_column(method))
            header.addWidget(remove)
        column.setContentsMargins(8, 5, 8, 5)
        column.setSpacing(2)
        column.addLayout(header)
        column.addWidget(self.weights)
        column.addWidget(self.sample, 1)
        column.addWidget(self.shown_score)
        column.addWidget(self.whole_score)
        self.setAccessibleName(f"Show {methods.title_of(method)} in the main view")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.renderer.changed.connect(self._label)
        self._label()

    def view(self) -> Viewport:
        return spot(self._state.navigator.goal, *device_size(self.sample))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._state.method = self.method

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._state.method = self.method
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        chosen = self._state.method == self.method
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
        last = self.renderer.pictures[-1] if self.renderer.pictures else None
        self.title.setText(methods.title_of(last.method.name if last else self.method))
        if last:
            cached = " cached" if last.method.weight_count and not last.cost.encoded else ""
            time = f"{1000 * last.cost.seconds:,.1f} ms{cached}" if last.final else "rendering…"
            self.timing.setText(" · ".join(filter(None, [last.method.resampling(last.view.scale), time])))
            self.weights.setText(last.method.provenance)
        else:
            self.timing.setText("rendering…")
