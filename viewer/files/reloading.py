"""Loads an open file again when it changes on disk."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from viewer.context import Context
from viewer.files.reading import file_stamp, read_still
from viewer.state.source import FileStamp, Still

_POLL_MS = 250
"""Open files are polled, because a watch ends when its folder is deleted or moved, and misses network disks."""


@dataclass
class _Watch:
    path: Path
    read_stamp: FileStamp | None
    polled_stamp: FileStamp | None = None


class Reloader(QObject):
    """Watches the file on show, and that of the other version if there is one."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self._state, self._tasks = context.state, context.tasks
        self._watches: dict[Still, _Watch] = {}
        self._polling = QTimer(self, interval=_POLL_MS)
        self._polling.timeout.connect(self._poll)
        self._state.source_changed.connect(self._watch)
        self._state.versions_changed.connect(self._watch)

    def _watch(self) -> None:
        self._watches = {
            still: self._watches.get(still) or _Watch(still.path, still.stamp)
            for still in self._state.versions or [self._state.still]
            if still and still.path
        }
        if self._watches:
            self._polling.start()
        else:
            self._polling.stop()

    def _poll(self) -> None:
        """Reload a file once it has changed and then stayed the same for one interval, so that it is whole."""
        for still, watch in self._watches.items():
            before, watch.polled_stamp = watch.polled_stamp, file_stamp(watch.path)
            if watch.polled_stamp == before and before not in (None, watch.read_stamp):
                watch.read_stamp = before
                self._tasks.start(self._reload(still, watch.path), key=still)

    async def _reload(self, old: Still, path: Path) -> None:
        self._state.renew(old, await self._tasks.in_thread(read_still, path))
