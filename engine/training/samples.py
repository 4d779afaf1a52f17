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
        return cls(small, pair.scale, pixels, np.asarray(pair.truth)[y, x], pair.unknown_axis)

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

    def known_part(self, errors: Tensor) -> Tensor:
        """Remove from each patch's errors what lies along its unknown axis."""
        axes = self.unknown_axes[:, None]
        return errors - (errors @ axes.mT) * axes

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device, non_blocking=True) for part in self))


def _points_near_edges(small: Pixels, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Deal points out evenly among the pixels that differ from a neighbour, or among all if there are none."""
    wanted = np.pad(_largest_step(small.astype(np.int16)) > FLAT_LEVELS, 1)
    corners = rng.permutation(np.argwhere(wanted if wanted.any() else ~wanted)[:, ::-1])
    rounds, turns = np.divmod(np.arange(count), len(corners))
    points: NDArray[np.float64] = corners[turns] + (rng.random(corners.shape)[turns] + np.outer(rounds, _EVEN_STEP)) % 1
    return points


def _largest_step(levels: NDArray[np.int16]) -> NDArray[np.int16]:
    """Return the largest difference from each inner pixel to any of its eight neighbours."""
    side = len(levels) - 2
    taps = np.stack([levels[y : y + side, x : x + side] for y in range(3) for x in range(3)])
    largest: NDArray[np.int16] = np.abs(taps - taps[4]).max(0).max(-1)
    return largest
