"""The commands that add, label and remove the user's own methods: models, result images and folders of results."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from engine import methods
from engine.errors import CrispZoomError, printable
from engine.evaluation.folders import dataset_name
from engine.images import SUFFIXES, images_in
from engine.methods import LabelledMethod
from engine.steps import Steps
from viewer.context import Context
from viewer.engine_link import Priority
from viewer.ui.commands import Command, Commands, Section
from viewer.ui.dialogs import file_to_open, folder_to_use, form_is_accepted

_METHOD_FILTER = f"Models and results ({' '.join(f'*{suffix}' for suffix in methods.MODEL_SUFFIXES + SUFFIXES)})"
_FOLDERS_OF_ANY_METHOD = ("visualization", "results", "result", "sr", "output", "outputs")


class OwnMethods:
    def __init__(self, context: Context) -> None:
        self._context, self._state, self._tasks = context, context.state, context.tasks

    def commands(self) -> Commands:
        state, start = self._state, self._tasks.start

        def has_image() -> bool:
            return state.source is not None

        return {
            Section.PANEL: [
                Command("add-method", "&Add a method…", lambda: start(self.add_file()), enabled=has_image),
                Command("label", "Lab&el the method…", lambda: start(self.ask_for_label()), ("F2",), has_image),
            ],
            Section.TEST_SET: [
                Command("add-folder", "&Add a folder of results…", lambda: start(self.add_folder()), enabled=has_image)
            ],
        }

    async def add_all(self, paths: Sequence[Path]) -> None:
        """Add models and folders of results. One that cannot be used does not stop the rest."""
        for path in paths:
            with self._tasks.reporting():
                await (self.add_folder(path) if path.is_dir() else self.add_file(path))

    async def add_file(self, path: Path | None = None) -> None:
        """Add a method from a file. It is tried first, so that a file that cannot work never becomes a column."""
        context, source, device = self._context, self._state.source, self._state.device
        if source is None:
            raise CrispZoomError("Open an image first.")
        folder = context.settings.recent_folder
        if not (path := path or await file_to_open(context.window, "Add a method", folder, _METHOD_FILTER)):
            return
        name = str(path.absolute())

        def trial() -> Steps[str]:
            from engine import Zoom

            (zoom := Zoom.sharing(source.pixels, name, device)).render(0, 0, 2, 2, 2)
            yield 1.0
            return zoom.method.digest

        digest = await context.engine.run(Priority.LOADING, trial())
        if self._state.source is source or not methods.is_result_image(name):
            self._add(LabelledMethod(name), digest)
            self._state.panel_open = True

    async def add_folder(self, path: Path | None = None) -> None:
        """Add a folder of results. It need not have one for the image on show, but it must have some image."""
        context = self._context
        if self._state.source is None:
            raise CrispZoomError("Open an image first.")
        if path := path or await folder_to_use(
            context.window, "Add a folder of results", context.settings.recent_folder
        ):
            if not await self._tasks.in_thread(images_in, path, True):
                raise CrispZoomError(f"{path}: no images in this folder")
            self._add(LabelledMethod(str(path.absolute())))
            self._state.panel_open = True

    def replace_all(self, listed: Sequence[LabelledMethod], shown: str | None) -> None:
        """Compare exactly these methods, and bicubic, over which every gain is measured."""
        state = self._state
        with state.batch():
            state.columns = () if any(each.method == "bicubic" for each in listed) else ("bicubic",)
            state.labels, state.folders = {}, frozenset()
            for each in listed:
                self._add(each)
            state.results = {folder: result for folder, result in state.results.items() if folder in state.folders}
            state.method = shown or str(listed[0].method)

    async def ask_for_label(self, method: str | None = None) -> None:
        """Ask for a method's label, by default the main view's. An empty one brings back the usual name."""
        state, method = self._state, method or self._state.method
        (text := QLineEdit(state.labels.get(method) or state.title_of(method))).selectAll()
        if await form_is_accepted(self._context.window, "Label the method", [("&Label", text)]):
            if (label := text.text().strip()) in self._names_taken(method):
                raise CrispZoomError(f"Another method is called {printable(label)} already.")
            if method in state.columns:
                others = {column: given for column, given in state.labels.items() if column != method}
                label = label or self._usual_label(LabelledMethod(method))
                state.labels = {**others, method: label} if label else others

    def _add(self, each: LabelledMethod, digest: str = "") -> None:
        method = str(each.method)
        label = each.label or self._state.labels.get(method)
        if not label or label in self._names_taken(method):
            label = self._usual_label(each)
        self._state.add_column(method, digest, label, is_folder=each.folder is not None)

    def _usual_label(self, each: LabelledMethod) -> str:
        """Call a method after its file or folder, with a number if another is called that. A built-in needs none."""
        method, image_set = str(each.method), self._state.image_set
        if method in methods.BUILT_IN:
            return ""
        name = each.label or (_folder_label(each.folder, image_set.name if image_set else "") if each.folder else "")
        name, taken = name or methods.title_of(method), self._names_taken(method)
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        return next(label for label in itertools.chain([name], numbered) if label not in taken)

    def _names_taken(self, method: str) -> set[str]:
        """Return what the other methods are called, in the window and in tables."""
        others = [LabelledMethod(column, self._state.labels.get(column)) for column in self._state.columns]
        return {name for each in others if each.method != method for name in (each.name, each.title)}


def _folder_label(folder: Path, set_name: str) -> str:
    """Pass over names that say nothing of the method, so that `EDSR/visualization/Set5` and `EDSR/x4` are `EDSR`."""
    folder = Path(os.path.normpath(folder))
    names = map(dataset_name, (folder, *folder.parents[:2]))
    return next(
        (name for name in names if name.lower() not in ("", set_name.lower(), *_FOLDERS_OF_ANY_METHOD)), folder.name
    )
