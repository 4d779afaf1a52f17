"""A result is what a folder of results has for one image."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from engine.images import Pixels
from engine.methods import Method
from viewer.state.source import FileStamp


class Match(NamedTuple):
    """A match is one version of an image's file in a folder of results, or else the reason why there is no file."""

    path: Path | None = None
    stamp: FileStamp | None = None
    problem: str = ""


@dataclass(frozen=True, eq=False)
class Result:
    """A result has a method that shows it, or else a problem."""

    match: Match = field(default_factory=Match)
    problem: str = ""
    method: Method | None = None
    pixels: Pixels | None = None
    """The method only borrows these, so they go when the result does, whichever of the engine's caches has it."""
