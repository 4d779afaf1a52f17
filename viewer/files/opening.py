"""Brings images in: from files, folders, the clipboard and drops. Whatever fails leaves the current image."""

import os
import re
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from engine.images import images_in
from engine.images.folders import is_image
from engine.reference import Reference
from viewer.context import Context
from viewer.files.pasting import best_content, decode_content, local_paths
from viewer.files.reading import COMPARISON_SUFFIX, decoded_still, read_still, sample
from viewer.files.sets import Pair, read_entry
from viewer.state.image_set import Entry
from viewer.state.source import Still
from viewer.state.versions import Versions
from viewer.ui.commands import Command, Commands, Menu, Section
from viewer.ui.dialogs import IMAGE_FILTER, file_to_open, files_to_open

_VERSIONS_HINT = "Two versions: X flips between them, W wipes, and D shows what differs."


class Opener(QObject):
    """Opens images, alone or as two versions of a screen. A newer request cancels an older one."""

    batch_offered = Signal(list)
    """The user brought these files and folders, which are too many or too unlike to be viewed together."""
    comparison_offered = Signal(Path)
    """The user opened this file, which is a saved comparison and no image."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self._state, self._tasks = context.state, context.tasks
        self._settings, self._window = context.settings, context.window
        self._tried: Path | Entry | None = None
        """Stepping through the folder has got this far, so that a bad file or a held key does not stop it."""
        self._banner = context.banner
        self._state.image_replaced.connect(self._forget_step)

    def commands(self) -> Commands:
        state = self._state

        def step(name: str, text: str, key: str, direction: int) -> Command:
            run = partial(self.step, direction)
            return Command(name, text, run, (key,), lambda: state.path or state.entry, repeats=True)

        back = "&Back to the last image"
        return {
            Section.OPEN: [
                Command("open", "&Open…", self.browse, ("Ctrl+O",), toolbar="icon"),
                Menu("Open &recent", refill=self._list_recent),
                Command("sample", "Open the sa&mple", self.open_sample),
                Command("paste", "&Paste", self.paste, ("Ctrl+V",), toolbar="icon"),
            ],
            Section.BROWSE: [
                step("next", "&Next in the folder", "PgDown", 1),
                step("previous", "Pre&vious in the folder", "PgUp", -1),
                Command("back", back, state.go_back, ("Backspace",), lambda: state.can_go_back, toolbar="icon"),
            ],
            Section.VERSIONS: [
                Command(
                    "version",
                    "Compare with ano&ther version…",
                    self.browse_for_version,
                    ("Ctrl+D",),
                    lambda: state.still,
                ),
                Command(
                    "version-last",
                    "Compare with the last i&mage",
                    self.compare_with_last,
                    ("Shift+Backspace",),
                    lambda: state.still and state.can_go_back,
                ),
            ],
        }

    def show(self, still: Still, reference: Reference | None = None, keep_view: bool = False) -> None:
        """Show a still, and note its file among the recent ones. A reference opens the side panel."""
        self._state.show(still, reference, keep_view)
        if still.path:
            self._settings.add_recent(still.path)
        if reference:
            self._state.panel_open = True

    def browse(self) -> None:
        async def ask() -> None:
            if paths := await files_to_open(self._window, "Open an image", self._settings.recent_folder, IMAGE_FILTER):
                self.open_paths(paths)

        self._tasks.start(ask())

    def show_versions(self, versions: Versions) -> None:
        self._state.show_versions(versions)
        self._banner.notify(_VERSIONS_HINT)
        for path in filter(None, (version.path for version in reversed(versions))):
            self._settings.add_recent(path)

    def compare_with_last(self) -> None:
        self._state.compare_with_last()
        self._banner.notify(_VERSIONS_HINT)

    def browse_for_version(self) -> None:
        async def ask() -> None:
            first, folder = self._state.still, self._settings.recent_folder
            if first and (path := await file_to_open(self._window, "Open another version", folder, IMAGE_FILTER)):
                self.show_versions(Versions(first, await self._tasks.in_thread(read_still, path)))

        self._tasks.start(ask(), key=self)

    def open_paths(self, paths: list[Path]) -> None:
        """Open one file, or two of about the same size as versions. A folder or any other set is offered as a batch."""
        folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112 (`Path` raises in a forbidden folder)
        usable = [path for path in paths if path in folders or is_image(path)] or paths[:1]
        if folders or len(usable) > 2:
            self.batch_offered.emit(usable)
        elif len(usable) == 2:
            self.open_versions(usable[0], usable[1], only_if_alike=True)
        else:
            self.open_file(usable[0])

    def open_versions(self, first: Path, second: Path, only_if_alike: bool = False) -> None:
        async def load() -> None:
            versions = Versions(*[await self._tasks.in_thread(read_still, path) for path in (first, second)])
            if only_if_alike and not versions.are_alike_in_size:
                self.batch_offered.emit([first, second])
            else:
                self.show_versions(versions)

        self._tasks.start(load(), key=self)

    def open_file(self, path: Path, keep_view: bool = False) -> None:
        async def load() -> None:
            self.show(await self._tasks.in_thread(read_still, path), keep_view=keep_view)

        image_set = self._state.image_set
        if path.suffix.lower() == COMPARISON_SUFFIX:
            self.comparison_offered.emit(path)
        elif image_set and image_set.inputs and (entry := image_set.entry_at(path.absolute())):
            self.open_entry(entry, keep_view)
        else:
            self._tasks.start(load(), key=self)

    def open_entry(self, entry: Entry, keep_view: bool = True) -> None:
        """Open an image of the set with its reference. One that has none is shown alone, with the reason."""
        state, image_set = self._state, self._state.image_set

        async def load() -> None:
            if image_set:
                pair = await self._tasks.in_thread(read_entry, image_set, entry, state.protocol)
                if state.image_set is image_set:
                    self.show_pair(pair, keep_view)

        self._tried = entry
        self._tasks.start(load(), key=self)

    def show_pair(self, pair: Pair, keep_view: bool) -> None:
        """Show an image of a comparison. It is not noted among the recent files, which a set would crowd out."""
        self._state.show(pair.still, pair.reference, keep_view)
        if pair.problem:
            self._banner.complain(pair.problem)

    def open_sample(self) -> None:
        self._tasks.cancel(self)
        self.show(*sample())

    def paste(self) -> None:
        self.open_data(QGuiApplication.clipboard().mimeData(), "Pasted image")

    def open_data(self, data: QMimeData, name: str) -> None:
        """Open what was pasted or dropped."""
        if len(paths := local_paths(data)) > 1:
            self.open_paths(paths)
            return
        if isinstance(content := best_content(data), Path):
            self.open_paths([content])
            return

        async def load() -> None:
            self._state.show(decoded_still(await self._tasks.in_thread(decode_content, content, name), name))

        self._tasks.start(load(), key=self)

    def step(self, direction: int) -> None:
        """Open the next or the previous image in the set's list or else in the folder, at the same place and zoom."""
        state, order = self._state, self._state.set_order
        if isinstance(entry := self._tried if self._tried in order else state.entry, Entry):
            self.open_entry(order[(order.index(entry) + direction) % len(order)])
        elif current := self._tried if isinstance(self._tried, Path) else state.path:
            paths = sorted({current, *images_in(current.parent)}, key=lambda path: natural_order(path.name))
            self._tried = paths[(paths.index(current) + direction) % len(paths)]
            self.open_file(self._tried, keep_view=True)

    def _list_recent(self, menu: QMenu) -> None:
        for path in self._settings.recent:
            menu.addAction(str(path).replace("&", "&&"), partial(self.open_file, path))
        menu.addSeparator()
        menu.addAction("&Clear the list", lambda: self._settings.put(recent=[]))

    def _forget_step(self) -> None:
        self._tried = None


def natural_order(name: str) -> tuple[list[int | str], str]:
    """Return a sort key that puts shot2 before shot10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
