from random import Random

import torch

from engine.models.devices import CPU
from engine.training.replay import replayed
from engine.training.samples import Batch


def served(count, reuse, megabytes=1):
    """Returns the number of each batch that is served. Their size takes no memory, as all their values are one."""
    batches = (Batch(torch.tensor(n).expand(megabytes * 2**17), *[torch.zeros(0)] * 4) for n in range(count))
    return [int(batch.images[0]) for batch in replayed(batches, reuse, CPU, Random(0))]


def test_without_reuse_each_batch_serves_once():
    assert served(5, reuse=1) == [0, 1, 2, 3, 4]


def test_old_batches_fill_the_gaps_between_new_ones():
    numbers = served(100, reuse=3)
    assert (len(numbers), numbers[::3]) == (300, list(range(100)))
    assert max(at // 3 - number for at, number in enumerate(numbers)) > 50


def test_only_as_many_are_kept_as_there_is_room_for():
    numbers = served(100, reuse=3, megabytes=256)
    assert max(at // 3 - number for at, number in enumerate(numbers)) == 4
