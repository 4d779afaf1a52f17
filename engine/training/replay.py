"""Keeps a device busy that trains faster than the processors make batches, by giving it earlier ones again."""

from collections import deque
from collections.abc import Iterable, Iterator
from random import Random

import torch

from engine.training.samples import Batch


def replayed(batches: Iterable[Batch], reuse: int, device: torch.device, rng: Random) -> Iterator[Batch]:
    """Move each new batch to the device, and follow it with `reuse - 1` that are drawn from the latest ones.

    A batch that came up again at once would teach little, so up to a third of a GPU's memory holds them.
    """
    kept = deque[Batch]()
    room = torch.cuda.get_device_properties(device).total_memory // 3 if device.type == "cuda" else 2**30
    for batch in batches:
        yield (batch := batch.to(device))
        if reuse > 1:
            kept.append(batch)
            yield from rng.choices(kept, k=reuse - 1)
            if len(kept) * batch.byte_count > room:
                kept.popleft()
