"""The engine thread: it owns the device, and always works on the most urgent of the latest requests."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Reply = TypeVar("Reply")
_PAUSE_SECONDS = 0.15


@dataclass(frozen=True, eq=False)
class Job(Generic[Reply]):
    """Work for the engine thread, where all of it runs. Each `yield` is a chance to be overtaken or cancelled."""

    steps: Generator[Reply | None, None, Any]
    on_reply: Callable[[Reply], object]
    """This is called with each value that `steps` yields, other than None."""
    on_error: Callable[[Exception], object]
    priority: int = 0
    """A lower priority goes first, and among equals the earlier request does."""
    waits_for_pause: bool = False
    """A job with long steps waits for a pause in the jobs of priority 0, which would otherwise wait for it."""


class EngineThread:
    """Steps the most urgent job. Its methods may be called from any thread, and only `close` waits."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._jobs: dict[Hashable, Job[Any]] = {}
        self._cancelled: list[Job[Any]] = []
        self._closing = False
        self._pause_starts = 0.0
        self._thread = threading.Thread(target=self._work, name="crispzoom-engine")
        self._thread.start()

    def submit(self, key: Hashable, job: Job[Any]) -> None:
        """Start `job`, and cancel the one that was submitted with the same key."""
        with self._changed:
            self.cancel(key)
            if not self._closing:
                self._jobs[key] = job
            if job.priority == 0:
                self._pause_starts = time.monotonic() + _PAUSE_SECONDS

    def cancel(self, key: Hashable) -> None:
        """Cancel the job with this key. A step that is running still finishes, and may reply."""
        with self._changed:
            if key in self._jobs:
                self._cancelled.append(self._jobs.pop(key))
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            for key in list(self._jobs):
                self.cancel(key)
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while self._take_turn():
            pass

    def _take_turn(self) -> bool:
        """Run one step. This is a function of its own, so that a finished job's pixels are let go at once."""
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._cancelled or self._closing)
            cancelled, self._cancelled = self._cancelled, []
            hurried = self._pause_starts - time.monotonic()
            ready = [(key, job) for key, job in self._jobs.items() if hurried <= 0 or not job.waits_for_pause]
            urgent = min(ready, key=lambda item: item[1].priority, default=None)
            if not (urgent or cancelled or self._closing):
                self._changed.wait(hurried)
                return True
        for job in cancelled:
            job.steps.close()
        if urgent and not self._step(urgent[1]):
            with self._changed:
                if self._jobs.get(urgent[0]) is urgent[1]:
                    del self._jobs[urgent[0]]
        return bool(urgent or cancelled) or not self._closing

    @staticmethod
    def _step(job: Job[Any]) -> bool:
        try:
            if (reply := next(job.steps)) is not None:
                job.on_reply(reply)
        except StopIteration:
            return False
        except Exception as error:
            job.on_error(error)
            return False
        return True
