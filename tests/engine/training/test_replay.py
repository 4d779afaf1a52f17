import torch

from engine.models.devices import CPU
from engine.training import replay
from engine.training.samples import Batch

SIZE = 4


def served(count, reuse):
    """Returns the numbers of the samples in each batch that is served. Every part of a sample holds its number."""
    torch.manual_seed(0)
    numbers = torch.arange(count * SIZE, dtype=torch.float32).view(count, SIZE, 1)
    batches = list(replay.replayed((Batch(*[each] * 5) for each in numbers), reuse, CPU))
    assert all(torch.equal(part, batch.images) for batch in batches for part in batch)
    return torch.stack([batch.images[:, 0] for batch in batches]).int()


def ages(numbers, reuse):
    """Returns how many new batches ago each sample came."""
    return torch.arange(len(numbers))[:, None] // reuse - numbers // SIZE


def test_without_reuse_each_sample_serves_once():
    assert served(5, reuse=1).flatten().tolist() == list(range(5 * SIZE))


def test_old_samples_in_new_company_fill_the_gaps_between_new_batches():
    numbers = served(100, reuse=3)
    assert (len(numbers), numbers[::3].flatten().tolist()) == (300, list(range(100 * SIZE)))
    assert ages(numbers, 3).min() == 0
    assert ages(numbers, 3).max() > 50
    assert len(set((numbers[-1] // SIZE).tolist())) > 1


def test_only_as_many_are_kept_as_there_is_room_for(monkeypatch):
    monkeypatch.setattr(Batch, "byte_count", 2**28)
    assert ages(served(100, reuse=3), 3).unique().tolist() == [0, 1, 2, 3]
