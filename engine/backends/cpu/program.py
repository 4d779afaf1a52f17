"""Turns a list of layers into a table of steps that one kernel runs from start to end without the GIL."""

from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import accumulate, pairwise

import numpy as np

from engine.backends.cpu.quantising import BYTE_CONVOLUTIONS, GIVING_BYTES
from engine.backends.cpu.weights import FlatArray, as_matrix, in_product_order
from engine.backends.lowered import Layer, Operation
from engine.backends.slots import assign_slots, lifetimes

_INPUTS = ("first", "second", "third", "fourth")
STEP = np.dtype(
    [
        (name, np.intp)
        for name in (
            *("operation", *_INPUTS, "target"),  # The inputs and the target are slots of working memory.
            *("depth", "width", "radius", "relu", "shift", "matrix_at", "constants_at"),
            "reach",  # Later steps need this one's output this far outside the piece.
            "chain_length",  # The first step of a chain says how many steps it has, and the others say 0.
            *("first_skip", "second_skip", "target_skip"),  # A chunk starts this far into a slot for each earlier row.
            *("fetch", "fetch_bytes"),  # While the step runs, it prefetches this slot, whose rows are this long.
        )
    ]
)


class Program:
    """`steps` has a row for each layer, which says where in the three arrays of weights its own are.

    Only the first step of a *chain* looks at other pixels. So a chain can be run on one small chunk of rows after
    another, and the maps that are used only inside it never leave the processor's nearest cache.
    """

    def __init__(self, layers: Sequence[Layer], chained: bool) -> None:
        self._matrices, self._constants = FlatArray(np.float32), FlatArray(np.float32)
        self._byte_matrices = FlatArray(np.int8)
        starts = [
            bool(not chained or new.radius or old.operation == Operation.ATTENTION) for old, new in pairwise(layers)
        ]
        chains = list(accumulate(starts, initial=0))
        whole = {layer: span for layer, span in lifetimes(layers, chains).items() if span[0] < span[1] or not chained}
        slots = assign_slots(whole)
        inner = {layer: span for layer, span in lifetimes(layers).items() if layer not in whole}
        slots |= {layer: max(slots.values()) + 1 + slot for layer, slot in assign_slots(inner).items()}

        self.slot_widths = np.zeros(max(slots.values()) + 1, np.intp)
        """A row of each slot takes as much room as this many floats."""
        np.maximum.at(self.slot_widths, list(slots.values()), [_row_bytes(layer) // 4 for layer in slots])
        self.is_whole_slot = np.isin(np.arange(len(self.slot_widths)), [slots[layer] for layer in whole])
        """The other slots hold only one chunk."""
        self.steps, reach, fetches = np.zeros(len(layers), STEP), _reaches(layers), _fetches(layers, chains, whole)
        for number, (step, layer) in enumerate(zip(self.steps, layers, strict=True)):
            fields = {name: getattr(layer, name) for name in ("operation", "width", "radius", "relu", "shift")}
            fields |= {"reach": reach[layer], "depth": layer.inputs[0].width if layer.inputs else 0}
            fields["chain_length"] = chains.count(chains[number]) * (chains.index(chains[number]) == number)
            if fetched := fetches.get(layer):
                fields |= {"fetch": slots[fetched], "fetch_bytes": _row_bytes(fetched)}
            for name, feature_map in {"target": layer, **dict(zip(_INPUTS, layer.inputs, strict=False))}.items():
                fields[name] = slots[feature_map]
                if (
                    f"{name}_skip" in (STEP.names or ())
                    and feature_map in whole
                    and (name != "first" or not layer.radius)
                ):
                    fields[f"{name}_skip"] = feature_map.width
            for name, value in (fields | self._pack(layer)).items():
                step[name] = value
        self.matrices, self.constants = self._matrices.joined(), self._constants.joined()
        self.byte_matrices = self._byte_matrices.joined()

    def _pack(self, layer: Layer) -> dict[str, int]:
        match layer.operation:
            case operation if operation == Operation.CONVOLVE or operation in BYTE_CONVOLUTIONS:
                matrices = self._matrices if layer.operation == Operation.CONVOLVE else self._byte_matrices
                matrix_at = matrices.append(in_product_order(as_matrix(layer.weights)))
                return {"matrix_at": matrix_at, "constants_at": self._constants.append(layer.bias)}
            case Operation.DEPTHWISE:
                return {"constants_at": self._constants.append(layer.bias, layer.weights.reshape(layer.width, -1).T)}
            case Operation.NORM:
                return {"constants_at": self._constants.append(layer.bias, layer.weights)}
        return {"constants_at": self._constants.append(layer.bias)}


def _fetches(layers: Sequence[Layer], chains: Sequence[int], whole: Container[Layer]) -> dict[Layer, Layer]:
    """Give each convolution of bytes one of the large maps that its chain reads or writes, the widest first."""
    fetches = dict[Layer, Layer]()
    for chain in set(chains):
        members = [layer for layer, own in zip(layers, chains, strict=True) if own == chain]
        maps = dict.fromkeys(each for layer in members for each in (*layer.inputs, layer) if each in whole)
        convolutions = (layer for layer in members if layer.operation in BYTE_CONVOLUTIONS)
        fetches.update(zip(convolutions, sorted(maps, key=_row_bytes, reverse=True), strict=False))
    return fetches


def _row_bytes(layer: Layer) -> int:
    return layer.width * (1 if layer.operation in GIVING_BYTES else 4)


def _reaches(layers: Sequence[Layer]) -> dict[Layer, int]:
    reach = defaultdict[Layer, int](int)
    for layer in reversed(layers):
        for source in layer.inputs:
            reach[source] = max(reach[source], reach[layer] + layer.radius)
    return reach
