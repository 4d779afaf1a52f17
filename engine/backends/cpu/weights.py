"""Lays a network's weights out in the order in which the kernels read them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu.dot_products import values_in_word
from engine.backends.cpu.simd import LANES

Values = NDArray[Any]
"""These are activations or weights in any precision. An array of uint16 holds bfloat16."""


class FlatArray:
    """This collects arrays of one type, to be joined end to end."""

    def __init__(self, dtype: type[np.generic]) -> None:
        self._parts = [np.zeros(0, dtype)]

    def append(self, *parts: Values) -> int:
        """Add these one after the other, and return where the first starts."""
        start = sum(map(len, self._parts))
        self._parts += [part.astype(self._parts[0].dtype).ravel() for part in parts]
        return start

    def joined(self) -> Values:
        return aligned_copy(np.concatenate(self._parts))


def as_matrix(weights: Values) -> Values:
    """Turn a convolution's weights into outputs x inputs, with the inputs ordered by tap and then by channel."""
    return weights.reshape(*weights.shape[:2], -1).swapaxes(1, 2).reshape(len(weights), -1)


def in_product_order(matrix: Values) -> Values:
    """Order a matrix of outputs x inputs as `products` reads it."""
    return matrix.reshape(len(matrix) // LANES, LANES, -1, values_in_word(matrix.dtype)).swapaxes(1, 2)


def as_bf16(matrices: NDArray[np.float32]) -> Values:
    """Round matrices that are in the products' order for float32, and put them in the order for bfloat16."""
    halves = ((matrices.view(np.uint32) + 0x8000) >> 16).reshape(-1, 2, LANES)
    return aligned_copy((halves[:, 0] | halves[:, 1] << 16).view(np.uint16).ravel())


def aligned_empty(count: int, dtype: Any) -> Values:
    """Make an array that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(count + 64, dtype)
    skip = -spare.ctypes.data % 64 // spare.itemsize
    return spare[skip : skip + count]


def aligned_copy(values: Values) -> Values:
    array = aligned_empty(len(values), values.dtype)
    array[:] = values
    return array
