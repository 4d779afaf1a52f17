"""Coroutines started from the window. Nothing here nests an event loop, which would stall the other tasks."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from engine.errors import CrispZoomError
from engine.saving import OUTPUT_SUFFIXES

Result = TypeVar("Result")
_SAVE_FILTERS = {"PNG (*.png)": ".png", "JPEG (*.jpg *.jpeg)": ".jpg", "WebP (*.webp)": ".webp", "TIFF (*.tif)": ".tif"}


class Tasks:
    def __init__(self, complain: Callable[[str], None]) -> None:
        self._complain = complain
        self._running: dict[Hashable, asyncio.Task[object]] = {}
        self._threads = ThreadPoolExecutor(3, "crispzoom-files")

    def start(self, work: Coroutine[Any, Any, object], lane: Hashable = None) -> None:
        """A task in a named lane cancels the one before it."""
        lane = lane or object()
        self.cancel(lane)
        self._running[lane] = task = asyncio.get_event_loop().create_task(work)
        task.add_done_callback(lambda _: self._finished(lane, task))

    def cancel(self, lane: Hashable) -> None:
        if task := self._running.get(lane):
            task.cancel()

    def is_running(self, lane: Hashable = None) -> bool:
        """In that lane, or in any."""
        return lane in self._running if lane else bool(self._running)

    async def in_thread(self, function: Callable[..., Result], *arguments: object) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """For work that is not a task."""
        try:
            yield
        except Exception as error:
            self.report(error)

    def report(self, error: BaseException) -> None:
        if isinstance(error, CrispZoomError):
            self._complain(str(error))
        elif isinstance(error, MemoryError):
            self._complain("There is not enough memory for that.")
        else:
            logging.getLogger("crispzoom").error("unexpected error", exc_info=error)
            self._complain(f"Something went wrong: {type(error).__name__}: {error}")

    async def close(self) -> None:
        tasks = list(self._running.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._threads.shutdown(cancel_futures=True)

    def _finished(self, lane: Hashable, task: asyncio.Task[object]) -> None:
        if self._running.get(lane) is task:
            del self._running[lane]
        if not task.cancelled() and (error := task.exception()):
            self.report(error)


def resolver(future: asyncio.Future[Result]) -> Callable[[Result], None]:
    """A slot that gives `future` its result, unless it has one or was cancelled."""

    def resolve(result: Result) -> None:
        if not future.done():
            future.set_result(result)

    return resolve


async def answer(dialog: QDialog) -> int:
    """Show a dialog and wait for its result code. It is deleted once the caller next waits."""
    closed: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(resolver(closed))
    dialog.open()
    try:
        return await closed
    finally:
        dialog.close()
        dialog.deleteLater()
        if parent := dialog.parentWidget():
            parent.activateWindow()


async def file_to_open(parent: QWidget, title: str, folder: Path, name_filter: str) -> Path | None:
    dialog = QFileDialog(parent, title, str(folder), f"{name_filter};;All files (*)")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return Path(dialog.selectedFiles()[0]) if await answer(dialog) else None


async def file_to_save(parent: QWidget, title: str, folder: Path, name: str) -> Path | None:
    """A name without an image's suffix gets the chosen type's. No file is replaced without the dialog asking."""
    dialog = QFileDialog(parent, title, str(folder), ";;".join(_SAVE_FILTERS))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(name)
    if not await answer(dialog):
        return None
    if (path := Path(dialog.selectedFiles()[0])).suffix.lower() in OUTPUT_SUFFIXES:
        return path
    path = path.with_name(path.name + _SAVE_FILTERS.get(dialog.selectedNameFilter(), ".png"))
    return await file_to_save(parent, title, path.parent, path.name) if path.exists() else path
