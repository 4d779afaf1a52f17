"""Writing images, and refusing before any work is done what could not be written."""

import io
from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from PIL import Image

from engine.errors import CrispZoomError
from engine.files import atomic_write
from engine.images import Pixels, flatten

MAX_OUTPUT_PIXELS = 600_000_000


class _Format(NamedTuple):
    name: str
    longest_side: int
    has_alpha: bool
    options: dict[str, Any]


_JPEG = _Format("JPEG", 65_500, False, {"quality": 95, "subsampling": 0})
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


def write_image(path: Path, pixels: Pixels, cancelled: Event | None = None) -> None:
    """In the format that the suffix names; one without alpha gets the image over white.

    The slow part, compressing, happens in memory. Setting `cancelled` from another thread raises `CancelledError`.
    """
    check_output(path, pixels.shape[1], pixels.shape[0])
    image_format, encoded = _FORMATS[path.suffix.lower()], _Buffer(cancelled or Event())
    image = Image.fromarray(pixels if image_format.has_alpha else flatten(pixels))
    image.save(encoded, image_format.name, **image_format.options)
    with atomic_write(path) as file:
        file.write(encoded.getbuffer())


class _Buffer(io.BytesIO):
    def __init__(self, cancelled: Event) -> None:
        super().__init__()
        self._cancelled = cancelled

    def write(self, chunk: Any) -> int:
        if self._cancelled.is_set():
            raise CancelledError
        return super().write(chunk)
