"""Reads image files, as people really have them, into upright 8-bit sRGB arrays."""

from engine.images.folders import images_in
from engine.images.formats import SUFFIXES
from engine.images.metadata import Dpi
from engine.images.pixels import MAX_PIXELS, Pixels, check_size, flatten, frozen
from engine.images.reading import DecodedImage, decode_file, decode_image, read_image

__all__ = [
    "MAX_PIXELS",
    "SUFFIXES",
    "DecodedImage",
    "Dpi",
    "Pixels",
    "check_size",
    "decode_file",
    "decode_image",
    "flatten",
    "frozen",
    "images_in",
    "read_image",
]
