"""Pairs two versions of one screen, which the window shows in the same view."""

from typing import NamedTuple

from engine.errors import printable
from engine.geometry import Rect
from viewer.state.source import Source, Still

_LEAST_LIKENESS = 0.8


class Versions(NamedTuple):
    first: Still
    second: Still

    @property
    def rect(self) -> Rect:
        """This rectangle holds both. Their top left corners coincide."""
        return self.first.rect | self.second.rect

    @property
    def are_alike_in_size(self) -> bool:
        """Whether the sizes suggest one screen. A page that is captured whole keeps its width, and any height."""
        shared, whole = self.first.rect & self.second.rect, self.rect
        likeness = min(shared.width / whole.width, shared.height / whole.height)
        return shared.width == whole.width or likeness >= _LEAST_LIKENESS

    def other_than(self, version: Source | None) -> Still:
        return self.second if version is self.first else self.first

    def letter_of(self, version: Source | None) -> str:
        return "A" if version is self.first else "B"

    def title_of(self, version: Still) -> str:
        """Name a version by its letter and its file. Files of the same name are told apart by their folders."""
        name, other = version.name, self.other_than(version)
        if version.path and other.path and version.path.name == other.path.name:
            folders = zip(reversed(version.path.parts), reversed(other.path.parts), strict=False)
            name = next((f"{printable(own)}/{name}" for own, theirs in folders if own != theirs), name)
        return f"{self.letter_of(version)}: {name}"
