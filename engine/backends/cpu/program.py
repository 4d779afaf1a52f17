"""Turns a list of layers into a table of steps that one kernel runs from start to end without the GIL."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from engine.backends.cpu.weights import WeightPacker
from engine.backends.lowered import Layer, Operation
from engine.backends.slots import assign_slots

_INPUTS = ("first", "second", "third", "fourth")
STEP = np.dtype(
    [
        (name, np.intp)
        for name in (
            *("operation", *_INPUTS, "target"),  # The inputs and the target are slots of working memory.
            *("depth", "width", "radius", "relu", "shift", "matrix_at", "constants_at"),
            "reach",  # How far outside the tile later steps need this one's output.
        )
    ]
)


class Program:
    """`steps` has a row for each layer, which says where in `matrices` and `constants` its weights are."""

    def __init__(self, layers: Sequence[Layer], bf16: bool) -> None:
        packer, slots, reach = WeightPacker(bf16), assign_slots(layers), defaultdict[Layer, int](int)
        for layer in reversed(layers):
            for source in layer.inputs:
                reach[source] = max(reach[source], reach[layer] + layer.radius)
        self.steps = np.zeros(len(layers), STEP)
        for step, layer in zip(self.steps, layers, strict=True):
            fields = {name: getattr(layer, name) for name in ("operation", "width", "radius", "relu", "shift")}
            fields |= dict(zip(_INPUTS, (slots[source] for source in layer.inputs), strict=False))
            fields |= {
                "target": slots[layer],
                "reach": reach[layer],
                "depth": layer.inputs[0].width if layer.inputs else 0,
            }
            for name, value in (fields | _pack(layer, packer)).items():
                step[name] = value
        self.matrices, self.constants = packer.arrays()


def _pack(layer: Layer, packer: WeightPacker) -> dict[str, int]:
    match layer.operation:
        case Operation.CONVOLVE:
            return {"matrix_at": packer.matrix(layer.weights), "constants_at": packer.constants(layer.bias)}
        case Operation.DEPTHWISE:
            return {"constants_at": packer.constants(layer.bias, layer.weights.reshape(layer.width, -1).T)}
        case Operation.NORM | Operation.ATTENTION:
            return {"constants_at": packer.constants(layer.weights, layer.bias)}
    return {}
