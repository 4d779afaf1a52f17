"""An endless stream of batches, mixed from the kinds of pair as a recipe asks."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from torch.utils.data import IterableDataset, get_worker_info

from engine.errors import CrispZoomError
from engine.training.damage import Damage
from engine.training.mixture import Mixture, Scales
from engine.training.pairs import Pair, Source, inverted, turned
from engine.training.samples import Batch, Sample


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


class Batches(IterableDataset[Batch]):
    _POOL_BYTES = 2**29
    """Samples are shuffled through a pool of this size, which the loaders share out.

    Dozens come from one picture. If they reached the optimiser close together, it would follow each picture's quirks.
    """

    def __init__(self, mixture: Mixture, kinds: Sequence[Kind], seed: int) -> None:
        self._mixture, self._kinds, self._seed = mixture, kinds, seed

    def __iter__(self) -> Iterator[Batch]:
        mixture, worker = self._mixture, get_worker_info()
        rng = Random(f"training {self._seed} {worker.id if worker else 0}")
        point_rng = np.random.default_rng(rng.getrandbits(64))
        samples = (Sample.of(pair, mixture.points, mixture.seek_detail, point_rng) for pair in self._pairs(rng))
        pool = list(itertools.islice(samples, mixture.batch))
        pool_size = self._POOL_BYTES // (worker.num_workers if worker else 1) // pool[0].byte_count
        while True:
            chosen = rng.sample(range(len(pool)), mixture.batch)
            yield Batch.of([pool[index] for index in chosen])
            for index in chosen:
                pool[index] = next(samples)
            if len(pool) < pool_size:  # The pool fills bit by bit, so that training starts at once.
                pool.extend(itertools.islice(samples, mixture.batch))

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
