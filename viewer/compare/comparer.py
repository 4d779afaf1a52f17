"""The commands that give an image its reference, or a whole test set its references."""

from collections.abc import Callable, Coroutine
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSpinBox

from engine.errors import CrispZoomError
from engine.reference import Reference
from viewer.compare.setup import Setup, load_setup
from viewer.context import Context
from viewer.files.opening import Opener
from viewer.files.reading import read_reference, reduced_still
from viewer.files.sets import set_around
from viewer.state.source import Reduction, Still
from viewer.state.state import State
from viewer.ui.commands import Command, Commands, Section, toggle
from viewer.ui.dialogs import IMAGE_FILTER, file_to_open, folder_to_use, form_is_accepted

_Work = Coroutine[Any, Any, None]


class Comparer:
    """Each command takes effect only if the image that it was given for is still the one on show."""

    def __init__(self, context: Context, opener: Opener) -> None:
        self._state, self._tasks, self._opener = context.state, context.tasks, opener
        self._settings, self._window = context.settings, context.window
        for signal in (self._state.source_changed, self._state.protocol_changed, self._state.image_set_changed):
            signal.connect(self._keep_reduction_current)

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

        def has_set() -> bool:
            return state.image_set is not None

        return {
            Section.REFERENCE: [
                command("reference", "Open a &reference…", self.load_reference, has_still, "Ctrl+R"),
                command("reduce", "&Use this image as the reference…", self.use_as_reference, has_still, "Ctrl+U"),
                command("reference-scale", "Set the reference's &scale…", self.override_scale, has_reference),
                Command("reference-clear", "Remo&ve the reference", state.remove_reference, enabled=has_reference),
            ],
            Section.TEST_SET: [
                command("references", "Open a folder of &references…", self.load_references, lambda: state.path),
                command("reduce-folder", "Re&duce a folder of references…", self.reduce_folder, lambda: True),
            ],
            Section.LEAD: [toggle(state, State.list_open, "set-list", "&List of the set", ("Shift+P",), has_set)],
        }

    def start(self, work: _Work) -> None:
        """Run one of the coroutines below, and open the side panel if it gave the panel something to show."""

        async def run() -> None:
            before = self._state.reference
            await work
            if self._state.reference is not before:
                self._state.panel_open = True

        self._tasks.start(run())

    async def load_reference(self, path: Path | None = None) -> None:
        """Open a reference. If its folder plainly has those of the image's neighbours too, Page Down brings them."""
        state, source, folder = self._state, self._still(), self._settings.recent_folder
        if path := path or await file_to_open(self._window, "Open a reference", folder, IMAGE_FILTER):
            reference = await self._tasks.in_thread(read_reference, source, path)
            around = await self._tasks.in_thread(set_around, source.path, reference) if source.path else None
            if state.source is source:
                with state.batch():
                    if around or state.entry:
                        state.choose_set(around)
                    state.reference = reference

    async def load_references(self, folder: Path | None = None) -> None:
        """Make the image's folder a test set, whose references are in `folder`."""
        if (image := self._still().path) is None:
            raise CrispZoomError("References in a folder are found by name, so they need an image from a file.")
        if folder := folder or await self._choose_folder("Open a folder of references"):
            await self._open_set(Setup(image, image.parent, references=folder), keep_view=True)

    async def reduce_folder(self) -> None:
        """Open a test set that has only references, as `crispzoom eval` does without `--lr-dir`."""
        folder = await self._choose_folder("Reduce a folder of references")
        if folder and (reduction := await self._ask_for_reduction("Reduce a folder of references")):
            setup = Setup(references=folder, scale=reduction.factor, jpeg_quality=reduction.jpeg_quality)
            await self._open_set(setup, keep_view=False)

    async def override_scale(self) -> None:
        state, source, old = self._state, self._still(), self._state.reference
        if old is None:
            return
        scale = _factor_box(old.grid.scale_x, decimals=4)
        if (
            await form_is_accepted(self._window, "Scale of the reference", [("&Scale", scale)])
            and state.reference is old
        ):
            with state.batch():
                state.reference = Reference.matching(source.pixels.shape, old.original, old.name, scale.value())
                if state.entry and state.image_set:
                    state.choose_set(replace(state.image_set, scale=scale.value()))

    async def use_as_reference(self) -> None:
        """Reduce the image and compare with the original. A second time, it starts from the original again."""
        source = self._still()
        if reduction := await self._ask_for_reduction("Use this image as the reference"):
            await self.reduce(source, reduction.factor, reduction.jpeg_quality)

    async def reduce(self, source: Still, factor: float, jpeg_quality: int | None, keep_view: bool = False) -> None:
        """Reduce an image. If it is a reference of a set that is reduced, the whole set takes the new factor."""
        state, original = self._state, source.reduced_from or source
        reduction = Reduction(factor, state.protocol, jpeg_quality)
        still, reference = await self._tasks.in_thread(reduced_still, original, reduction)
        if state.source is source:
            with state.batch():
                image_set = state.image_set
                if image_set and image_set.entry_of(still) and image_set.reduction(state.protocol) != reduction:
                    state.choose_set(replace(image_set, scale=factor, jpeg_quality=jpeg_quality))
                state.show(still, reference, keep_view, keep_last=source is original)

    async def _open_set(self, setup: Setup, keep_view: bool) -> None:
        state, source = self._state, self._state.source
        loaded = await self._tasks.in_thread(load_setup, replace(setup, protocol=state.protocol))
        if state.source is source or not keep_view:
            state.choose_set(loaded.image_set)
            self._opener.show_pair(loaded.pair, keep_view)
            state.list_open = state.panel_open = True

    def _keep_reduction_current(self) -> None:
        """Make a reduced image again if the protocol reduces in another way, since its scores would name that."""
        if (still := self._state.still) and (due := self._state.reduction_due):
            self._tasks.start(self.reduce(still, due.factor, due.jpeg_quality, keep_view=True), key=self)
        else:
            self._tasks.cancel(self)

    async def _ask_for_reduction(self, title: str) -> Reduction | None:
        factor, compress, quality = _factor_box(2, decimals=2), QCheckBox("Then compress it as &JPEG"), QSpinBox()
        quality.setRange(1, 100)
        quality.setValue(85)
        quality.setEnabled(False)
        compress.toggled.connect(quality.setEnabled)
        rows = [("&Reduce it by", factor), ("", compress), ("&Quality", quality)]
        if not await form_is_accepted(self._window, title, rows):
            return None
        return Reduction(factor.value(), self._state.protocol, quality.value() if compress.isChecked() else None)

    async def _choose_folder(self, title: str) -> Path | None:
        return await folder_to_use(self._window, title, self._settings.recent_folder)

    def _still(self) -> Still:
        if (source := self._state.still) is None:
            raise CrispZoomError("A reference belongs to a still image: open one first, or freeze with Space.")
        return source


def _factor_box(value: float, decimals: int) -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=decimals, minimum=1, maximum=64, singleStep=0.5)
    box.setValue(value)
    return box
