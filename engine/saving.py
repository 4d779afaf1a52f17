"""Writing images, and refusing before any work is done what could not be written."""

import io
from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from PIL import ExifTags, Image

from engine.errors import CrispZoomError
from engine.files import atomic_write
from engine.images import Dpi, Pixels, flatten
from engine.images.metadata import INCH

MAX_OUTPUT_PIXELS = 600_000_000


class _Format(NamedTuple):
    name: str
    longest_side: int
    has_alpha: bool
    options: dict[str, Any]
    largest_dpi: int = 50_000_000


_JPEG = _Format("JPEG", 65_500, False, {"quality": 95, "subsampling": 0}, largest_dpi=65_535)
_TIFF = _Format("TIFF", 2**31, True, {"compression": "tiff_adobe_deflate"})
_FORMATS = {
    ".png": _Format("PNG", 2**31, True, {"compress_level": 2}),  # Higher levels take far longer and save little.
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": _Format("WEBP", 16_383, True, {"lossless": True, "quality": 25, "method": 1}),
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".bmp": _Format("BMP", 2**31, False, {}),
}
OUTPUT_SUFFIXES = tuple(_FORMATS)


def check_output_size(width: int, height: int, name: object = "the frame") -> None:
    if width * height > MAX_OUTPUT_PIXELS:
        raise CrispZoomError(f"{name}: {width}x{height} is past the limit of {MAX_OUTPUT_PIXELS // 10**6} megapixels")


def check_output(path: Path, width: int = 1, height: int = 1) -> None:
    check_output_size(width, height, path)
    if (image_format := _FORMATS.get(path.suffix.lower())) is None:
        raise CrispZoomError(f"{path}: the name must end in one of {', '.join(OUTPUT_SUFFIXES)}")
    if max(width, height) > image_format.longest_side:
        limit = f"{image_format.name} holds at most {image_format.longest_side} pixels a side"
        raise CrispZoomError(f"{path}: {limit}, and the result is {width}x{height}; use .png")


def scaled_dpi(dpi: Dpi | None, scale_x: float, scale_y: float) -> Dpi | None:
    """Return the resolution at which a result prints as large as its source."""
    return dpi and (dpi[0] * scale_x, dpi[1] * scale_y)


def write_image(path: Path, pixels: Pixels, cancelled: Event | None = None, dpi: Dpi | None = None) -> None:
    """In the format that the suffix names; one without alpha gets the image over white.

    The slow part, compressing, happens in memory. Setting `cancelled` from another thread raises `CancelledError`.
    """
    check_output(path, pixels.shape[1], pixels.shape[0])
    image_format, encoded = _FORMATS[path.suffix.lower()], _Buffer(cancelled or Event())
    image = Image.fromarray(pixels if image_format.has_alpha else flatten(pixels))
    try:
        image.save(encoded, image_format.name, **image_format.options, **_dpi_options(image_format, dpi))
    except (OSError, ValueError) as error:  # This is how most encoders report a lack of memory.
        raise CrispZoomError(f"{path}: cannot be compressed, probably for lack of memory ({error})") from error
    with atomic_write(path) as file:
        file.write(encoded.getbuffer())


def _dpi_options(image_format: _Format, dpi: Dpi | None) -> dict[str, Any]:
    """Leave out a resolution that the format cannot hold, since Pillow would write a wrong one."""
    if dpi is None or max(dpi) > image_format.largest_dpi:
        return {}
    if image_format.name != "WEBP":
        return {"dpi": dpi}
    exif, tag = Image.Exif(), ExifTags.Base
    exif.update({tag.XResolution: dpi[0], tag.YResolution: dpi[1], tag.ResolutionUnit: INCH})
    return {"exif": exif}


class _Buffer(io.BytesIO):
    def __init__(self, cancelled: Event) -> None:
        super().__init__()
        self._cancelled = cancelled

    def write(self, chunk: Any) -> int:
        if self._cancelled.is_set():
            raise CancelledError
        return super().write(chunk)
