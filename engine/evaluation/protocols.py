"""The named ways of measuring. One model's PSNR moves by 2 dB between them, so every number names its own."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.images import Pixels

Plane = NDArray[np.float64]


@dataclass(frozen=True)
class Protocol:
    name: str
    description: str
    luma: bool
    """Whether BT.601 luma from 16 to 235 is compared, rather than RGB."""
    fixed_border: int | None
    """This many pixels are left out at each edge of the image. None means as many as the scale."""
    matlab_reduction: bool = False

    def planes(self, pixels: Pixels) -> list[Plane]:
        """Return the channels that are compared."""
        red, green, blue = (pixels[..., channel].astype(np.float64) for channel in range(3))
        return [16 + (65.481 * red + 128.553 * green + 24.966 * blue) / 255] if self.luma else [red, green, blue]

    def border(self, scale: float) -> int:
        return math.ceil(scale - 1e-9) if self.fixed_border is None else self.fixed_border


PROTOCOLS = {
    protocol.name: protocol
    for protocol in [
        Protocol("screen", "luma, 1 border pixel left out, Pillow's bicubic reduction", True, 1),
        Protocol("natural", "luma, a border of the scale left out, MATLAB's bicubic reduction", True, None, True),
        Protocol("rgb", "RGB, every pixel, Pillow's bicubic reduction", False, 0),
    ]
}
DEFAULT_PROTOCOL = PROTOCOLS["screen"]
