"""Brings images in: from files, folders, the clipboard and drops. Whatever fails leaves the current image."""

import re
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from engine.images import images_in
from engine.reference import Reference
from viewer.context import Context
from viewer.files.pasting import best_content, decode_content
from viewer.files.reading import decoded_still, file_stamp, read_still, sample
from viewer.state.source import FileStamp, Still
from viewer.ui.commands import Command, Commands, Menu, Section
from viewer.ui.dialogs import IMAGE_FILTER, file_to_open

_POLL_MS = 250
"""The open file is polled, because a watch ends when its folder is deleted or moved, and misses network disks."""


class Opener(QObject):
    """Opens images, and reloads the open file when it changes. A newer request cancels an older one."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self._state, self._tasks = context.state, context.tasks
        self._settings, self._window = context.settings, context.window
        self._tried: Path | None = None
        """Stepping through the folder has got this far, so that a bad file or a held key does not stop it."""
        self._watched: Still | None = None
        self._read_stamp: FileStamp | None = None
        self._polled_stamp: FileStamp | None = None
        self._polling = QTimer(self, interval=_POLL_MS)
        self._polling.timeout.connect(self._reload_if_changed)
        self._state.source_changed.connect(self._watch)

    def commands(self) -> Commands:
        state = self._state

        def step(name: str, text: str, key: str, direction: int) -> Command:
            return Command(name, text, partial(self.step, direction), (key,), lambda: state.path, repeats=True)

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
            if path := await file_to_open(self._window, "Open an image", self._settings.recent_folder, IMAGE_FILTER):
                self.open_file(path)

        self._tasks.start(ask())

    def open_file(self, path: Path, keep_view: bool = False) -> None:
        async def load() -> None:
            self.show(await self._tasks.in_thread(read_still, path), keep_view=keep_view)

        self._tasks.start(load(), key=self)

    def open_sample(self) -> None:
        self._tasks.cancel(self)
        self.show(*sample())

    def paste(self) -> None:
        self.open_data(QGuiApplication.clipboard().mimeData(), "Pasted image")

    def open_data(self, data: QMimeData, name: str) -> None:
        """Open what was pasted or dropped."""
        if isinstance(content := best_content(data), Path):
            self.open_file(content)
            return

        async def load() -> None:
            self._state.show(decoded_still(await self._tasks.in_thread(decode_content, content, name), name))

        self._tasks.start(load(), key=self)

    def step(self, direction: int) -> None:
        """Open the next or the previous image in the folder, at the same place and zoom."""
        if (current := self._tried or self._state.path) is None:
            return
        paths = sorted({current, *images_in(current.parent)}, key=_natural_order)
        self._tried = paths[(paths.index(current) + direction) % len(paths)]
        self.open_file(self._tried, keep_view=True)

    def _list_recent(self, menu: QMenu) -> None:
        for path in self._settings.recent:
            menu.addAction(str(path).replace("&", "&&"), partial(self.open_file, path))
        menu.addSeparator()
        menu.addAction("&Clear the list", lambda: self._settings.put(recent=[]))

    def _watch(self) -> None:
        if (source := self._state.still) is self._watched:
            return
        self._watched, self._tried = source, None
        if source and source.path:
            self._read_stamp = source.stamp
            self._polling.start()
        else:
            self._polling.stop()

    def _reload_if_changed(self) -> None:
        """Reload once the file has changed and then stayed the same for one interval, so that it is whole."""
        old = self._state.still
        if not (old and (path := old.path)):
            return
        stamp, before = file_stamp(path), self._polled_stamp
        self._polled_stamp = stamp
        if stamp != before or stamp in (None, self._read_stamp):
            return
        self._read_stamp = stamp

        async def reload() -> None:
            source = await self._tasks.in_thread(read_still, path)
            if self._state.source is old:
                self._state.show(source, self._state.reference if source.rect == old.rect else None, keep_view=True)

        self._tasks.start(reload(), key="reload")


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    """Return a sort key that puts shot2 before shot10."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
