"""Zoom, position, colour, method, device, and whether the picture is final."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QProgressBar, QStatusBar

from viewer.canvas.canvas import Canvas
from viewer.state.rendition import Kind
from viewer.state.state import State
from viewer.tools.colour import ColourTool
from viewer.tools.toolbox import Toolbox
from viewer.ui.widgets import ShrinkingLabel, flat_button, named, plain_tip


def zoom_text(scale: float) -> str:
    return f"x{scale:.3g}" if scale > 1 else f"{100 * scale:.3g}%"


class StatusBar(QStatusBar):
    cancel_clicked = Signal()

    def __init__(self, state: State, canvas: Canvas, tools: Toolbox) -> None:
        super().__init__()
        self._state, self._canvas, self._tools = state, canvas, tools
        self.setSizeGripEnabled(False)
        self.zoom = ShrinkingLabel("Zoom", "100.0%")
        self.position = ShrinkingLabel("Position", "0000, 0000 ")
        self.colour = ShrinkingLabel("Colour", "#DDDDDDDD")
        self.detail = ShrinkingLabel("Details", "Live: 60 frames/s, sharp in 100 ms", dim=True)
        self.method = ShrinkingLabel("Method", "LNFSR: x4, resampled to x12.3")
        self.device = ShrinkingLabel("Device", "VULKAN", dim=True)
        self.readiness = ShrinkingLabel("Picture", "Sharpening…")
        self._progress = named(QProgressBar(format="Export %p%"), "Export progress")
        self._progress.setMaximumWidth(150)
        self._progress.setFixedHeight(self.zoom.sizeHint().height())
        self._cancel = flat_button("Cancel", "Cancel the export")
        self._cancel.setFixedHeight(self.zoom.sizeHint().height())
        self._cancel.clicked.connect(self.cancel_clicked)
        self.method.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.device.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setContentsMargins(8, 0, 0, 0)
        for widget in (self.zoom, self.position, self.colour, self.detail, self._progress, self._cancel):
            self.addPermanentWidget(widget, stretch=widget is self.detail)
        for widget in (self.method, self.device, self.readiness):
            self.addPermanentWidget(widget)
        self.show_progress(None)
        self._live = ""
        canvas.changed.connect(self._refresh)
        canvas.pointer_moved.connect(self._refresh)

    def show_progress(self, share: float | None) -> None:
        self._progress.setVisible(share is not None)
        self._cancel.setVisible(share is not None)
        self._progress.setValue(round(100 * (share or 0)))

    def show_live(self, text: str) -> None:
        self._live = text
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow window a few fields that can be read are better than all of them cut short."""
        for label, least_width in ((self.device, 760), (self.position, 700), (self.colour, 700), (self.method, 480)):
            label.setVisible(self.width() >= least_width)

    def _refresh(self) -> None:
        state, canvas, scale = self._state, self._canvas, self._state.navigator.goal.scale
        if state.source is None or not canvas.shown:
            return
        pixel, image = canvas.pixel_under_pointer(), state.source.rect
        self.zoom.setText(zoom_text(scale))
        self.position.setText(f"{pixel[0]}, {pixel[1]}" if pixel else "")
        self.colour.setText(self._tools[ColourTool].colour_under_pointer())
        details = [f"{image.width} × {image.height}", *(tool.status_text() for tool in self._tools)]
        self.detail.setText(self._live or ", ".join(filter(None, details)))
        self.readiness.setText("Final" if canvas.is_final else "Sharpening…" if canvas.is_busy else "Preview")

        renderer = canvas.shown[-1]
        last = renderer.pictures[-1] if renderer.pictures else None
        if scale <= 1 and renderer.rendition.only_enlarges:
            self.method.setText("Source pixels" if scale == 1 else "Area average")
        else:
            resampling = last.method.resampling(scale) if last and renderer.rendition.kind is Kind.RESULT else ""
            self.method.setText(": ".join(filter(None, [renderer.rendition.title, resampling])))
        if last and last.final and last.method.weight_count:
            self.method.setToolTip(plain_tip(last.method.provenance))
            self.device.setText(last.device.upper())
