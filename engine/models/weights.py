"""The two facts by which tables identify a network's weights."""

import hashlib

from torch import Tensor, nn


def count_weights(module: nn.Module) -> int:
    return sum(weights.numel() for weights in module.parameters())


def hash_weights(module: nn.Module) -> str:
    """Return a short hash of the weights alone, whatever file they came from."""
    digest = hashlib.sha256()
    for _, weights in sorted(module.state_dict().items()):
        if isinstance(weights, Tensor):
            digest.update(weights.float().cpu().contiguous().numpy().tobytes())
    return digest.hexdigest()[:12]
