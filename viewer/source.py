"""The pixels that the window shows, and where they came from."""

from dataclasses import dataclass
from pathlib import Path

from engine.bundled import ASSETS
from engine.errors import printable
from engine.geometry import Rect
from engine.images import DecodedImage, Dpi, Pixels, decode_file, read_image
from engine.reference import Reference


@dataclass(frozen=True, eq=False)
class Plane:
    """A monitor during one live session. The engine's tile grid is fixed to it, so a moving region is only a pan."""

    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Source:
    """Nobody writes to `pixels`, so every thread may read them."""

    pixels: Pixels
    name: str
    path: Path | None = None
    """None for a capture or a paste, which exists nowhere else."""
    stamp: tuple[int, int] | None = None
    """Of the file, when it was read."""
    dpi: Dpi | None = None
    reduced_from: "Source | None" = None
    plane: Plane | None = None
    """This and the rest are for a live frame, which lies at `corner` on its plane."""
    corner: tuple[int, int] = (0, 0)
    grabbed_at: float = 0.0
    """By `time.monotonic()`."""
    covered: tuple[Rect, ...] = ()
    """The parts under our own windows, which hold the last pixels seen there."""

    @property
    def rect(self) -> Rect:
        return Rect.of_array(self.pixels.shape)

    def continues(self, other: "Source | None") -> bool:
        """Whether this is `other`, or a frame of the same live session."""
        return other is not None and (self is other or (self.plane is not None and self.plane is other.plane))


def file_source(path: Path) -> Source:
    stamp = file_stamp(path)
    return decoded_source(decode_file(path), printable(path.name), path.absolute(), stamp)


def decoded_source(
    image: DecodedImage, name: str, path: Path | None = None, stamp: tuple[int, int] | None = None
) -> Source:
    """Make a source whose name, and so the window's title, says if the file has more pages or frames."""
    return Source(image.pixels, f"{name} ({image.part})" if image.part else name, path, stamp, dpi=image.dpi)


def file_stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def sample() -> tuple[Source, Reference]:
    """It has no path, so that the package's folder does not become the one where dialogs start."""
    source = Source(read_image(ASSETS / "sample.png"), "Sample")
    return source, Reference.matching(
        source.pixels.shape, read_image(ASSETS / "sample-x4.png"), "the sample drawn larger"
    )
