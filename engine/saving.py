"""Writing images, and refusing before any work is done what could not be written."""

import io
from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image

from engine.errors import CrispZoomError
from engine.files import Spool
from engine.images import Dpi, Pixels, flatten
from engine.images.metadata import INCH

if TYPE_CHECKING:
    from engine.png_stream import PngStream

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
    ".png": _Format("PNG", 2**31, True, {}),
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
    """Write a whole image as `ImageWriter` does."""
    writer = ImageWriter(path, pixels.shape[1], len(pixels), dpi)
    writer.add(pixels)
    writer.finish(cancelled)


class ImageWriter:
    """Takes an image in bands from top to bottom, and writes it in the format that the suffix names.

    A PNG is compressed as its bands come. Any other format needs the whole image first, and one without alpha gets the
    image over white.
    """

    def __init__(self, path: Path, width: int, height: int, dpi: Dpi | None) -> None:
        check_output(path, width, height)
        self._path, self._height, self._format = path, height, _FORMATS[path.suffix.lower()]
        self._dpi = dpi if dpi and max(dpi) <= self._format.largest_dpi else None
        self._spool, self._lines = Spool(path), 0
        self._stream: PngStream | None = None
        self._whole: Pixels | None = None

    @property
    def held_bytes(self) -> int:
        return 0 if self._whole is None else self._whole.nbytes

    def add(self, band: Pixels) -> None:
        if self._format.name == "PNG":
            from engine.png_stream import PngStream

            self._stream = self._stream or PngStream(self._spool, band.shape[1], self._height, band.shape[2], self._dpi)
            self._stream.add(band)
            return
        band = band if self._format.has_alpha else flatten(band)
        if self._whole is None:
            self._whole = np.empty((self._height, *band.shape[1:]), np.uint8)
        self._whole[self._lines : self._lines + len(band)] = band
        self._lines += len(band)

    def finish(self, cancelled: Event | None = None) -> None:
        """Put the file in its place. Setting `cancelled` from another thread raises `CancelledError` instead."""
        cancelled = cancelled or Event()
        if self._stream:
            self._stream.finish()
        elif self._whole is not None:
            self._spool.write(self._encoded(self._whole, cancelled))
        if cancelled.is_set():
            raise CancelledError
        self._spool.publish()

    def _encoded(self, pixels: Pixels, cancelled: Event) -> memoryview:
        options = self._format.options | _dpi_options(self._format, self._dpi)
        try:
            Image.fromarray(pixels).save(encoded := _Buffer(cancelled), self._format.name, **options)
        except (OSError, ValueError) as error:  # This is how most encoders report a lack of memory.
            raise CrispZoomError(
                f"{self._path}: cannot be compressed, probably for lack of memory ({error})"
            ) from error
        return encoded.getbuffer()


def _dpi_options(image_format: _Format, dpi: Dpi | None) -> dict[str, Any]:
    if dpi is None:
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
