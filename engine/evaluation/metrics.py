"""PSNR and SSIM as sums, so that an image can be measured a block at a time."""

import math
from dataclasses import dataclass

import numpy as np

from engine.evaluation.protocols import Plane, Protocol
from engine.geometry import Rect
from engine.images import Pixels
from engine.jit import kernel

SSIM_RADIUS = 5
_SSIM_SIGMA = 1.5
_WINDOW = np.exp(-0.5 * (np.arange(-SSIM_RADIUS, SSIM_RADIUS + 1) / _SSIM_SIGMA) ** 2)
_WINDOW /= _WINDOW.sum()


@dataclass(frozen=True)
class Score:
    squared_error: float = 0.0
    samples: int = 0
    similarity: float = 0.0
    windows: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def psnr(self) -> float:
        """The PSNR is in dB. It is infinite for identical images, and NaN if nothing was measured."""
        if not self.samples:
            return math.nan
        return 10 * math.log10(255**2 * self.samples / self.squared_error) if self.squared_error else math.inf

    @property
    def ssim(self) -> float:
        """The SSIM is Wang et al.'s, with their 11x11 Gaussian window. It is NaN if no window fits."""
        return self.similarity / self.windows if self.windows else math.nan

    def gain_over(self, baseline_psnr: float) -> float:
        return 0.0 if self.psnr == baseline_psnr else self.psnr - baseline_psnr


def measure(result: Pixels, reference: Pixels, protocol: Protocol, core: Rect | None = None) -> Score:
    """Compare the pixels in `core`, by default all. SSIM_RADIUS more around it let SSIM's windows reach its edge."""
    score, (rows, columns) = Score(), (core or Rect.of_array(result.shape)).slices
    for ours, theirs in zip(protocol.planes(result), protocol.planes(reference), strict=True):
        error = (ours - theirs)[rows, columns]
        windows = Rect.of_array(ours.shape).grown(-SSIM_RADIUS).area
        similarity = _sum_ssim(ours, theirs, _WINDOW, np.empty((2, 4, ours.shape[1]))) if windows else 0.0
        score += Score(float(np.square(error).sum()), error.size, similarity, windows)
    return score


@kernel
def _sum_ssim(first: Plane, second: Plane, window: Plane, scratch: Plane) -> float:
    """Sum the SSIM of every window, by blurring x, y, x² + y² and xy down the columns and then along the line."""
    height, width = first.shape
    down, blurred, taps = scratch[0], scratch[1], 2 * SSIM_RADIUS + 1
    total = 0.0
    for top in range(height - taps + 1):
        for moment in range(4):
            for x in range(width):
                down[moment, x] = blurred[moment, x] = 0
        for tap in range(taps):
            a, b, weight = first[top + tap], second[top + tap], window[tap]
            for x in range(width):
                down[0, x] += weight * a[x]
                down[1, x] += weight * b[x]
            for x in range(width):
                down[2, x] += weight * (a[x] * a[x] + b[x] * b[x])
                down[3, x] += weight * a[x] * b[x]
        for moment in range(4):
            for tap in range(taps):
                shifted, weight = down[moment, tap:], window[tap]
                for x in range(width - taps + 1):
                    blurred[moment, x] += weight * shifted[x]
        for x in range(width - taps + 1):
            product, squares = blurred[0, x] * blurred[1, x], blurred[0, x] ** 2 + blurred[1, x] ** 2
            luminance = (2 * product + (0.01 * 255) ** 2) / (squares + (0.01 * 255) ** 2)
            structure = (2 * (blurred[3, x] - product) + (0.03 * 255) ** 2) / (
                blurred[2, x] - squares + (0.03 * 255) ** 2
            )
            total += luminance * structure
    return total
