"""The status bar shows the zoom, the position, the colour, what the tools measure, and whether the picture is final."""

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from viewer.canvas.canvas import Canvas
from viewer.state.rendition import Kind
from viewer.state.state import State
from viewer.tools.colour import Colour, ColourTool
from viewer.tools.toolbox import Toolbox
from viewer.ui.widgets import ShrinkingLabel, flat_button, named, plain_tip

_GAP = 12


def zoom_text(scale: float) -> str:
    return f"x{scale:.3g}" if scale > 1 else f"{100 * scale:.3g}%"


class _Field(ShrinkingLabel):
    """A field is as wide as its text, and no narrower than its usual text, so that its neighbours stay still."""

    def sizeHint(self) -> QSize:
        usual = super().sizeHint()
        return QSize(max(usual.width(), self.fontMetrics().horizontalAdvance(self.text()) + 2), usual.height())


class _ColourField(_Field):
    """This field shows a colour's hex value, with a swatch to its left."""

    def __init__(self) -> None:
        super().__init__("Colour", "#DDDDDD")
        self.colour: Colour | None = None
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.setContentsMargins(self.fontMetrics().height() + 4, 0, 0, 0)

    def show_colour(self, colour: Colour | None) -> None:
        self.colour = colour
        self.setText(colour.hex if colour else "")
        self.setToolTip(colour.rgb if colour else "")

    def sizeHint(self) -> QSize:
        return super().sizeHint().grownBy(self.contentsMargins())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.colour:
            side = self.fontMetrics().height() - 3
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(self.palette().placeholderText().color())
                for colour in (QColor(Qt.GlobalColor.white), QColor(*self.colour)):
                    painter.setBrush(colour)
                    painter.drawRoundedRect(QRectF(0.5, (self.height() - side) // 2 + 0.5, side, side), 3, 3)


class StatusBar(QStatusBar):
    """No text here is ever cut short. Where there is too little room, whole fields give way, the steadiest first."""

    cancel_clicked = Signal()

    def __init__(self, state: State, canvas: Canvas, tools: Toolbox) -> None:
        super().__init__()
        self._state, self._canvas, self._tools = state, canvas, tools
        self.setSizeGripEnabled(False)
        self.zoom = _Field("Zoom", "88.8%")
        self.position = _Field("Position", "0000, 0000")
        self.colour = _ColourField()
        self.detail = _Field("Details")
        self.image_size = _Field("Image size", dim=True)
        self.method = _Field("Method")
        self.device = _Field("Device", dim=True)
        self.readiness = _Field("Picture", "Sharpening…")
        self.readiness.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._progress = named(QProgressBar(format="Export %p%"), "Export progress")
        self._progress.setFixedWidth(150)
        self._cancel = flat_button("Cancel", "Cancel the export")
        self._cancel.clicked.connect(self.cancel_clicked)
        self._left: list[QWidget] = [self.zoom, self.position, self.colour, self.detail, self._progress, self._cancel]
        self._right: list[QWidget] = [self.readiness, self.device, self.method, self.image_size]
        for widget in self._left + self._right:
            widget.setParent(self)
        self.setFixedHeight(self.zoom.sizeHint().height() + 6)
        self._live, self._details, self._is_exporting = "", list[str](), False
        canvas.changed.connect(self._refresh)
        canvas.pointer_moved.connect(self._refresh)

    def show_progress(self, share: float | None) -> None:
        self._is_exporting = share is not None
        self._progress.setValue(round(100 * (share or 0)))
        self._arrange()

    def show_live(self, text: str) -> None:
        self._live = text
        self._refresh()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._arrange()
        return super().event(event)

    def _refresh(self) -> None:
        state, canvas, scale = self._state, self._canvas, self._state.navigator.goal.scale
        if state.source is None or not canvas.shown:
            return
        pixel, image = canvas.pixel_under_pointer(), state.source.rect
        self.zoom.setText(zoom_text(scale))
        self.position.setText(f"{pixel[0]}, {pixel[1]}" if pixel else "")
        self.colour.show_colour(self._tools[ColourTool].colour_under_pointer())
        self._details = list(filter(None, [*(tool.status_text() for tool in self._tools), self._live]))
        self.image_size.setText(f"{image.width} × {image.height}")
        self.readiness.setText("Final" if canvas.is_final else "Sharpening…" if canvas.is_busy else "Preview")

        renderer = canvas.shown[-1]
        last = renderer.pictures[-1] if renderer.pictures else None
        if scale <= 1 and state.only_enlarges(renderer.rendition):
            self.method.setText("Source pixels" if scale == 1 else "Area average")
        else:
            resampling = last.method.resampling(scale) if last and renderer.rendition.kind is Kind.RESULT else ""
            self.method.setText(": ".join(filter(None, [state.title_of(renderer.rendition), resampling])))
        if last and last.final and last.method.weight_count:
            self.method.setToolTip(plain_tip(last.method.provenance))
            self.device.setText(last.device.upper())
        self._arrange()

    def _arrange(self) -> None:
        """Give room to the fields in the order of their worth. They are placed by hand, as this runs at every move."""
        widths: dict[QWidget, int] = {}

        def admit(widget: QWidget) -> bool:
            width = min(max(widget.sizeHint().width(), widget.minimumWidth()), widget.maximumWidth())
            if fits := sum(widths.values()) + width + _GAP * (len(widths) + 2) <= self.width():
                widths[widget] = width
            return fits

        exporting = [self._progress, self._cancel] if self._is_exporting else []
        for widget in (*exporting, self.zoom, self.readiness):
            admit(widget)
        for count in range(len(self._details), -1, -1):
            self.detail.setText("  ·  ".join(self._details[:count]))
            if not count or admit(self.detail):
                break
        for field in (self.colour, self.position, self.method, self.image_size, self.device):
            if field.text() or field in self._left:
                admit(field)

        left, right = _GAP, self.width() - _GAP
        for widget in self._left + self._right:
            widget.setVisible(widget in widths)
            if width := widths.get(widget):
                widget.setGeometry(left if widget in self._left else right - width, 3, width, self.height() - 6)
                left, right = (left + width + _GAP, right) if widget in self._left else (left, right - width - _GAP)
