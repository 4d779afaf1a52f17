"""A source is the pixels that the window shows: a still image, or a frame of the live magnifier.

Nobody writes to a source's pixels, so every thread may read them.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from engine.evaluation.protocols import Protocol
from engine.geometry import Rect
from engine.images import Dpi, Pixels

FileStamp = tuple[int, int]
"""A stamp is a file's modification time and size, which tell one version of it from the next."""


class Reduction(NamedTuple):
    """A reduction says how an input is made from the image that then serves as its reference."""

    factor: float
    protocol: Protocol
    jpeg_quality: int | None = None

    def gives_same_pixels(self, other: "Reduction") -> bool:
        same_filter = self.protocol.matlab_reduction == other.protocol.matlab_reduction
        return same_filter and (self.factor, self.jpeg_quality) == (other.factor, other.jpeg_quality)


@dataclass(frozen=True, eq=False)
class Still:
    """A still is an image that does not change: a file, a paste or a capture."""

    pixels: Pixels
    name: str
    path: Path | None = None
    """The path is None for a capture or a paste, which exists nowhere else."""
    stamp: FileStamp | None = None
    """The file had this stamp when it was read."""
    dpi: Dpi | None = None
    reduced_from: "Still | None" = None
    reduction: Reduction | None = None

    @property
    def origin(self) -> Path | None:
        """This is the file from which the still was read or reduced."""
        return (self.reduced_from or self).path

    @property
    def rect(self) -> Rect:
        return Rect.of_array(self.pixels.shape)

    def continues(self, other: "Source | None") -> bool:
        """Return whether pictures made of `other` are of use for this source, which holds only for itself."""
        return self is other


@dataclass(frozen=True, eq=False)
class LiveMonitor:
    """The engine's tile grid is fixed to this monitor for one live session, so that a moving region is only a pan."""

    width: int
    height: int


@dataclass(frozen=True, eq=False)
class LiveFrame:
    """A live frame is one grab of the live magnifier's region."""

    name: ClassVar[str] = "Live"
    pixels: Pixels
    monitor: LiveMonitor
    corner: tuple[int, int]
    """The frame's top left pixel lies here on its monitor."""
    grabbed_at: float
    """The time of the grab is by `time.monotonic()`."""
    covered: tuple[Rect, ...] = ()
    """These parts are under our own windows, and hold the last pixels that were seen there."""

    @property
    def rect(self) -> Rect:
        return Rect.of_array(self.pixels.shape)

    def continues(self, other: "Source | None") -> bool:
        """Return whether `other` is a frame of the same monitor in the same live session."""
        return isinstance(other, LiveFrame) and self.monitor is other.monitor


Source = Still | LiveFrame
