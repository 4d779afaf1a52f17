"""What the back end needs of somebody else's upscaler, whichever library runs it."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Colours = NDArray[np.floating[Any]]
"""One RGB image in [0, 1], as 1 x 3 x height x width."""


class ExternalModel(Protocol):
    factor: int
    """The result is this many times as wide and as high as the image."""
    size: tuple[int, int] | None
    """The only width and height that the model takes, or None if it takes any."""

    def run(self, image: Colours) -> Colours:
        """Enlarge an image. The result is as the model gives it, neither clamped nor rounded."""


def blank_image(width: int, height: int) -> Colours:
    return np.zeros((1, 3, height, width), np.float32)


def factor_between(image: Colours, result: Colours) -> int:
    """Return how many times larger a result is. Raises ValueError unless it is RGB, and larger by a whole number."""
    height, width = image.shape[2:]
    factor = result.shape[-1] // width if result.ndim else 0
    if factor < 2 or result.shape != (1, 3, height * factor, width * factor):
        raise ValueError(f"it turns {image.shape} into {result.shape}, not RGB a whole number of times larger")
    return factor


def first_line(error: Exception) -> str:
    """Shorten another library's message, so that ours stays one line."""
    return next(filter(str.strip, str(error).splitlines()), type(error).__name__).strip()
