"""What a paper's figure holds. Setting text in any script takes a toolkit, so the viewer lays it out and saves it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.geometry import Rect
from engine.images import Pixels


class Panel(NamedTuple):
    pixels: Pixels
    captions: tuple[str, ...] = ()
    box: Rect | None = None
    """This part of the pixels is outlined."""


@dataclass(frozen=True)
class Figure:
    overview: Panel
    rows: Sequence[Sequence[Panel]]
    """These stand beside the overview, each in a cell of the first one's shape."""
    notes: Sequence[str]
