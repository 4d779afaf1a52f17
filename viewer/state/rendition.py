"""Names the ways in which a view can show the source."""

from enum import Enum, auto
from typing import NamedTuple

from engine import methods
from viewer.state.source import Still

EVERYDAY_NAMES = {"itsrn": "Sharp: ITSRN++", "bicubic": "Smooth: bicubic", "nearest": "Raw pixels: nearest neighbour"}
"""The toolbar offers these methods by what they do, which stands before the colon."""


def everyday_title(method: str) -> str:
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

    @property
    def title(self) -> str:
        if self.kind is Kind.REFERENCE:
            return "Reference"
        return methods.title_of(self.method) + (": difference from the reference" if self.kind is Kind.ERROR else "")

    @property
    def only_enlarges(self) -> bool:
        """Whether this rendition shows the source's own area average at scales up to 1."""
        return self.kind is Kind.RESULT and not methods.is_result_image(self.method)


RAW = Rendition("nearest")
BICUBIC = Rendition("bicubic")
REFERENCE = Rendition("bicubic", Kind.REFERENCE)
