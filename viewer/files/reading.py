"""Makes stills from files. This imports no Qt, so the command line can read a file before the window opens."""

from pathlib import Path

from engine.bundled import ASSETS
from engine.errors import printable
from engine.images import DecodedImage, decode_file, read_image
from engine.reference import Reference
from viewer.state.source import FileStamp, Still


def read_still(path: Path) -> Still:
    stamp = file_stamp(path)
    return decoded_still(decode_file(path), printable(path.name), path.absolute(), stamp)


def decoded_still(image: DecodedImage, name: str, path: Path | None = None, stamp: FileStamp | None = None) -> Still:
    """Make a still whose name, and so the window's title, says if the file has more pages or frames."""
    return Still(image.pixels, f"{name} ({image.part})" if image.part else name, path, stamp, dpi=image.dpi)


def file_stamp(path: Path) -> FileStamp | None:
    """Return the file's stamp, or None if it cannot be reached."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def sample() -> tuple[Still, Reference]:
    """Return the sample and its reference. It has no path, or file dialogs would start in the package's folder."""
    still = Still(read_image(ASSETS / "sample.png"), "Sample")
    larger = read_image(ASSETS / "sample-x4.png")
    return still, Reference.matching(still.pixels.shape, larger, "the sample drawn larger")
