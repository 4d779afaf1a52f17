"""The commands that set up a comparison: references, and the user's own methods."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from engine import methods
from engine.errors import CrispZoomError
from engine.evaluation.reduction import reduced
from engine.images import SUFFIXES, read_image
from engine.reference import Reference
from engine.steps import Steps
from viewer.context import Context
from viewer.engine_link import Priority
from viewer.state.source import Still
from viewer.ui.commands import Command, Commands, Section
from viewer.ui.dialogs import IMAGE_FILTER, dialog_result, file_to_open
from viewer.ui.widgets import titled

_Work = Coroutine[Any, Any, None]
MODEL_SUFFIXES = (".safetensors", ".onnx")
_METHOD_FILTER = (
    f"Checkpoints, ONNX models and results ({' '.join(f'*{suffix}' for suffix in MODEL_SUFFIXES + SUFFIXES)})"
)


class Comparer:
    """Each command takes effect only if the image that it was given for is still the one on show."""

    def __init__(self, context: Context) -> None:
        self._state, self._engine, self._tasks = context.state, context.engine, context.tasks
        self._settings, self._window = context.settings, context.window

    def commands(self) -> Commands:
        state = self._state

        def command(
            name: str, text: str, work: Callable[[], _Work], enabled: Callable[[], object], *keys: str
        ) -> Command:
            return Command(name, text, lambda: self.start(work()), keys, enabled)

        def has_reference() -> bool:
            return state.reference is not None

        def has_still() -> bool:
            return state.still is not None

        return {
            Section.REFERENCE: [
                command("reference", "Open a &reference…", self.load_reference, has_still, "Ctrl+R"),
                command("reduce", "&Use this image as the reference…", self.use_as_reference, has_still, "Ctrl+U"),
                command("reference-scale", "Set the reference's &scale…", self.override_scale, has_reference),
                Command("reference-clear", "Remo&ve the reference", state.remove_reference, enabled=has_reference),
            ],
            Section.STUDY: [command("add-method", "&Add a method…", self.add_method, lambda: state.source)],
        }

    def start(self, work: _Work) -> None:
        """Run one of the coroutines below, and open the side panel if it gave the panel something to show."""

        async def run() -> None:
            before = self._state.reference, self._state.columns
            await work
            if (self._state.reference, self._state.columns) != before:
                self._state.panel_open = True

        self._tasks.start(run())

    async def load_reference(self, path: Path | None = None) -> None:
        source = self._still()
        if path := path or await self._choose_file("Open a reference", IMAGE_FILTER):
            reference = await self._tasks.in_thread(
                lambda: Reference.matching(source.pixels.shape, read_image(path), path.name)
            )
            if self._state.source is source:
                self._state.reference = reference

    async def override_scale(self) -> None:
        source, old = self._still(), self._state.reference
        if old is None:
            return
        scale = _factor_box(old.grid.scale_x, decimals=4)
        if (
            await dialog_result(self._dialog("Scale of the reference", [("&Scale", scale)]))
            and self._state.reference is old
        ):
            self._state.reference = Reference.matching(source.pixels.shape, old.original, old.name, scale.value())

    async def use_as_reference(self) -> None:
        """Reduce the image and compare with the original. A second time, it starts from the original again."""
        source = self._still()
        factor, compress, quality = _factor_box(2, decimals=2), QCheckBox("Then compress it as &JPEG"), QSpinBox()
        quality.setRange(1, 100)
        quality.setValue(85)
        quality.setEnabled(False)
        compress.toggled.connect(quality.setEnabled)
        rows = [("&Reduce it by", factor), ("", compress), ("&Quality", quality)]
        if await dialog_result(self._dialog("Use this image as the reference", rows)):
            await self.reduce(source, factor.value(), quality.value() if compress.isChecked() else None)

    async def reduce(self, source: Still, factor: float, jpeg_quality: int | None) -> None:
        original, protocol = source.reduced_from or source, self._state.protocol
        pixels, reference = await self._tasks.in_thread(
            reduced, original.pixels, original.name, factor, protocol, jpeg_quality
        )
        if self._state.source is source:
            name = f"{original.name} reduced by {factor:g}" + (f", JPEG {jpeg_quality}" if jpeg_quality else "")
            self._state.show(Still(pixels, name, reduced_from=original), reference, keep_last=source is original)

    async def add_method(self, path: Path | None = None) -> None:
        """Add a method from a file. It is tried first, so that a file that cannot work never becomes a column."""
        source, device = self._state.source, self._state.device
        if source is None:
            raise CrispZoomError("Open an image first.")
        if not (path := path or await self._choose_file("Add a method", _METHOD_FILTER)):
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

    async def _choose_file(self, title: str, name_filter: str) -> Path | None:
        return await file_to_open(self._window, title, self._settings.recent_folder, name_filter)

    def _still(self) -> Still:
        if (source := self._state.still) is None:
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
