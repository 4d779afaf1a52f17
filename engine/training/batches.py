"""An endless stream of batches, mixed from the kinds of pair as a recipe asks."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from engine.errors import CrispZoomError
from engine.images import Pixels
from engine.training.pairs import Pair, Source, Sources, compressed, inverted, turned


@dataclass(frozen=True)
class Scales:
    """Half the time one of the `favourites`, if there are any; otherwise uniform between `low` and `high`."""

    low: float
    high: float
    favourites: tuple[float, ...] = ()

    def __call__(self, rng: Random) -> float:
        if self.favourites and rng.random() < 0.5:
            return rng.choice(self.favourites)
        return rng.uniform(self.low, self.high)


@dataclass(frozen=True)
class Mixture:
    """What a batch is made of. The defaults are the paper's (ITSRN++ sections 3.4 and 5.1)."""

    batch: int = 16
    patch: int = 48
    points: int = 48 * 48
    """Pixels of the truth that are compared, for each patch."""
    reduced_scales: Scales = Scales(1, 4)
    redrawn_scales: Scales = Scales(1, 4)
    scene_share: float = 0.0
    stored_share: float = 0.0
    """Reduced pairs make up the rest. A kind that a run has no data for leaves its share to the others."""
    other_kernel_share: float = 0.0
    """Of the reduced pairs: those made with a filter other than bicubic."""
    reduced_jpeg_share: float = 0.0
    redrawn_jpeg_share: float = 0.0
    turned_share: float = 7 / 8
    inverted_share: float = 0.0
    seek_detail: bool = False
    """Prefer patches, and points within them, where there are edges."""
    reuse: int = 1
    """How many batches a pair serves on average, each time with new points. Making pairs costs time too."""


class Batch(NamedTuple):
    images: Tensor
    points: Tensor
    scales: Tensor
    truths: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device, non_blocking=True) for part in self))


class Sample(NamedTuple):
    """A pair as arrays, with the source pixels around which points may be drawn."""

    small: Pixels
    truth: Pixels
    candidates: NDArray[np.intp]

    @classmethod
    def of(cls, pair: Pair, seek_detail: bool) -> "Sample":
        small = np.asarray(pair.small)
        wanted = np.ones(small.shape[:2], bool)
        if seek_detail:
            levels, wanted = small.astype(np.int16), ~wanted
            wanted[1:-1, 1:-1] = _largest_step(levels) > 2
        return cls(small, np.asarray(pair.truth), np.argwhere(wanted if wanted.any() else ~wanted)[:, ::-1])


def _largest_step(levels: NDArray[np.int16]) -> NDArray[np.int16]:
    """From each inner pixel to any of its eight neighbours."""
    side = len(levels) - 2
    taps = np.stack([levels[y : y + side, x : x + side] for y in range(3) for x in range(3)])
    largest: NDArray[np.int16] = np.abs(taps - taps[4]).max(0).max(-1)
    return largest


def make_batch(samples: Sequence[Sample], point_count: int, rng: np.random.Generator) -> Batch:
    points, scales, truths = [], [], []
    for small, truth, candidates in samples:
        scale = len(truth) / len(small)
        somewhere = candidates[rng.integers(len(candidates), size=point_count)] + rng.random((point_count, 2))
        pixels = np.minimum((somewhere * scale).astype(np.intp), len(truth) - 1)
        points.append((pixels + 0.5) / scale)
        scales.append((scale, scale))
        truths.append(truth[pixels[:, 1], pixels[:, 0]])
    images = [sample.small for sample in samples]
    return Batch(_tensor(images) / 255, _tensor(points), _tensor(scales), _tensor(truths) / 255)


def _tensor(values: Sequence[object]) -> Tensor:
    return torch.from_numpy(np.array(values, np.float32))


class Batches(IterableDataset[Batch]):
    _POOL = 4096
    """Pairs are shuffled through a pool this large, because they are made several from one picture."""

    def __init__(self, mixture: Mixture, sources: Sources, seed: int) -> None:
        self._mixture, self._sources, self._seed = mixture, sources, seed

    def __iter__(self) -> Iterator[Batch]:
        mixture, worker = self._mixture, get_worker_info()
        rng = Random(f"training {self._seed} {worker.id if worker else 0}")
        point_rng = np.random.default_rng(rng.getrandbits(64))
        samples = (Sample.of(pair, mixture.seek_detail) for pair in self._pairs(rng))
        pool = list(itertools.islice(samples, mixture.batch))
        while True:
            chosen = rng.sample(range(len(pool)), mixture.batch)
            yield make_batch([pool[index] for index in chosen], mixture.points, point_rng)
            if len(pool) < self._POOL:
                pool.extend(itertools.islice(samples, mixture.batch))
            for index in chosen:
                if rng.random() * mixture.reuse < 1:
                    pool[index] = next(samples)

    def _pairs(self, rng: Random) -> Iterator[Pair]:
        mixture = self._mixture
        shares = (mixture.scene_share, mixture.stored_share, 1 - mixture.scene_share - mixture.stored_share)
        scales = (mixture.redrawn_scales, mixture.redrawn_scales, mixture.reduced_scales)
        kinds = [kind for kind in zip(self._sources, shares, scales, strict=True) if kind[0]]
        streams = {source: _stream(source, rng, scales) for source, _, scales in kinds if source}
        while True:
            source = rng.choices(list(streams), [share for _, share, _ in kinds])[0]
            pair, jpeg_share = next(streams[source]), mixture.redrawn_jpeg_share
            if source is self._sources.reduced:
                pair = inverted(pair) if rng.random() < mixture.inverted_share else pair
                jpeg_share = mixture.reduced_jpeg_share
            if rng.random() < mixture.turned_share:
                pair = turned(pair, rng)
            yield compressed(pair, rng, round(rng.triangular(55, 98, 88))) if rng.random() < jpeg_share else pair


def _stream(source: Source, rng: Random, scales: Scales) -> Iterator[Pair]:
    barren = 0
    while barren < 1000:
        pairs = source.draw(rng, scales)
        barren = 0 if pairs else barren + 1
        yield from pairs
    raise CrispZoomError("the training images are unreadable, or too small for this recipe's patches")
