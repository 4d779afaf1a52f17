"""Rewrites an encoder so that its convolutions multiply bytes, which takes a quarter of the time of floats.

Each input channel gets a fixed step, from the range that it had on the calibration picture. So a pixel's result
still depends on nothing but its neighbours. Sums, gates and attention stay in floats.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

import numpy as np

from engine.backends.cpu.dot_products import BYTE, LARGEST_BYTE_PAIR
from engine.backends.lowered import Floats, Layer, Operation


class ByteOperation(IntEnum):
    """Each has rows of constants as its bias. The first is added to its result and the second multiplies it.

    An operation that gives bytes has two more rows: the bytes that stand for zero, and the steps in one unit.
    """

    CONVOLVE = 7
    CONVOLVE_AND_ADD = 8
    CONVOLVE_AND_GATE = 9
    CONVOLVE_TO_BYTES = 10
    NORM_TO_BYTES = 11
    TO_BYTES = 12


BYTE_CONVOLUTIONS = range(ByteOperation.CONVOLVE, ByteOperation.NORM_TO_BYTES)
GIVING_BYTES = range(ByteOperation.CONVOLVE_TO_BYTES, ByteOperation.TO_BYTES + 1)
_FUSED = {Operation.ADD: ByteOperation.CONVOLVE_AND_ADD, Operation.SIGMOID_GATE: ByteOperation.CONVOLVE_AND_GATE}


def quantised(layers: Sequence[Layer]) -> list[Layer]:
    """The first convolution sees the pixels and the last gives the phases, so those two keep their precision.

    Wherever it can, a layer takes in the one after it, which saves a trip through memory.
    """
    in_bytes = {layer for layer in layers[2:-1] if layer.operation == Operation.CONVOLVE}
    ranges = {layer.inputs[0]: layer.input_range for layer in in_bytes}
    readers = Counter(source for layer in layers for source in layer.inputs)
    float_readers = Counter(source for layer in layers if layer not in in_bytes for source in layer.inputs)
    result, floats_of, bytes_of = list[Layer](), dict[Layer, Layer](), dict[Layer, Layer]()
    for previous, layer in zip([layers[0], *layers], layers, strict=False):
        if layer in in_bytes:
            new = _of_bytes(layer, bytes_of[layer.inputs[0]])
        elif (
            layer.operation in _FUSED
            and previous in in_bytes
            and previous is layer.inputs[1]
            and readers[previous] == 1
        ):
            last, other = result.pop(), floats_of[layer.inputs[0]]
            new = replace(last, operation=_FUSED[Operation(layer.operation)], inputs=(*last.inputs, other))
        else:
            new = replace(layer, inputs=tuple(floats_of[source] for source in layer.inputs))
        if layer in ranges and not float_readers[layer] and new.operation in (ByteOperation.CONVOLVE, Operation.NORM):
            result.append(bytes_of.setdefault(layer, _giving_bytes(new, *ranges[layer])))
            continue
        result.append(floats_of.setdefault(layer, new))
        if layer in ranges:
            unchanged = Layer(ByteOperation.TO_BYTES, new.width, (new,), bias=np.array([[0], [1]], np.float32))
            result.append(bytes_of.setdefault(layer, _giving_bytes(unchanged, *ranges[layer])))
    return result


def _giving_bytes(layer: Layer, low: Floats, high: Floats) -> Layer:
    """Zero, which stands for a flat pixel, stays exact. After a ReLU it is the lowest byte, so clipping is enough."""
    steps_per_unit = 255 / (high - low)
    zeros = np.rint(-low * steps_per_unit) + np.iinfo(BYTE).min
    added, factors = (layer.bias, layer.weights) if layer.operation == Operation.NORM else layer.bias
    constants = np.stack([added * steps_per_unit + zeros, factors * steps_per_unit, zeros, steps_per_unit])
    operations = {Operation.NORM: ByteOperation.NORM_TO_BYTES, ByteOperation.CONVOLVE: ByteOperation.CONVOLVE_TO_BYTES}
    return replace(layer, operation=operations.get(layer.operation, layer.operation), bias=constants, relu=False)


def _of_bytes(layer: Layer, source: Layer) -> Layer:
    zeros, steps_per_unit = source.bias[2:]
    weights = layer.weights / steps_per_unit[:, None, None]
    pair_sums = np.abs(weights[:, ::2] + weights[:, 1::2])
    largest = np.maximum(pair_sums.max((1, 2, 3)), np.abs(weights).max((1, 2, 3)))
    units = np.maximum(largest, 1e-20) / (LARGEST_BYTE_PAIR - 1)
    whole = np.rint(weights / units[:, None, None, None])
    constants = np.stack([layer.bias - units * (whole.sum((2, 3), np.float64) @ zeros), units])
    return replace(
        layer, operation=ByteOperation.CONVOLVE, inputs=(source,), weights=whole.astype(np.int8), bias=constants
    )
