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
from engine.training.damage import Damage
from engine.training.mixture import Mixture, Scales
from engine.training.pairs import Pair, Source, inverted, turned


@dataclass(frozen=True, eq=False)
class Kind:
    """One kind of pair in the stream: where it comes from, how often, and what is done to it."""

    source: Source
    share: float
    scales: Scales
    damage: Damage
    inverted_share: float = 0.0
    required: bool = True
    """Whether it is an error if the source's pictures give no pairs."""


class Batch(NamedTuple):
    images: Tensor
    points: Tensor
    scales: Tensor
    truths: Tensor
    colour_only: Tensor
    """This is 1 for each patch whose truth has no known brightness, and otherwise 0."""

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device, non_blocking=True) for part in self))


class Sample(NamedTuple):
    """A pair as arrays. If there are `candidates`, points are drawn only within those source pixels."""

    small: Pixels
    truth: Pixels
    candidates: NDArray[np.intp] | None
    colour_only: bool

    @classmethod
    def of(cls, pair: Pair, seek_detail: bool) -> "Sample":
        small, candidates = np.asarray(pair.small), None
        if seek_detail:
            wanted = np.pad(_largest_step(small.astype(np.int16)) > 2, 1)
            candidates = np.argwhere(wanted if wanted.any() else ~wanted)[:, ::-1]
        return cls(small, np.asarray(pair.truth), candidates, pair.colour_only)

    def pick_pixels(self, count: int | None, rng: np.random.Generator) -> NDArray[np.intp]:
        """Choose the (x, y) of `count` pixels of the truth, or of all. Without candidates, none repeats needlessly."""
        side = len(self.truth)
        if count is None or self.candidates is None:
            indices = np.resize(rng.permutation(side**2), count or side**2)
            return np.stack([indices % side, indices // side], 1)
        somewhere = self.candidates[rng.integers(len(self.candidates), size=count)] + rng.random((count, 2))
        return np.minimum((somewhere * (side / len(self.small))).astype(np.intp), side - 1)


def _largest_step(levels: NDArray[np.int16]) -> NDArray[np.int16]:
    """Return the largest difference from each inner pixel to any of its eight neighbours."""
    side = len(levels) - 2
    taps = np.stack([levels[y : y + side, x : x + side] for y in range(3) for x in range(3)])
    largest: NDArray[np.int16] = np.abs(taps - taps[4]).max(0).max(-1)
    return largest


def make_batch(samples: Sequence[Sample], point_count: int | None, rng: np.random.Generator) -> Batch:
    points, scales, truths = [], [], []
    for sample in samples:
        scale, pixels = len(sample.truth) / len(sample.small), sample.pick_pixels(point_count, rng)
        points.append((pixels + 0.5) / scale)
        scales.append((scale, scale))
        truths.append(sample.truth[pixels[:, 1], pixels[:, 0]])
    images, colour_only = [sample.small for sample in samples], [sample.colour_only for sample in samples]
    return Batch(_tensor(images) / 255, _tensor(points), _tensor(scales), _tensor(truths) / 255, _tensor(colour_only))


def _tensor(values: Sequence[object]) -> Tensor:
    return torch.from_numpy(np.array(values, np.float32))


class Batches(IterableDataset[Batch]):
    _POOL = 4096
    """Pairs are shuffled through a pool this large, because they are made several from one picture."""

    def __init__(self, mixture: Mixture, kinds: Sequence[Kind], seed: int) -> None:
        self._mixture, self._kinds, self._seed = mixture, kinds, seed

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
        streams = {kind: _stream(kind, rng) for kind in self._kinds}
        while True:
            if not streams:
                raise CrispZoomError("no kind of pair has both a share and data; check the shares and --data")
            [kind] = rng.choices(list(streams), [kind.share for kind in streams])
            if (pair := next(streams[kind], None)) is None:
                del streams[kind]
                continue
            if rng.random() < kind.inverted_share:
                pair = inverted(pair)
            if rng.random() < self._mixture.turned_share:
                pair = turned(pair, rng)
            yield kind.damage(pair, rng)


def _stream(kind: Kind, rng: Random) -> Iterator[Pair]:
    barren = 0
    while (pairs := kind.source.draw(rng, kind.scales)) is not None:
        barren = 0 if pairs else barren + 1
        if barren == 1000 and kind.required:
            raise CrispZoomError("the training images are unreadable, or too small for this recipe's patches")
        yield from pairs
