"""How commands talk to the user: one-line messages and a progress bar, both on stderr."""

import functools
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from tqdm import tqdm

from engine.errors import CrispZoomError, printable


def tell(message: str) -> None:
    tqdm.write(f"crispzoom: {printable(message)}", file=sys.stderr)


@contextmanager
def telling_image_warnings() -> Iterator[None]:
    """Tell the user what reading an image logs, once, however often the image is read."""
    tell_once = functools.cache(tell)

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            tell_once(record.getMessage())

    logger, handler = logging.getLogger("crispzoom.images"), Handler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@functools.cache
def say_why_cpu(reason: str) -> None:
    """Say once why the GPU that was asked for is not used."""
    if reason:
        tell(f"running on the CPU: {reason}")


def check_free(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise CrispZoomError(f"{path}: already exists; give --force to replace it")


def check_not_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """By the files' identity, so that a link or another spelling does not hide one."""
    identities = {_identity(path) for path in inputs if path.exists()}
    for path in outputs:
        if path.exists() and _identity(path) in identities:
            raise CrispZoomError(f"{path}: is an input, and would be replaced; choose another output")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


class Progress:
    """A bar over a number of items. It shows only on a terminal."""

    def __init__(self, items: int) -> None:
        self._done = 0
        bar_format = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        self._bar = tqdm(total=items, disable=None, leave=False, miniters=0, bar_format=bar_format)

    def within(self, fraction: float) -> None:
        self._bar.update(self._done + fraction - self._bar.n)

    def next(self) -> None:
        self._done += 1
        self.within(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()
