"""Brings images in: from files, folders, the clipboard and drops. Whatever fails leaves the current image."""

import io
import re
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QMimeData, QObject, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from engine.errors import CrispZoomError
from engine.evaluation.reference import Reference
from engine.images import SUFFIXES, check_size, decode_image, images_in
from viewer.qt_images import pixels_of
from viewer.settings import Settings
from viewer.source import Source, file_source, file_stamp, sample
from viewer.state import State
from viewer.tasks import Tasks, file_to_open

IMAGE_FILTER = f"Images ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in SUFFIXES)})"
_SETTLE_MS = 250


def local_file(data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)


class Opener(QObject):
    """A newer request to open something cancels an older one."""

    reference_came = Signal()

    def __init__(self, state: State, tasks: Tasks, settings: Settings, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._tasks, self._settings, self._window = state, tasks, settings, window
        self._tried: Path | None = None
        """Where stepping through the folder has got to, so that a bad file or a held key does not stop it."""
        self._watched: Source | None = None
        self._stamp: tuple[int, int] | None = None
        self._watcher = QFileSystemWatcher(self)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._watcher.fileChanged.connect(self._touched)
        self._watcher.directoryChanged.connect(self._touched)  # Many programs save by renaming a new file into place.
        self._settling.timeout.connect(self._reload_if_changed)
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
        """What was pasted or dropped."""
        if path := local_file(data):
            self.open_file(path)
            return
        # The owner's PNG, if it offers one, takes the same way in as a file, colour profile and limits included.
        encoded, image = bytes(data.data("image/png").data()), None
        if not encoded and not isinstance(image := data.imageData(), QImage):
            raise CrispZoomError("That is neither an image nor a file on this computer.")

        def decode() -> Source:
            if image is None:
                return Source(decode_image(io.BytesIO(encoded), name).pixels, name)
            if image.isNull():
                raise CrispZoomError(f"{name}: the image is empty or damaged")
            check_size(image.width(), image.height(), name)
            return Source(pixels_of(image), name)

        async def load() -> None:
            self._state.show(await self._tasks.in_thread(decode))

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
        if watched := self._watcher.files() + self._watcher.directories():
            self._watcher.removePaths(watched)
        if source and source.path:
            self._stamp = source.stamp
            self._settling.start()  # It may have changed while it was one step back.
            self._watcher.addPaths([str(source.path), str(source.path.parent)])

    def _touched(self) -> None:
        self._settling.start()

    def _reload_if_changed(self) -> None:
        old = self._state.source
        if not (old and (path := old.path)) or (stamp := file_stamp(path)) in (None, self._stamp):
            return
        self._stamp = stamp
        self._watcher.addPath(str(path))

        async def reload() -> None:
            source = await self._tasks.in_thread(file_source, path)
            if self._state.source is old:
                self._state.show(source, self._state.reference if source.rect == old.rect else None, keep_view=True)

        self._tasks.start(reload(), lane="reload")


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    """shot2 before shot10."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
