"""The encoder's layers, carried on through the upsampler and then back again for the gradients."""

from enum import IntEnum
from typing import Any

import numpy as np

from engine.backends.cpu.program import Program
from engine.backends.cpu.simd import LANES
from engine.backends.lowered import Floats, Layer, LoweredItsrn, Operation


class Step(IntEnum):
    """Training needs these besides the `Operation`s. From MODULATE to MODULATE_BACK, maps have a row for each point."""

    MODULATE = 20
    GIVE_COLOURS = 21
    TAKE_GRADIENTS = 22
    MODULATE_BACK = 23
    RELU_BACK = 24
    NORM_BACK = 25
    LOGITS_BACK = 26
    ATTENTION_BACK = 27
    SLICE = 28
    MATRIX_GRADIENT = 29
    DEPTHWISE_GRADIENT = 30


class Tape:
    """The steps before `turn` give the colours. The rest add up gradients, laid out as the weights are."""

    def __init__(self, network: LoweredItsrn) -> None:
        self._layers = list(network.layers)
        self._forward_of: dict[Layer, Layer] = {}
        *hidden, last = network.mlp
        features = self._emit(Step.MODULATE, network.query.shape[1], self._layers[-1])
        for weights in hidden:
            features = self._convolve(features, weights[..., None, None], relu=True)
        colours = self._convolve(features, np.pad(last, ((0, LANES - len(last)), (0, 0)))[..., None, None])
        forward = self._layers[1:]
        self._emit(Step.GIVE_COLOURS, 0, colours)
        self.turn = len(self._layers)

        gradients = {colours: self._emit(Step.TAKE_GRADIENTS, LANES)}
        for layer in reversed(forward):
            for source, gradient in zip(layer.inputs, self._back(layer, gradients[layer]), strict=False):
                if source in gradients:
                    gradient = self._emit(Operation.ADD, gradient.width, gradients[source], gradient)
                gradients[source] = gradient

        program = Program(self._layers, chained=False)
        self.steps, self.matrices, self.constants = program.steps, program.matrices, program.constants
        for derivative, layer in self._forward_of.items():
            for place in ("matrix_at", "constants_at"):
                self.steps[place][self._layers.index(derivative)] = self.steps[place][self._layers.index(layer)]

    def _back(self, layer: Layer, gradient: Layer) -> list[Layer]:
        """Add the steps that give the gradients of a layer's inputs from the gradient of its output."""
        inputs, width = layer.inputs, layer.width
        if layer.relu:
            gradient = self._emit(Step.RELU_BACK, width, layer, gradient)
        match layer.operation:
            case Operation.CONVOLVE:
                self._derive(Step.MATRIX_GRADIENT, width, layer, gradient)
                if inputs[0].operation == Operation.DESCRIBE:
                    return []
                return [self._convolve(gradient, np.flip(layer.weights, (2, 3)).swapaxes(0, 1))]
            case Operation.DEPTHWISE:
                if layer.learnt:
                    self._derive(Step.DEPTHWISE_GRADIENT, width, layer, gradient)
                return [self._convolve(gradient, np.flip(layer.weights, (2, 3)), Operation.DEPTHWISE)]
            case Operation.NORM:
                return [self._derive(Step.NORM_BACK, width, layer, gradient)]
            case Operation.ADD:
                return [gradient, gradient]
            case Operation.SIGMOID_GATE:
                gated = self._emit(Operation.SIGMOID_GATE, width, gradient, inputs[1])
                return [gated, self._emit(Step.LOGITS_BACK, width, *inputs, gated)]
            case Operation.ATTENTION:
                joined = self._derive(Step.ATTENTION_BACK, 3 * width, layer, gradient)
                return [self._emit(Step.SLICE, width, joined, shift=part * width) for part in range(3)]
        return [self._emit(Step.MODULATE_BACK, inputs[0].width, *inputs, gradient)]

    def _derive(self, step: Step, width: int, layer: Layer, gradient: Layer) -> Layer:
        """Add a step that reads a layer's inputs and weights, and adds to the gradients of those weights."""
        derivative = self._emit(step, width, *layer.inputs, gradient, radius=layer.radius)
        self._forward_of[derivative] = layer
        return derivative

    def _convolve(
        self, source: Layer, weights: Floats, operation: Operation = Operation.CONVOLVE, relu: bool = False
    ) -> Layer:
        bias, radius = np.zeros(len(weights), np.float32), weights.shape[-1] // 2
        return self._emit(operation, len(weights), source, weights=weights, bias=bias, radius=radius, relu=relu)

    def _emit(self, operation: IntEnum, width: int, *inputs: Layer, **settings: Any) -> Layer:
        self._layers.append(Layer(operation, width, inputs, **settings))
        return self._layers[-1]
