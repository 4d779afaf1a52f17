"""Turns the upsampler's weights into 16-bit integers, with scales that leave room for every sum."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu.dot_products import values_in_word
from engine.backends.cpu.fixed_point import ONE
from engine.backends.cpu.weights import FlatArray, Values, aligned_copy, in_product_order
from engine.backends.lowered import Floats, LoweredItsrn

_HIDDEN_SUM, _COLOUR_SUM = 2**18, 2**16
"""An output's weights add up to this in magnitude. Its total then fits 32 bits while its inputs average under 2¹³."""


class QueryWeights(NamedTuple):
    query: Values
    """This has Q's three rows, each channel as a fraction of the most that it can be."""
    phase_shift: int
    """K ⊙ Q is worked out this many bits too small, so that it fits even where it spans several turns."""
    code_factors: Floats
    """These turn each channel of K and of V into the integer that is kept."""
    layers: NDArray[np.intp]
    """For each layer of the MLP, this has where its matrix starts, its width and its depth."""
    matrices: Values
    colour_units: Floats


def query_weights(network: LoweredItsrn) -> QueryWeights:
    """The upsampler's widths must be multiples of `fixed_point.LANES`."""
    key_limits, value_limits = network.code_limits
    query_limits = np.maximum(np.abs(network.query).sum(0), 1e-9) * 1.001  # Offsets reach one pixel either way.
    query = aligned_copy(_rounded(network.query / query_limits * ONE).ravel())
    shift = max(1, math.ceil(math.log2((key_limits * query_limits).max() / math.pi)))
    factors = np.concatenate([query_limits / math.pi / 2**shift, 1 / value_limits], dtype=np.float32) * ONE

    matrices, layers, units = FlatArray(np.int16), [], 2 * value_limits / ONE
    for matrix in network.mlp[:-1]:
        whole, total_units = _in_integers(matrix * units, _HIDDEN_SUM)
        layers.append((matrices.append(in_product_order(whole)), *whole.shape))
        units = total_units * 2**16
    whole, units = _in_integers(np.pad(network.mlp[-1] * units, ((0, 1), (0, 0))), _COLOUR_SUM)
    by_four_words = whole.reshape(4, -1, 4 * values_in_word(whole.dtype)).swapaxes(0, 1)
    layers.append((matrices.append(by_four_words), *whole.shape))
    return QueryWeights(query, shift, factors, np.array(layers), matrices.joined(), (255 * units).astype(np.float32))


def scale_phase(network: LoweredItsrn, scale_x: float, scale_y: float) -> Values:
    """Return Linear(S) of Eq. 4, less a quarter turn, which makes a cosine of the sine. It is always odd."""
    per_x, per_y, bias = network.scale_phase
    phase = per_x * network.scale_token(scale_x) + per_y * network.scale_token(scale_y) + bias
    return np.rint((phase / math.pi - 0.5) * ONE).astype(np.int64).astype(np.int16) | 1


def _in_integers(matrix: Floats, largest_sum: int) -> tuple[Values, Floats]:
    """Return whole weights, and for each output the value of one unit of its total."""
    magnitudes = np.abs(matrix)
    units = np.maximum(magnitudes.sum(1) / largest_sum, magnitudes.max(1) / (ONE - 1))
    return _rounded(matrix / np.maximum(units, 1e-30)[:, None]), units


def _rounded(values: Floats) -> Values:
    return np.rint(values).astype(np.int16)
