"""Fuses a lowered encoder into the steps that the GPU launches, and packs their weights.

Each convolution takes in the normalisation before it and the gate and the sum after it, which saves about a third of
the launches and of the trips through memory.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.backends.lowered import Floats, Layer, Operation, UnknownLayerError
from engine.backends.slots import assign_slots, lifetimes


@dataclass(eq=False)
class Step:
    """A step is one launch. Its result is `relu(layer(sources))`, or else `gated * sigmoid(that)`, plus `added`."""

    layer: Layer
    sources: tuple["Step", ...]
    norm: Layer | None = None
    gated: "Step | None" = None
    added: "Step | None" = None
    column: int = 0
    """Its result starts here in each row of the features."""
    weights_at: int = 0
    """The bias starts here in the program's weights, and the rest follows it."""

    @property
    def inputs(self) -> tuple["Step", ...]:
        return *self.sources, *filter(None, (self.gated, self.added))


class Program:
    """All feature maps lie side by side in one table, which has a row of `pitch` values for each active pixel."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.steps = _fused(layers)
        slots = assign_slots(lifetimes(self.steps))
        widths = [
            max(step.layer.width for step in self.steps if slots[step] == slot)
            for slot in range(max(slots.values()) + 1)
        ]
        self.pitch = sum(widths)
        parts: list[Floats] = []
        for step in self.steps:
            step.column, step.weights_at = sum(widths[: slots[step]]), sum(map(len, parts))
            parts.append(_packed(step))
        self.weights = np.concatenate(parts)


def _fused(layers: Sequence[Layer]) -> list[Step]:
    readers = Counter(source for layer in layers for source in layer.inputs)
    steps, step_of = list[Step](), dict[Layer, Step]()
    for layer in layers:
        match layer.operation, layer.inputs:
            case Operation.NORM, _:
                continue
            case Operation.CONVOLVE, (Layer(operation=Operation.NORM) as norm,) if layer.radius == 0:
                steps.append(Step(layer, (step_of[norm.inputs[0]],), norm))
            case Operation.SIGMOID_GATE, (features, logits):
                _open_end(steps[-1], step_of[logits], readers[logits]).gated = step_of[features]
            case Operation.ADD, inputs:
                earlier, later = sorted(inputs, key=layers.index)
                _open_end(steps[-1], step_of[later], readers[later]).added = step_of[earlier]
            case _:
                steps.append(Step(layer, tuple(step_of[source] for source in layer.inputs)))
        step_of[layer] = steps[-1]
    return steps


def _open_end(last: Step, wanted: Step, readers: int) -> Step:
    """Return the last step if it is a convolution that may take one more operation into its result."""
    if last is not wanted or readers > 1 or last.layer.operation != Operation.CONVOLVE or last.added:
        raise UnknownLayerError("the GPU's kernels can gate or add only the result of a convolution")
    return last


def _packed(step: Step) -> Floats:
    """The weights follow the bias in the order: tap, input channel, output."""
    weights, bias = step.layer.weights, step.layer.bias
    if step.norm:
        # W(g(x - mean) / deviation + b) is W'x / deviation + Wb, where W' is Wg with the mean of each row taken out.
        bias = bias + weights[..., 0, 0] @ step.norm.bias
        weights = weights * step.norm.weights[:, None, None]
        weights = weights - weights.mean(1, keepdims=True)
    return np.concatenate([bias, weights.transpose(2, 3, 1, 0) if weights.size else weights], axis=None)
