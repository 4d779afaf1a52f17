"""Makes stills from files. This imports no Qt, so the command line can read a file before the window opens."""

from pathlib import Path

from engine.bundled import ASSETS
from engine.errors import printable
from engine.evaluation.reduction import reduced
from engine.images import DecodedImage, decode_file, read_image
from engine.reference import Reference
from viewer.state.source import FileStamp, Reduction, Still

COMPARISON_SUFFIX = ".json"
"""A file with this suffix is opened as a saved comparison, and not as an image."""


def read_still(path: Path) -> Still:
    stamp = file_stamp(path)
    return decoded_still(decode_file(path), printable(path.name), path.absolute(), stamp)


def decoded_still(image: DecodedImage, name: str, path: Path | None = None, stamp: FileStamp | None = None) -> Still:
    """Make a still whose name, and so the window's title, says if the file has more pages or frames."""
    return Still(image.pixels, f"{name} ({image.part})" if image.part else name, path, stamp, dpi=image.dpi)


def read_reference(still: Still, path: Path, scale: float | None = None) -> Reference:
    """Read a reference. Its name is its file's whole path, by which a comparison is saved."""
    return Reference.matching(still.pixels.shape, read_image(path), str(path.absolute()), scale)


def reduced_still(original: Still, reduction: Reduction) -> tuple[Still, Reference]:
    """Return the input that is made from an image, and the image as its reference."""
    factor, protocol, jpeg_quality = reduction
    pixels, reference = reduced(original.pixels, original.name, factor, protocol, jpeg_quality)
    name = f"{original.name} reduced by {factor:g}" + (f", JPEG {jpeg_quality}" if jpeg_quality else "")
    return Still(pixels, name, reduced_from=original, reduction=reduction), reference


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
