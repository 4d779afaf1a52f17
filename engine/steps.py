"""Long work is written as a generator. It yields how far along it is, from 0 to 1, and returns its result.

Whoever drives it can show progress, do something more urgent between steps, or close it to cancel.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeAlias, TypeVar

Result = TypeVar("Result")
Report = TypeVar("Report")
Steps: TypeAlias = Generator[float, None, Result]


def finish(steps: Steps[Result], on_progress: Callable[[float], object] = lambda _: None) -> Result:
    """Do all of the work at once, and return its result."""
    driver = reporting(steps, on_progress)
    try:
        while True:
            next(driver)
    except StopIteration as end:
        result: Result = end.value
        return result


def reporting(steps: Steps[Result], report: Callable[[float], Report]) -> Generator[Report, None, Result]:
    """Do the same work, but yield `report(progress)` at each step."""
    with closing(steps):
        try:
            while True:
                yield report(next(steps))
        except StopIteration as end:
            result: Result = end.value
            return result


def as_part(steps: Steps[Result], done: int, parts: int) -> Steps[Result]:
    """Do the same work, but report it as one of several equal parts, of which `done` are finished."""
    return reporting(steps, lambda progress: (done + progress) / parts)
