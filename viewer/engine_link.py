"""The GUI thread reaches the engine thread through this link."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Generator, Hashable
from enum import IntEnum, auto
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from engine.methods import is_slow
from engine.render.thread import EngineThread, Job
from engine.steps import Steps, reporting

Reply = TypeVar("Reply")


class Priority(IntEnum):
    """The engine works in this order. A slow method goes after quick ones, and waits while the main view moves."""

    MAIN_VIEW = 0
    LOADING = auto()
    PANEL = auto()
    SLOW_PANEL = auto()
    EXPORT = auto()
    REGION_SCORES = auto()
    SLOW_REGION_SCORES = auto()
    WHOLE_SCORES = auto()
    SLOW_WHOLE_SCORES = auto()
    SLOW_SET_SCORES = auto()

    def for_method(self, method: str) -> Priority:
        return Priority[f"SLOW_{self.name}"] if is_slow(method) else self


class EngineLink(QObject):
    """Runs generators on the engine thread, and calls back on the GUI thread. Only the GUI thread may use it."""

    _called_back = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._thread, self._open = EngineThread(), True
        self._called_back.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        key: Hashable,
        priority: Priority,
        steps: Generator[Reply | None, None, Any],
        on_reply: Callable[[Reply], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        """Start a job in place of the one that has the same key. Replies that the old one has sent still arrive."""
        callbacks = self._on_gui_thread(on_reply), self._on_gui_thread(on_error)
        self._thread.submit(key, Job(steps, *callbacks, priority, waits_for_pause=priority.name.startswith("SLOW")))

    def cancel(self, key: Hashable) -> None:
        self._thread.cancel(key)

    async def run(
        self, priority: Priority, steps: Steps[Reply], on_progress: Callable[[float], object] | None = None
    ) -> Reply:
        """Run `steps` on the engine thread and return their result. Cancelling the task cancels them."""
        future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        percent = -1

        def report(progress: float) -> Callable[[], object] | None:
            nonlocal percent
            before, percent = percent, int(100 * progress)
            return partial(on_progress, progress) if on_progress and percent != before else None

        def calls() -> Generator[Callable[[], object] | None]:
            yield partial(future.set_result, (yield from reporting(steps, report)))

        def unless_done(call: Callable[[], object]) -> None:
            if not future.done():
                call()

        self.submit(
            future, priority, calls(), unless_done, lambda error: unless_done(partial(future.set_exception, error))
        )
        try:
            return await future
        finally:
            self.cancel(future)

    def close(self) -> None:
        """End the engine thread, after waiting for the step that is running."""
        self._open = False
        self._thread.close()

    def _on_gui_thread(self, callback: Callable[[Any], object]) -> Callable[[Any], None]:
        return lambda value: self._called_back.emit(partial(callback, value))

    def _deliver(self, call: Callable[[], object]) -> None:
        if self._open:
            call()
