"""Decodes a file with Pillow. The formats that need more than that each have a subclass in a file of their own."""

import contextlib
import struct
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import IcoImagePlugin, Image

from engine.images.colour import ColourSpace
from engine.images.pixels import Pixels
from engine.images.profiles import hdr_space

DECODING_ERRORS = (OSError, SyntaxError, ValueError, EOFError, RuntimeError, LookupError, TypeError, struct.error)
"""Pillow raises any of these for a damaged file."""


class UnsupportedError(Exception):
    """The file is sound, but cannot be decoded rightly. The message gives the cause."""


class Decoder:
    """A decoder first reads only its file's header, so that the size can be checked before any memory is spent."""

    frame_word = "frame"
    applied_orientation = 1
    """`decode` applies this EXIF orientation by itself, and removes it from the image's metadata."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.image = self._open()

    def _open(self) -> Image.Image:
        image = Image.open(self._file, formats=("JPEG", "WEBP", "BMP", "GIF", "ICO"))
        # An icon opens at its largest size. Only the image inside it knows of a transparent palette colour.
        return image.ico.getimage(image.size) if isinstance(image, IcoImagePlugin.IcoImageFile) else image

    def decode(self) -> Image.Image:
        """Return the stored colours in 8 bits, with any transparent colour turned into alpha."""
        image = self.image
        image.load()
        if image.format == "BMP" and image.mode == "RGBA" and image.getchannel("A").getbbox() is None:
            return image.convert("RGB")  # Windows leaves the fourth byte at zero, and means no transparency by it.
        if image.mode in ("CMYK", "LAB"):
            return image
        grey = image.mode in ("1", "L", "LA", "La")
        mode = ("L" if grey else "RGB") + ("A" if image.has_transparency_data else "")
        return image if image.mode == mode else image.convert(mode)

    def colour_space(self) -> ColourSpace | None:
        """Return the colour space that the file gives by numbers, if that and not an ICC profile is to be used."""
        return hdr_space(self.image.info.get("icc_profile") or b"")

    def deep_samples(self) -> NDArray[np.uint16] | None:
        """Return height x width x 3 samples of 16 bits, if the file has more than the 8 that `decode` gives.

        Linear light and HDR need them: in 8 bits, the darkest linear step is 13 levels of sRGB.
        """
        return None

    def frame_count(self) -> int:
        """Count the frames or pages. Ask this last, as it may move on to them."""
        if self.image.format != "MPO":  # A phone's JPEG holds previews and gain maps, which are no frames.
            with contextlib.suppress(*DECODING_ERRORS):
                return getattr(self.image, "n_frames", 1)
        return 1


def grey_levels(values: NDArray[Any], white: float) -> Pixels:
    """Scale deep grey to 8 bits. Pillow's own conversion clips it."""
    levels = np.nan_to_num(np.multiply(values, 255 / white, dtype=np.float32), copy=False)
    return levels.clip(0, 255, out=levels).round(out=levels).astype(np.uint8)
