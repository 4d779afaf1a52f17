"""Makes an input from an image, which then serves as its reference."""

import io
import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.errors import CrispZoomError
from engine.evaluation.protocols import Protocol
from engine.geometry import Rect
from engine.images import Pixels, flatten, frozen
from engine.reference import Reference
from engine.viewport import Viewport

_LONGEST_JPEG_SIDE = 65_500


def reduced(
    pixels: Pixels, name: str, factor: float, protocol: Protocol, jpeg_quality: int | None = None
) -> tuple[Pixels, Reference]:
    """Return an input and its reference. A whole-number factor first crops to a multiple of it, as benchmarks do."""
    image = Rect.of_array(pixels.shape)
    if not 1 <= factor <= min(image.width, image.height):
        raise CrispZoomError(f"{name}: a {image.width}x{image.height} image cannot be reduced by {factor:g}")
    if float(factor).is_integer():
        small_rect = Rect.of_size(image.width // int(factor), image.height // int(factor))
        image = small_rect.scaled(int(factor))
    else:
        small_rect = Rect.of_size(round(image.width / factor), round(image.height / factor))
    truth, size = frozen(np.ascontiguousarray(flatten(pixels)[image.slices]).view()), small_rect[2:]
    if protocol.matlab_reduction:
        small = Image.fromarray(_matlab_bicubic(_matlab_bicubic(truth, size[1]).swapaxes(0, 1), size[0]).swapaxes(0, 1))
    else:
        small = Image.fromarray(truth).resize(size, Image.Resampling.BICUBIC)
    if jpeg_quality is not None:
        if max(size) > _LONGEST_JPEG_SIDE:
            raise CrispZoomError(f"{name}: JPEG holds at most {_LONGEST_JPEG_SIDE} pixels a side")
        small.save(file := io.BytesIO(), "JPEG", quality=jpeg_quality)
        small = Image.open(file)
    return np.asarray(small), Reference(name, pixels, truth, Viewport.covering(small_rect, image.width, image.height))


def _matlab_bicubic(pixels: Pixels, height: int) -> Pixels:
    """Reduce one axis as MATLAB's `imresize` does. Unlike Pillow, that mirrors the image at its edges."""
    from engine.backends.resample import cubic

    ratio = len(pixels) / height
    centres = (np.arange(height)[:, None] + 0.5) * ratio
    indices = np.floor(centres - 2 * ratio).astype(np.intp) + np.arange(math.ceil(4 * ratio) + 1)
    weights = cubic((indices + 0.5 - centres) / ratio)
    weights = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    indices %= 2 * len(pixels)
    mirrored = np.minimum(indices, 2 * len(pixels) - 1 - indices)
    total: NDArray[np.float32] = np.zeros((height, *pixels.shape[1:]), np.float32)
    for tap in range(indices.shape[1]):
        total += pixels[mirrored[:, tap]] * weights[:, tap, None, None]
    return (total + 0.5).clip(0, 255).astype(np.uint8)
