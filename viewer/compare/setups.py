"""Puts a setup into the window, and saves the window's comparison as one."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from engine.errors import CrispZoomError, printable
from engine.methods import LabelledMethod
from engine.reference import Reference
from viewer.compare.own_methods import OwnMethods
from viewer.compare.ranking import BY_LEAD, BY_NAME, Ranking
from viewer.compare.setup import Loaded, Setup, View, load_setup
from viewer.compare.setup_file import read_setup, write_setup
from viewer.context import Context
from viewer.files.opening import Opener
from viewer.files.reading import COMPARISON_SUFFIX
from viewer.state.source import Still
from viewer.ui.commands import Command, Commands, Section
from viewer.ui.dialogs import document_to_save, file_to_open

_FILTER = f"Saved comparisons (*{COMPARISON_SUFFIX})"
_FILTERS = {_FILTER: COMPARISON_SUFFIX}


class Setups:
    def __init__(self, context: Context, opener: Opener, own_methods: OwnMethods, ranking: Ranking) -> None:
        self._context, self._state, self._tasks = context, context.state, context.tasks
        self._opener, self._own_methods, self._ranking = opener, own_methods, ranking
        self._path: Path | None = None
        """The comparison was last saved to this file, or opened from it."""

    def commands(self) -> Commands:
        def save() -> None:
            self._tasks.start(self._save(self._present_setup()))

        return {
            Section.SAVED_COMPARISON: [
                Command("comparison-open", "&Open a comparison…", lambda: self._tasks.start(self._browse())),
                Command("comparison-save", "&Save the comparison…", save, ("Ctrl+Shift+S",), lambda: self._state.still),
            ]
        }

    def open(self, path: Path) -> None:
        """Open a saved comparison. If that fails, the present one stays as it is."""

        async def load() -> None:
            setup, gone = await self._tasks.in_thread(read_setup, path)
            self.apply(setup, await self._tasks.in_thread(load_setup, setup))
            self.note_opened(path, gone)

        self._tasks.start(load(), key=self._opener)

    def note_opened(self, path: Path, gone: list[str]) -> None:
        """Remember a comparison's file, and say which of its methods could not be found."""
        self._path = path.absolute()
        self._context.settings.add_recent(self._path)
        self._state.panel_open = True
        if gone:
            self._context.banner.complain("\n".join(map(printable, gone)))

    def apply(self, setup: Setup, loaded: Loaded | None) -> None:
        """Show what a setup names. Its methods, if it has any, take the place of all others but bicubic."""
        state = self._state
        state.protocol = setup.protocol or state.protocol
        if loaded:
            state.choose_set(loaded.image_set)
            self._opener.show_pair(loaded.pair, keep_view=False)
            if loaded.pair.still.path and not setup.references:
                self._context.settings.add_recent(loaded.pair.still.path)
            state.list_open = setup.list_open and setup.references is not None
            state.panel_open = state.panel_open or bool(loaded.pair.reference or loaded.image_set)
        if setup.methods:
            self._own_methods.replace_all(setup.methods, setup.shown)
        if setup.lead:
            self._ranking.sort_by_lead(*setup.lead)
        elif self._ranking.sort_key != BY_NAME:
            self._ranking.sort_by(BY_NAME)
        if setup.view:
            state.navigator.set_zoom(setup.view.zoom, glide=False)
            state.navigator.centre_on(setup.view.source_centre)

    async def _browse(self) -> None:
        if path := await file_to_open(self._context.window, "Open a comparison", self._folder(), _FILTER):
            self.open(path)

    async def _save(self, setup: Setup) -> None:
        image_set, window = self._state.image_set, self._context.window
        name = self._path.name if self._path else f"{image_set.name if image_set else 'comparison'}{COMPARISON_SUFFIX}"
        if path := await document_to_save(window, "Save the comparison", self._folder(), name, _FILTERS):
            await self._tasks.in_thread(write_setup, setup, path)
            self._path = path
            self._context.settings.add_recent(path)
            self._context.banner.notify(f"Saved {printable(path.name)}")

    def _folder(self) -> Path:
        image_set = self._state.image_set
        if self._path:
            return self._path.parent
        return image_set.references.parent if image_set else self._context.settings.recent_folder

    def _present_setup(self) -> Setup:
        state, view, still, reference = (
            self._state,
            self._state.navigator.goal,
            self._state.still,
            self._state.reference,
        )
        if still is None or still.origin is None or state.versions:
            raise CrispZoomError("A comparison is saved as the names of its files, so it needs one image from a file.")
        setup = Setup(
            image=still.origin,
            protocol=state.protocol,
            methods=tuple(LabelledMethod(method, state.labels.get(method)) for method in state.columns),
            shown=state.method,
            lead=self._ranking.lead if self._ranking.sort_key == BY_LEAD else None,
            list_open=state.list_open,
            view=View(view.to_source(view.centre), view.scale),
        )
        if state.entry and (image_set := state.image_set):
            scale, quality = image_set.scale, image_set.jpeg_quality
            return replace(
                setup, inputs=image_set.inputs, references=image_set.references, scale=scale, jpeg_quality=quality
            )
        if reduction := still.reduction:
            return replace(
                setup, image=None, reference=still.origin, scale=reduction.factor, jpeg_quality=reduction.jpeg_quality
            )
        if reference:
            return replace(setup, reference=Path(reference.name), scale=_overriding_scale(still, reference))
        return setup


def _overriding_scale(still: Still, reference: Reference) -> float | None:
    """Return the reference's scale, unless it is the one that the sizes imply."""
    with suppress(CrispZoomError):
        if Reference.matching(still.pixels.shape, reference.original, reference.name).grid == reference.grid:
            return None
    return reference.grid.scale
