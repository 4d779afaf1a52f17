"""Defines the array that holds an image everywhere in CrispZoom."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.errors import CrispZoomError

Pixels = NDArray[np.uint8]
"""An image is height x width x 3, or x 4 with straight (not premultiplied) alpha."""

MAX_PIXELS = 175_000_000


def check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise CrispZoomError(f"{name}: {width}x{height} is larger than the limit of {MAX_PIXELS // 10**6} megapixels")


def flatten(pixels: Pixels, background: int = 255) -> Pixels:
    """Return the RGB pixels that one sees when the image lies over a grey level."""
    if pixels.shape[2] == 3:
        return pixels
    image = Image.fromarray(pixels)
    flat = Image.new("RGB", image.size, (background,) * 3)
    flat.paste(image, mask=image)
    return np.asarray(flat)


def frozen(pixels: Pixels) -> Pixels:
    """Mark an array that nobody will write to again, so that it can be shared instead of copied."""
    pixels.flags.writeable = False
    return pixels


def strips(width: int, height: int) -> Iterator[slice]:
    """Divide an image's rows into strips that are small enough to copy freely."""
    rows = max(1, 2**18 // width)
    return (slice(top, min(top + rows, height)) for top in range(0, height, rows))


def as_array(image: Image.Image) -> Pixels:
    """Copy an RGB or RGBA image in strips, since `np.asarray` would hold the pixels twice more."""
    pixels = np.empty((image.height, image.width, len(image.mode)), np.uint8)
    for rows in strips(*image.size):
        pixels[rows] = np.asarray(image.crop((0, rows.start, image.width, rows.stop)))
    return pixels
