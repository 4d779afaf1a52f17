"""Runs the coroutines that the window starts. Nothing here nests an event loop, which would stall the other tasks."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from engine.errors import CrispZoomError

Result = TypeVar("Result")


class Tasks:
    def __init__(self, complain: Callable[[str], None]) -> None:
        self._complain = complain
        self._running: dict[Hashable, asyncio.Task[object]] = {}
        self._threads = ThreadPoolExecutor(3, "crispzoom-files")
        self._is_closing = False

    def start(self, work: Coroutine[Any, Any, object], key: Hashable = None) -> None:
        """Start `work`, and report it if it fails. A task that has a key cancels the last one with that key."""
        if self._is_closing:  # A timer may still fire while the window is taken down.
            work.close()
            return
        key = key or object()
        self.cancel(key)
        self._running[key] = task = asyncio.get_event_loop().create_task(work)
        task.add_done_callback(lambda _: self._finished(key, task))

    def cancel(self, key: Hashable) -> None:
        if task := self._running.get(key):
            task.cancel()

    def is_running(self, key: Hashable = None) -> bool:
        """Return whether the task with this key is running or, without a key, whether any is."""
        return (key in self._running and not self._running[key].done()) if key else bool(self._running)

    async def in_thread(self, function: Callable[..., Result], *arguments: object) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Report an exception in the block to the user, as that of a task would be."""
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
        self._is_closing, tasks = True, list(self._running.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._threads.shutdown(cancel_futures=True)

    def _finished(self, key: Hashable, task: asyncio.Task[object]) -> None:
        if self._running.get(key) is task:
            del self._running[key]
        if not task.cancelled() and (error := task.exception()):
            self.report(error)


def resolver(future: asyncio.Future[Result]) -> Callable[[Result], None]:
    """Make a slot that gives `future` its result, unless it has one or was cancelled."""

    def resolve(result: Result) -> None:
        if not future.done():
            future.set_result(result)

    return resolve
