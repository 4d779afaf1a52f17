"""Takes images as Python programs hold them: paths, PIL images and arrays."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.errors import CrispZoomError
from engine.images.pixels import Pixels
from engine.images.reading import decode_image, read_image

ImageLike = str | os.PathLike[str] | Image.Image | NDArray[Any]

_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


def as_pixels(image: ImageLike) -> Pixels:
    """Convert any of these forms. A PIL image gives the same pixels as a file of it would: upright, and in sRGB."""
    if isinstance(image, str | os.PathLike):
        return read_image(Path(image))
    if isinstance(image, Image.Image):
        return _from_pil(image)
    return _from_array(np.asarray(image))


def _from_pil(image: Image.Image) -> Pixels:
    file, profile = io.BytesIO(), image.info.get("icc_profile")
    try:
        if image.mode in _PNG_MODES:
            image.save(file, "PNG", compress_level=0, exif=image.getexif(), icc_profile=profile)
        else:
            (image.convert("RGB") if image.mode in ("HSV", "YCbCr") else image).save(file, "TIFF")
    except (OSError, ValueError, SystemError) as error:
        raise CrispZoomError(f"the PIL image cannot be read ({error})") from error
    file.seek(0)
    return decode_image(file, "the PIL image").pixels


def _from_array(array: NDArray[Any]) -> Pixels:
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or not array.size:
        raise CrispZoomError(f"an image must be height x width, or that x 1, 3 or 4, not of shape {array.shape}")
    if array.dtype == np.uint16:
        array = array / 65535
    if array.dtype.kind == "f":
        # A network's output strays a little outside the range. Values far outside are on another scale.
        if not -0.5 < array.min() <= array.max() < 1.5:
            raise CrispZoomError(f"an image of floats must lie in [0, 1], not [{array.min():g}, {array.max():g}]")
        array = np.rint(array.clip(0, 1) * 255.0).astype(np.uint8)
    if array.dtype != np.uint8:
        raise CrispZoomError(f"an image must hold uint8, uint16 or floats, not {array.dtype}")
    return array.repeat(3, 2) if array.shape[2] == 1 else array
