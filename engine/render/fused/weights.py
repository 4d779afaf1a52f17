"""Lays a network's weights out in the order in which the kernels read them."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from engine.render.fused.simd import LANES

Values = NDArray[Any]
"""Activations or weights: float32, or bfloat16 held as uint16."""


def aligned_empty(count: int, dtype: np.dtype[Any]) -> Values:
    """Starts on a cache line, so that no vector straddles two."""
    spare = np.empty(count + 64, dtype)
    skip = -spare.ctypes.data % 64 // dtype.itemsize
    return spare[skip : skip + count]


class WeightPacker:
    """Collects matrices in the working precision and everything else in float32, each kind in one flat array."""

    def __init__(self, bf16: bool) -> None:
        self._bf16 = bf16
        self._matrices: list[Tensor] = []
        self._constants: list[Tensor] = []

    def matrix(self, weights: Tensor) -> int:
        """Add a linear layer's or a convolution's weights, and return where they start.

        The order is: group of LANES outputs, tap, input channel, output. Outputs are padded to whole groups.
        """
        by_tap = weights.reshape(*weights.shape[:2], -1).transpose(1, 2).flatten(1)
        groups = F.pad(by_tap, (0, 0, 0, -len(weights) % LANES)).unflatten(0, (-1, LANES))
        return _append(self._matrices, groups.mT)

    def constants(self, *parts: Tensor) -> int:
        """Add biases, gains and the like, one after the other, and return where the first starts."""
        return _append(self._constants, torch.cat([part.flatten() for part in parts]))

    def arrays(self) -> tuple[Values, NDArray[np.float32]]:
        return in_precision(torch.cat(self._matrices), self._bf16), _aligned(torch.cat(self._constants))


def in_precision(matrices: Tensor, bf16: bool) -> Values:
    """Packed float32 matrices as the products read them. In bfloat16 each two input channels are interleaved."""
    if bf16:
        matrices = torch.stack(matrices.bfloat16().view(-1, 2, LANES).unbind(1), -1).view(torch.uint16).flatten()
    return _aligned(matrices)


def _append(parts: list[Tensor], tensor: Tensor) -> int:
    parts.append(tensor.detach().float().flatten())
    return sum(map(len, parts[:-1]))


def _aligned(tensor: Tensor) -> Values:
    array = aligned_empty(len(tensor), tensor.numpy().dtype)
    array[:] = tensor.numpy()
    return array
