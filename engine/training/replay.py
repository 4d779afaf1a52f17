"""Keeps a device busy that trains faster than the processors make batches, by giving it earlier samples again."""

from collections.abc import Iterable, Iterator

import torch

from engine.training.samples import Batch


def replayed(batches: Iterable[Batch], reuse: int, device: torch.device) -> Iterator[Batch]:
    """Move each new batch to the device, and follow it with `reuse - 1` that are dealt from the latest samples.

    A sample that came up again at once would teach little, so a third of a GPU's memory holds them.
    """
    room = torch.cuda.get_device_properties(device).total_memory // 3 if device.type == "cuda" else 2**30
    kept = None
    for number, batch in enumerate(batches):
        yield (batch := batch.to(device))
        if reuse == 1:
            continue
        slots, size = max(1, room // batch.byte_count), len(batch.images)
        kept = kept or [part.new_empty(slots, *part.shape) for part in batch]
        for store, part in zip(kept, batch, strict=True):
            store[number % slots] = part
        for chosen in torch.randint(min(number + 1, slots) * size, (reuse - 1, size), device=device):
            yield Batch(*(store.flatten(0, 1)[chosen] for store in kept))
