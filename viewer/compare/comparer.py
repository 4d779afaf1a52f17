"""The commands that set up a comparison: references, and the user's own methods."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from engine import methods
from engine.errors import CrispZoomError
from engine.evaluation.reduction import reduced
from engine.images import SUFFIXES, read_image
from engine.reference import Reference
from engine.steps import Steps
from viewer.engine_link import EngineLink, Priority
from viewer.opening import IMAGE_FILTER, Opener
from viewer.source import Source
from viewer.state import State
from viewer.tasks import Tasks, answer, file_to_open
from viewer.widgets import titled

MODEL_SUFFIXES = (".safetensors", ".onnx")
_METHOD_FILTER = (
    f"Checkpoints, ONNX models and results ({' '.join(f'*{suffix}' for suffix in MODEL_SUFFIXES + SUFFIXES)})"
)


class Comparer:
    """Each command takes effect only if the image that it was given for is still the one on show."""

    def __init__(self, state: State, engine: EngineLink, tasks: Tasks, opener: Opener, window: QWidget) -> None:
        self._state, self._engine, self._tasks, self._opener, self._window = state, engine, tasks, opener, window

    async def load_reference(self, path: Path | None = None) -> None:
        source = self._still()
        if path := path or await file_to_open(self._window, "Open a reference", self._opener.folder, IMAGE_FILTER):
            reference = await self._tasks.in_thread(
                lambda: Reference.matching(source.pixels.shape, read_image(path), path.name)
            )
            if self._state.source is source:
                self._state.set_reference(reference)

    async def override_scale(self) -> None:
        source, old = self._still(), self._state.reference
        if old is None:
            return
        scale = _factor_box(old.grid.scale_x, decimals=4)
        if await answer(self._dialog("Scale of the reference", [("&Scale", scale)])) and self._state.reference is old:
            self._state.set_reference(Reference.matching(source.pixels.shape, old.original, old.name, scale.value()))

    async def use_as_reference(self) -> None:
        """Asked again, it reduces the original once more, not the reduction."""
        source = self._still()
        factor, compress, quality = _factor_box(2, decimals=2), QCheckBox("Then compress it as &JPEG"), QSpinBox()
        quality.setRange(1, 100)
        quality.setValue(85)
        quality.setEnabled(False)
        compress.toggled.connect(quality.setEnabled)
        rows = [("&Reduce it by", factor), ("", compress), ("&Quality", quality)]
        if await answer(self._dialog("Use this image as the reference", rows)):
            await self.reduce(source, factor.value(), quality.value() if compress.isChecked() else None)

    async def reduce(self, source: Source, factor: float, jpeg_quality: int | None) -> None:
        original, protocol = source.reduced_from or source, self._state.choices.protocol
        pixels, reference = await self._tasks.in_thread(
            reduced, original.pixels, original.name, factor, protocol, jpeg_quality
        )
        if self._state.source is source:
            name = f"{original.name} reduced by {factor:g}" + (f", JPEG {jpeg_quality}" if jpeg_quality else "")
            self._state.show(Source(pixels, name, reduced_from=original), reference, keep_last=source is original)

    async def add_method(self, path: Path | None = None) -> None:
        """It is tried on the image first, so that a file that cannot work never becomes a column."""
        source, device = self._state.source, self._state.device
        if source is None:
            raise CrispZoomError("Open an image first.")
        if not (path := path or await file_to_open(self._window, "Add a method", self._opener.folder, _METHOD_FILTER)):
            return
        name = str(path.absolute())

        def trial() -> Steps[str]:
            from engine import Zoom

            (zoom := Zoom.sharing(source.pixels, name, device)).render(0, 0, 2, 2, 2)
            yield 1.0
            return zoom.method.digest

        digest = await self._engine.run(Priority.LOADING, trial())
        if self._state.source is source or not methods.is_result_image(name):
            self._state.add_column(name, digest)

    def _still(self) -> Source:
        if (source := self._state.source) is None or source.plane:
            raise CrispZoomError("A reference belongs to a still image: open one first, or freeze with Space.")
        return source

    def _dialog(self, title: str, rows: list[tuple[str, QWidget]]) -> QDialog:
        dialog = titled(QDialog(self._window), title)
        dialog.setMinimumWidth(380)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(dialog.accept)
        buttons.rejected.connect(dialog.reject)
        form = QFormLayout(dialog)
        for label, widget in rows:
            form.addRow(label, widget)
            widget.setAccessibleName(label.replace("&", ""))
        form.addRow(buttons)
        return dialog


def _factor_box(value: float, decimals: int) -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=decimals, minimum=1, maximum=64, singleStep=0.5)
    box.setValue(value)
    return box
