"""A sample is a pair with only some points of its truth, and a batch is several samples as tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from engine.images import Pixels
from engine.models.gate_settings import FLAT_LEVELS
from engine.training.pairs import Axis, Pair

_EVEN_STEP = (0.7548776662, 0.5698402910)
"""However many multiples of this one takes, they cover the unit square evenly (Martin Roberts's R2 sequence)."""


class Sample(NamedTuple):
    small: Pixels
    scale: float
    pixels: NDArray[np.uint16]
    """These are the (x, y) of the pixels that were chosen from the truth."""
    colours: Pixels
    unknown_axis: Axis

    @classmethod
    def of(cls, pair: Pair, count: int | None, seek_detail: bool, rng: np.random.Generator) -> "Sample":
        """Choose `count` pixels of the truth, or all. Without `seek_detail`, none repeats needlessly."""
        small, side = np.asarray(pair.small), pair.truth.width
        if count and seek_detail:
            x, y = np.minimum((_points_near_edges(small, count, rng) * pair.scale).astype(np.intp), side - 1).T
        else:
            y, x = np.divmod(np.resize(rng.permutation(side**2), count or side**2), side)
        pixels = np.stack([x, y], 1).astype(np.uint16)
        colours = np.asarray(pair.truth).reshape(-1, 3).take(y * side + x, axis=0)
        return cls(small, pair.scale, pixels, colours, pair.unknown_axis)

    @property
    def byte_count(self) -> int:
        return self.small.nbytes + self.pixels.nbytes + self.colours.nbytes


class Batch(NamedTuple):
    images: Tensor
    points: Tensor
    scales: Tensor
    truths: Tensor
    unknown_axes: Tensor

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Batch":
        small, scale, pixels, colours, unknown_axis = (
            torch.from_numpy(np.array(field, np.float32)) for field in zip(*samples, strict=True)
        )
        points = (pixels + 0.5) / scale[:, None, None]
        return cls(small / 255, points, scale[:, None].repeat(1, 2), colours / 255, unknown_axis)

    @property
    def byte_count(self) -> int:
        return sum(part.nbytes for part in self)

    def known_part(self, errors: Tensor) -> Tensor:
        """Remove from each patch's errors what lies along its unknown axis."""
        axes = self.unknown_axes[:, None]
        return errors - (errors @ axes.mT) * axes

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device, non_blocking=True) for part in self))


def _points_near_edges(small: Pixels, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Deal points out evenly among the pixels that differ from a neighbour, or among all if there are none."""
    wanted = np.zeros(small.shape[:2], bool)
    wanted[1:-1, 1:-1] = _largest_step(small) > FLAT_LEVELS
    y, x = np.divmod(rng.permutation(np.flatnonzero(wanted if wanted.any() else ~wanted)), len(small))
    rounds = np.arange(-(-count // len(x)))[:, None]
    within = rng.random((2, 1, len(x))) + np.multiply.outer(_EVEN_STEP, rounds)
    return (np.stack([x, y])[:, None] + within - np.floor(within)).reshape(2, -1)[:, :count].T


def _largest_step(small: Pixels) -> Pixels:
    """Return the largest difference from each inner pixel to any of its eight neighbours."""
    planes, side = np.moveaxis(small, -1, 0).copy(), len(small) - 2
    taps = np.stack([planes[:, y : y + side, x : x + side] for y in range(3) for x in range(3)])
    return np.maximum(taps.max(0) - taps[4], taps[4] - taps.min(0)).max(0)
