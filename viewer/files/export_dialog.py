"""Asks what to copy or save, and shows how large it will be."""

from enum import Enum

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QRadioButton,
    QSpinBox,
    QWidget,
)

from engine.geometry import Rect
from engine.methods import title_of
from engine.saving import MAX_OUTPUT_PIXELS
from engine.viewport import MAX_ZOOM, Viewport
from viewer.state.state import State
from viewer.ui.widgets import plain_label


class Extent(Enum):
    VIEW = "The &view as shown"
    ENLARGED = "The region at a &chosen scale"
    SOURCE = "The region's &original pixels"


class ExportDialog(QDialog):
    """The dialog's result is 0 if it was cancelled, or else SAVE or COPY."""

    SAVE, COPY = 1, 2

    def __init__(self, parent: QWidget, state: State, image: Rect, shown: Rect, selection: Rect | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save or copy — CrispZoom")
        self._image, self._shown = image, shown
        self._extents = {extent: QRadioButton(extent.value) for extent in Extent}
        self._extents[Extent.ENLARGED if selection else Extent.VIEW].setChecked(True)
        region = selection or image
        self._edges = [
            _pixel_box("Left", region.left, 0, image.width - 1),
            _pixel_box("Top", region.top, 0, image.height - 1),
            _pixel_box("Width", region.width, 1, image.width),
            _pixel_box("Height", region.height, 1, image.height),
        ]
        self._scale = QDoubleSpinBox(prefix="x", minimum=0.01, maximum=MAX_ZOOM, singleStep=0.5)
        self._scale.setValue(round(zoom, 2) if (zoom := state.navigator.goal.scale) > 1 else 2)
        self._scale.setAccessibleName("Scale")
        self._size = plain_label("", "Output size")

        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._save = buttons.addButton("&Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        self._copy = buttons.addButton("Co&py", QDialogButtonBox.ButtonRole.ActionRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self._copy.clicked.connect(lambda: self.done(self.COPY))

        form, edges = QFormLayout(self), QHBoxLayout()
        for button in self._extents.values():
            form.addRow(button)
            button.toggled.connect(self._refresh)
        for box in self._edges:
            edges.addWidget(box)
            box.valueChanged.connect(self._refresh)
        self._scale.valueChanged.connect(self._refresh)
        form.addRow("Region", edges)
        form.addRow("Sc&ale", self._scale)
        form.addRow("Method", plain_label(title_of(state.method)))
        form.addRow("Output", self._size)
        form.addRow(buttons)
        self._refresh()

    def chosen(self) -> tuple[Extent, Rect, Viewport]:
        """Return what to export, the source pixels that it covers, and a view whose frame is the output."""
        extent = next(extent for extent, button in self._extents.items() if button.isChecked())
        left, top, width, height = (box.value() for box in self._edges)
        rect = self._shown if extent is Extent.VIEW else Rect.of_size(width, height, left, top) & self._image
        return extent, rect, Viewport.enlarging(rect, self._scale.value() if extent is Extent.ENLARGED else 1)

    def _refresh(self) -> None:
        extent, _, view = self.chosen()
        for box in self._edges:
            box.setEnabled(extent is not Extent.VIEW)
        self._scale.setEnabled(extent is Extent.ENLARGED)
        fits = view.frame_rect.area <= MAX_OUTPUT_PIXELS
        too_large = "" if fits else f": past the limit of {MAX_OUTPUT_PIXELS // 10**6} megapixels"
        self._size.setText(f"{view.width} × {view.height} pixels{too_large}")
        self._save.setEnabled(fits)
        self._copy.setEnabled(fits)


def _pixel_box(name: str, value: int, least: int, most: int) -> QSpinBox:
    box = QSpinBox(prefix=f"{name.lower()} ", minimum=least, maximum=most)
    box.setValue(value)
    box.setAccessibleName(name)
    return box
