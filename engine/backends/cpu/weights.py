"""Lays a network's weights out in the order in which the kernels read them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu.simd import LANES
from engine.backends.lowered import Floats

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
        self._matrices: list[Floats] = []
        self._constants: list[Floats] = []

    def matrix(self, weights: Floats) -> int:
        """Add a linear layer's or a convolution's weights, and return where they start.

        The order is: group of LANES outputs, tap, input channel, output. Outputs are padded to whole groups.
        """
        by_tap = weights.reshape(*weights.shape[:2], -1).swapaxes(1, 2).reshape(len(weights), -1)
        groups = np.pad(by_tap, ((0, -len(weights) % LANES), (0, 0))).reshape(-1, LANES, by_tap.shape[1])
        return _append(self._matrices, groups.swapaxes(1, 2))

    def constants(self, *parts: Floats) -> int:
        """Add biases, gains and the like, one after the other, and return where the first starts."""
        return _append(self._constants, np.concatenate(parts, axis=None))

    def arrays(self) -> tuple[Values, Floats]:
        return in_precision(np.concatenate(self._matrices), self._bf16), _aligned(np.concatenate(self._constants))


def in_precision(matrices: Floats, bf16: bool) -> Values:
    """Return packed float32 matrices as the products read them. In bfloat16 each two input channels are interleaved."""
    if not bf16:
        return _aligned(matrices)
    halves = ((matrices.view(np.uint32) + 0x8000) >> 16).reshape(-1, 2, LANES)
    return _aligned((halves[:, 0] | halves[:, 1] << 16).view(np.uint16).ravel())


def _append(parts: list[Floats], values: Floats) -> int:
    parts.append(values.astype(np.float32).ravel())
    return sum(map(len, parts[:-1]))


def _aligned(values: Values) -> Values:
    array = aligned_empty(len(values), values.dtype)
    array[:] = values
    return array
