"""An image set is a test set as the window has it: which input goes with which reference. It holds no pixels."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engine.evaluation.protocols import Protocol
from viewer.state.source import Reduction, Source, Still


@dataclass(frozen=True)
class Entry:
    """An entry is one image of a set. It has both of its files, or else a problem that says why not."""

    name: str
    image: Path | None
    """This file is opened: the input, or the reference itself in a set that reduces its references."""
    reference: Path | None
    problem: str = ""


@dataclass(frozen=True, eq=False)
class ImageSet:
    name: str
    references: Path
    inputs: Path | None
    """Ready-made inputs are in this folder. Without one, the references are reduced."""
    scale: float
    jpeg_quality: int | None
    entries: tuple[Entry, ...]
    """The references come in the order in which `crispzoom eval` scores them, and then the inputs that have none."""

    @cached_property
    def reference_paths(self) -> list[Path]:
        return [entry.reference for entry in self.entries if entry.reference]

    def reduction(self, protocol: Protocol) -> Reduction | None:
        """Say how the inputs are made, unless they are ready-made."""
        return None if self.inputs else Reduction(self.scale, protocol, self.jpeg_quality)

    def entry_at(self, image: Path | None) -> Entry | None:
        return self._by_image.get(image) if image else None

    def entry_of(self, source: Source | None) -> Entry | None:
        """Return the entry that a source shows, if it is one of this set's."""
        if not isinstance(source, Still):
            return None
        original = source if self.inputs else source.reduced_from
        return self.entry_at(original.path) if original else None

    @cached_property
    def _by_image(self) -> dict[Path, Entry]:
        return {entry.image: entry for entry in self.entries if entry.image}
