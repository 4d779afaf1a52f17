"""Asks what to copy or save, and shows how large it will be."""

from dataclasses import dataclass
from enum import Enum

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QHBoxLayout, QLayout, QRadioButton, QSpinBox

from engine.geometry import Rect
from engine.inset import InsetLayout
from engine.saving import MAX_OUTPUT_PIXELS
from engine.viewport import Viewport
from viewer.context import Context
from viewer.files.choices import FORMATS, format_box, method_box, scale_box
from viewer.files.inset_preview import InsetPreview
from viewer.state.source import Source
from viewer.ui.widgets import plain_label, titled


class Extent(Enum):
    VIEW = "The &view as shown"
    ENLARGED = "The region at a &chosen scale"
    SOURCE = "The region's &original pixels"
    INSET = "An &inset: the image, with the region boxed and enlarged beside it"


@dataclass(frozen=True)
class Export:
    """An export holds what the user chose in the dialog."""

    extent: Extent
    rect: Rect
    """The region is in source pixels. For the view as shown, this is the part of the canvas that is taken."""
    view: Viewport
    """The frame of this view is the region at the chosen scale."""
    inset: InsetLayout | None
    method: str
    image_format: str

    @property
    def output_rect(self) -> Rect:
        return self.inset.sheet if self.inset else self.view.frame_rect


class ExportDialog(QDialog):
    """The dialog's result is 0 if it was cancelled, or else SAVE or COPY."""

    SAVE, COPY = 1, 2

    def __init__(self, context: Context, source: Source, selection: Rect | None, extent: Extent | None) -> None:
        super().__init__(context.window)
        titled(self, "Save or copy")
        state, self._settings = context.state, context.settings
        self._image, self._shown = source.rect, context.canvas.snapshot_rect()
        region = selection or source.rect
        self._extents = {each: QRadioButton(each.value) for each in Extent}
        self._extents[extent or self._usual_extent(selection)].setChecked(True)
        self._edges = [
            _pixel_box("Left", region.left, 0, self._image.width - 1),
            _pixel_box("Top", region.top, 0, self._image.height - 1),
            _pixel_box("Width", region.width, 1, self._image.width),
            _pixel_box("Height", region.height, 1, self._image.height),
        ]
        zoom = state.navigator.goal.scale
        self._other_scale = _inset_scale(self._image, region)
        """An inset has a scale of its own. This is the one of the two that the box is not showing."""
        self._scale = scale_box(self._settings.number("export_scale", round(zoom, 2) if zoom > 1 else 2))
        self._method = method_box(state)
        self._format = format_box(FORMATS, self._settings.text("export_format", ""))
        self._preview = InsetPreview(source.pixels)
        self._size = plain_label("", "Output size")

        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._save = self._buttons.addButton("&Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        self._copy = self._buttons.addButton("Co&py", QDialogButtonBox.ButtonRole.ActionRole)
        self._arrange()
        self._connect()
        if extent is Extent.INSET:
            self._swap_scales()
        self._refresh()

    def chosen(self) -> Export:
        extent = next(extent for extent, button in self._extents.items() if button.isChecked())
        left, top, width, height = (box.value() for box in self._edges)
        rect = self._shown if extent is Extent.VIEW else Rect.of_size(width, height, left, top) & self._image
        view = Viewport.enlarging(rect, self._scale.value() if extent in (Extent.ENLARGED, Extent.INSET) else 1)
        inset = InsetLayout.of(self._image, rect, view.frame_rect) if extent is Extent.INSET else None
        return Export(extent, rect, view, inset, self._method.currentData(), self._format.currentData())

    def remember(self) -> None:
        """Store the choices, so that the next export begins with them. An inset's scale suits only its own region."""
        export = self.chosen()
        self._settings.put(export_format=export.image_format)
        if export.extent is not Extent.INSET:
            self._settings.put(export_extent=export.extent.name)
        if export.extent is Extent.ENLARGED:
            self._settings.put(export_scale=self._scale.value())

    def _usual_extent(self, selection: Rect | None) -> Extent:
        last = self._settings.text("export_extent", "")
        if last in (Extent.ENLARGED.name, Extent.SOURCE.name):
            return Extent[last]
        return Extent.ENLARGED if selection else Extent.VIEW

    def _arrange(self) -> None:
        form, edges = QFormLayout(self), QHBoxLayout()
        form.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        for button in self._extents.values():
            form.addRow(button)
        for box in self._edges:
            edges.addWidget(box)
        form.addRow("Region", edges)
        form.addRow("Sc&ale", self._scale)
        form.addRow("&Method", self._method)
        form.addRow("&Format", self._format)
        form.addRow("Output", self._size)
        form.addRow(self._preview)
        form.addRow(self._buttons)

    def _connect(self) -> None:
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)
        self._copy.clicked.connect(lambda: self.done(self.COPY))
        self._extents[Extent.INSET].toggled.connect(self._swap_scales)
        for button in self._extents.values():
            button.clicked.connect(self._refresh)
        self._scale.valueChanged.connect(self._refresh)
        for box in self._edges:
            box.valueChanged.connect(self._refresh)

    def _swap_scales(self) -> None:
        scale, self._other_scale = self._other_scale, self._scale.value()
        self._scale.setValue(scale)

    def _refresh(self) -> None:
        export = self.chosen()
        for box in self._edges:
            box.setEnabled(export.extent is not Extent.VIEW)
        for control in (self._scale, self._method):
            control.setEnabled(export.extent in (Extent.ENLARGED, Extent.INSET))
        self._preview.show_layout(export.inset)
        output = export.output_rect
        fits = output.area <= MAX_OUTPUT_PIXELS
        too_large = "" if fits else f": past the limit of {MAX_OUTPUT_PIXELS // 10**6} megapixels"
        self._size.setText(f"{output.width} × {output.height} pixels{too_large}")
        self._save.setEnabled(fits)
        self._copy.setEnabled(fits)


def _inset_scale(image: Rect, region: Rect) -> float:
    """Choose a whole scale from 2 to 8 at which the enlargement is somewhat smaller than the image."""
    return min(max(2, min(3 * image.width // (4 * region.width), image.height // region.height)), 8)


def _pixel_box(name: str, value: int, least: int, most: int) -> QSpinBox:
    box = QSpinBox(prefix=f"{name.lower()} ", minimum=least, maximum=most)
    box.setValue(value)
    box.setAccessibleName(name)
    return box
