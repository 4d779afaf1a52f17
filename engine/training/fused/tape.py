"""The encoder's program, carried on through the upsampler and then back again for the gradients."""

from enum import IntEnum

import torch
from torch import Tensor
from torch.nn import functional as F

from engine.models.itsrn import Itsrn
from engine.render.fused.program import FeatureMap, Layer, Program
from engine.render.fused.simd import LANES


class Step(IntEnum):
    """What training needs besides the `Layer`s. The maps from MODULATE to MODULATE_BACK have a row for each point."""

    MODULATE = 10
    GIVE_COLOURS = 11
    TAKE_GRADIENTS = 12
    MODULATE_BACK = 13
    RELU_BACK = 14
    NORM_BACK = 15
    LOGITS_BACK = 16
    ATTENTION_BACK = 17
    SLICE = 18
    MATRIX_GRADIENT = 19
    DEPTHWISE_GRADIENT = 20


class Tape(Program):
    """The steps before `turn` give the colours. The rest add up gradients, laid out as the weights are."""

    def __init__(self, network: Itsrn) -> None:
        super().__init__(network, bf16=False)

    def _lower(self, network: Itsrn) -> None:
        super()._lower(network)
        *hidden, last = network.upsampler.mlp.parameters()
        features = self._emit(Step.MODULATE, network.config.upsampler_channels, self._maps[-1])
        for weights in hidden:
            features = self._convolve(features, weights, torch.zeros(len(weights)), relu=True)
        colours = self._convolve(features, F.pad(last, (0, 0, 0, LANES - len(last))), torch.zeros(LANES))
        layers = self._maps[1:]
        self._emit(Step.GIVE_COLOURS, 0, colours)
        self.turn = len(self._maps)

        gradients = {colours: self._emit(Step.TAKE_GRADIENTS, LANES)}
        for made in reversed(layers):
            for source, gradient in zip(made.inputs, self._back(made, gradients[made]), strict=False):
                gradients[source] = self._add(gradients[source], gradient) if source in gradients else gradient

    def _back(self, made: FeatureMap, gradient: FeatureMap) -> list[FeatureMap]:
        """The gradients of a step's inputs from that of its output."""
        inputs, width, settings = made.inputs, made.width, made.settings
        if settings.get("relu"):
            gradient = self._emit(Step.RELU_BACK, width, made, gradient)
        match made.layer, made.weights:
            case Layer.CONVOLVE, Tensor() as weights:
                self._emit(Step.MATRIX_GRADIENT, width, *inputs, gradient, **settings)
                if inputs[0].layer == Layer.DESCRIBE:
                    return []
                return [self._convolve(gradient, _mirrored(weights).transpose(0, 1), torch.zeros(inputs[0].width))]
            case Layer.DEPTHWISE, Tensor() as weights:
                if weights.requires_grad:
                    self._emit(Step.DEPTHWISE_GRADIENT, width, *inputs, gradient, **settings)
                return [self._depthwise(gradient, _mirrored(weights), torch.zeros(width))]
            case Layer.NORM, _:
                return [self._emit(Step.NORM_BACK, width, *inputs, gradient, **settings)]
            case Layer.ADD, _:
                return [gradient, gradient]
            case Layer.SIGMOID_GATE, _:
                gated = self._emit(Layer.SIGMOID_GATE, width, gradient, inputs[1])
                return [gated, self._emit(Step.LOGITS_BACK, width, *inputs, gated)]
            case Layer.ATTENTION, _:
                joined = self._emit(Step.ATTENTION_BACK, 3 * width, *inputs, gradient, **settings)
                return [self._emit(Step.SLICE, width, joined, depth=3 * width, shift=part * width) for part in range(3)]
        return [self._emit(Step.MODULATE_BACK, inputs[0].width, *inputs, gradient)]


def _mirrored(weights: Tensor) -> Tensor:
    return weights.flip(2, 3) if weights.ndim == 4 else weights
