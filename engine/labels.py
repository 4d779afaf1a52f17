"""The `LABEL=THING` form in which methods and data sets are given the names that tables show."""

from collections.abc import Callable


def split_label(text: str, exists: Callable[[str], bool]) -> tuple[str | None, str]:
    """Return the label, if there is one, and the rest.

    Both a label and a file's name may hold `=`, so the rest is the longest one that exists. If none does, the label
    ends at the first `=`, and whoever uses the rest will report it as missing.
    """
    splits = [(text[:index], text[index + 1 :]) for index, letter in enumerate(text) if letter == "=" and index]
    readings: list[tuple[str | None, str]] = [(None, text), *splits]
    return next((reading for reading in readings if exists(reading[1])), readings[1 if splits else 0])
