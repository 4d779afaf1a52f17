"""Names the ways in which a view can show the source."""

from enum import Enum, auto
from typing import NamedTuple

from engine import methods
from viewer.state.source import Still

EVERYDAY_NAMES = {"itsrn": "Sharp: ITSRN++", "bicubic": "Smooth: bicubic", "nearest": "Raw pixels: nearest neighbour"}
"""The toolbar offers these methods by what they do, which stands before the colon."""


def everyday_title(method: str) -> str:
    """Name a built-in method as the toolbar and the menus do."""
    return EVERYDAY_NAMES.get(method) or methods.title_of(method)


class Kind(Enum):
    RESULT = auto()
    REFERENCE = auto()
    ERROR = auto()


class Rendition(NamedTuple):
    """A rendition is one thing that can fill a view: a method's result, that result's error, or the reference."""

    method: str
    kind: Kind = Kind.RESULT
    version: Still | None = None
    """While two versions of a screen are open, this says which of them is shown."""


RAW = Rendition("nearest")
BICUBIC = Rendition("bicubic")
REFERENCE = Rendition("bicubic", Kind.REFERENCE)
