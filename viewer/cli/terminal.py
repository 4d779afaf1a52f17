"""Commands talk to the user through one-line messages and a progress bar, both on stderr."""

import functools
import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from tqdm import tqdm

from engine.errors import printable


def tell(message: str) -> None:
    tqdm.write(f"crispzoom: {printable(message)}", file=sys.stderr)


def print_table(text: str) -> None:
    """Print as UTF-8, which LaTeX and Markdown expect, although Windows would encode a redirected table otherwise."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    print(text, flush=True)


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


class Progress:
    """A progress bar shows only on a terminal. It counts its items too, if there are several and they have a `unit`."""

    def __init__(self, items: int, unit: str = "") -> None:
        self._done = 0
        count = f"{{desc}}/{items} {unit}, " if unit and items > 1 else ""
        bar_format = "{percentage:3.0f}%|{bar}| " + count + "{elapsed}<{remaining}"
        self._bar = tqdm(desc="0", total=items, disable=None, leave=False, miniters=0, bar_format=bar_format)

    def within(self, fraction: float) -> None:
        self._bar.desc = str(int(self._done + fraction + 1e-9))  # Only finished items count, and tqdm would round up.
        self._bar.update(self._done + fraction - self._bar.n)

    def next(self) -> None:
        self._done += 1
        self.within(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()
