"""Brings images in: from files, folders, the clipboard and drops. Whatever fails leaves the current image."""

import re
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from engine.images import SUFFIXES, images_in
from engine.reference import Reference
from viewer.pasting import best_content, decode_content
from viewer.settings import Settings
from viewer.source import Source, decoded_source, file_source, file_stamp, sample
from viewer.state import State
from viewer.tasks import Tasks, file_to_open

IMAGE_FILTER = f"Images ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in SUFFIXES)})"
_POLL_MS = 250
"""The open file is polled, because a watch ends when its folder is deleted or moved, and misses network disks."""


class Opener(QObject):
    """A newer request to open something cancels an older one."""

    reference_came = Signal()

    def __init__(self, state: State, tasks: Tasks, settings: Settings, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._tasks, self._settings, self._window = state, tasks, settings, window
        self._tried: Path | None = None
        """Where stepping through the folder has got to, so that a bad file or a held key does not stop it."""
        self._watched: Source | None = None
        self._read_stamp: tuple[int, int] | None = None
        self._polled_stamp: tuple[int, int] | None = None
        self._polling = QTimer(self, interval=_POLL_MS)
        self._polling.timeout.connect(self._reload_if_changed)
        state.changed.connect(self._watch)

    @property
    def folder(self) -> Path:
        """Where file dialogs start."""
        return next((path.parent for path in self._settings.recent if path.parent.is_dir()), Path.cwd())

    def show(self, source: Source, reference: Reference | None = None, keep_view: bool = False) -> None:
        self._state.show(source, reference, keep_view)
        if source.path:
            self._settings.add_recent(source.path)
        if reference:
            self.reference_came.emit()

    def browse(self) -> None:
        async def ask() -> None:
            if path := await file_to_open(self._window, "Open an image", self.folder, IMAGE_FILTER):
                self.open_file(path)

        self._tasks.start(ask())

    def open_file(self, path: Path, keep_view: bool = False) -> None:
        async def load() -> None:
            self.show(await self._tasks.in_thread(file_source, path), keep_view=keep_view)

        self._tasks.start(load(), lane=self)

    def open_sample(self) -> None:
        self._tasks.cancel(self)
        self.show(*sample())

    def open_data(self, data: QMimeData, name: str) -> None:
        """Open what was pasted or dropped."""
        if isinstance(content := best_content(data), Path):
            self.open_file(content)
            return

        async def load() -> None:
            self._state.show(decoded_source(await self._tasks.in_thread(decode_content, content, name), name))

        self._tasks.start(load(), lane=self)

    def step(self, direction: int) -> None:
        """To the next or the previous image in the folder, at the same place and zoom."""
        if (current := self._tried or (self._state.source.path if self._state.source else None)) is None:
            return
        paths = sorted({current, *images_in(current.parent)}, key=_natural_order)
        self._tried = paths[(paths.index(current) + direction) % len(paths)]
        self.open_file(self._tried, keep_view=True)

    def _watch(self) -> None:
        if (source := self._state.source) is self._watched:
            return
        self._watched, self._tried = source, None
        if source and source.path:
            self._read_stamp = source.stamp
            self._polling.start()
        else:
            self._polling.stop()

    def _reload_if_changed(self) -> None:
        """Reload once the file has changed and then stayed the same for one interval, so that it is whole."""
        old = self._state.source
        if not (old and (path := old.path)):
            return
        stamp, before = file_stamp(path), self._polled_stamp
        self._polled_stamp = stamp
        if stamp != before or stamp in (None, self._read_stamp):
            return
        self._read_stamp = stamp

        async def reload() -> None:
            source = await self._tasks.in_thread(file_source, path)
            if self._state.source is old:
                self._state.show(source, self._state.reference if source.rect == old.rect else None, keep_view=True)

        self._tasks.start(reload(), lane="reload")


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    """shot2 before shot10."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
