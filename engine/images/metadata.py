"""Reads which way up an image is, and how large it prints. Broken metadata counts as none."""

import contextlib

from PIL import Image
from PIL.ExifTags import Base as Tag

from engine.images.decoder import DECODING_ERRORS

Dpi = tuple[float, float]
"""A resolution is in pixels per inch, across and down."""

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
INCH, _CENTIMETRE = 2, 3
"""These are values of EXIF's ResolutionUnit."""


def orientation_of(image: Image.Image) -> int:
    """Return the EXIF orientation, in which 1 is upright."""
    with contextlib.suppress(*DECODING_ERRORS):
        return int(image.getexif().get(Tag.Orientation, 1))
    return 1


def upright(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def dpi_of(image: Image.Image, orientation: int) -> Dpi | None:
    """Return the resolution of the upright image, if its file states one."""
    with contextlib.suppress(*DECODING_ERRORS, ZeroDivisionError):
        # For other files Pillow makes a resolution up when they have none.
        if "dpi" in image.info and (image.format in ("PNG", "BMP") or image.info.get("jfif_unit") in (1, 2)):
            across, down = image.info["dpi"]
        else:
            exif = image.getexif()
            units_per_inch = {INCH: 1, _CENTIMETRE: 2.54}[exif.get(Tag.ResolutionUnit, INCH)]
            across, down = (float(exif[tag]) * units_per_inch for tag in (Tag.XResolution, Tag.YResolution))
        if across > 1 and down > 1:
            return (down, across) if orientation in _SIDEWAYS else (across, down)
    return None
