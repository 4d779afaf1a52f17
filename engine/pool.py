"""The threads on which CPU kernels run, one tile to a thread."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

import numba

Result = TypeVar("Result")

THREADS: int = min(numba.config.NUMBA_NUM_THREADS, 8)
"""Past eight, the threads mostly wait for the GIL between kernels."""

POOL = ThreadPoolExecutor(THREADS, "crispzoom-tile")


def in_order(jobs: Iterable[Callable[[], Result]]) -> Generator[Result]:
    """Run the jobs on the pool, a few ahead of the consumer. Once this is closed, none of them is running."""
    running: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            running.append(POOL.submit(job))
            if len(running) > 4 * THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        abandon(running)


def abandon(futures: Iterable[Future[Result]]) -> None:
    """Cancel those that have not started, and wait for the rest."""
    wait([future for future in futures if not future.cancel()])
