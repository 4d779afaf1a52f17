"""Turns a gated ITSRN++'s torch module into its lowered form.

The torch module stays the definition: the lowering follows its `forward` methods, and parity tests hold each device's
kernels to it.
"""

from collections import defaultdict
from typing import Any, TypeVar

import numpy as np
from torch import Tensor, nn

from engine.backends.calibration import activation_ranges
from engine.backends.lowered import (
    HEAD_WIDTH,
    NORM_EPSILON,
    WINDOW,
    Floats,
    Layer,
    LoweredItsrn,
    Operation,
    UnknownLayerError,
)
from engine.models.gate_settings import DESCRIPTION_CHANNELS
from engine.models.itsrn import Itsrn, ItsrnConfig
from engine.models.itsrn.encoder import AttentionBranch, Block, ConvBranch, Encoder
from engine.models.itsrn.layers import ChannelAttention, Conv, WindowAttention
from engine.models.itsrn.upsampler import Upsampler

Module = TypeVar("Module", bound=nn.Module)
_CODE_HEADROOM = 1.5


def can_lower(config: ItsrnConfig) -> bool:
    """Whether kernels can run this shape: it must be gated and local, with widths that fill whole vectors."""
    widths = [config.upsampler_channels, *config.mlp_channels]
    widths += [stage.channels // part for stage in config.stages for part in (1, config.squeeze_ratio)]
    return (
        (config.gated, config.blend, config.reweighting, config.window) == (True, "features", "sin", WINDOW)
        and (config.upsampler, config.offsets, config.scale_token) == ("modulation", "pixels", "inverse")
        and config.branches in ("both", "attention", "convolution")
        and bool(config.pool_radius)
        and all(width % HEAD_WIDTH == 0 for width in widths)
        and all(stage.channels == config.heads * HEAD_WIDTH for stage in config.stages if stage.dual_blocks)
    )


def lower(network: Itsrn, calibrated: bool = True) -> LoweredItsrn:
    """Lower a network, or raise UnknownLayerError if any of its modules or weights finds no place."""
    if not can_lower(network.config):
        raise UnknownLayerError("only a gated, local ITSRN++ can be lowered")
    walk = _Walk(network, {})
    lowered = walk.network(network)
    for name, part in (*network.named_modules(), *network.named_parameters(), *network.named_buffers()):
        if id(part) not in walk.seen:
            raise UnknownLayerError(f"the lowering does not know {name}, a {type(part).__name__}")
    return _Walk(network, activation_ranges(network)).network(network) if calibrated else lowered


class _Walk:
    def __init__(self, network: Itsrn, ranges: dict[nn.Module, Floats]) -> None:
        self._ranges = defaultdict(lambda: np.zeros((2, 0), np.float32), ranges)
        self.seen: set[int] = set()
        self._layers: list[Layer] = []
        self._names = {id(module): name for name, module in network.named_modules()}

    def network(self, network: Itsrn) -> LoweredItsrn:
        encoder = self._known(self._known(network, Itsrn).encoder, Encoder)
        upsampler = self._known(network.upsampler, Upsampler)
        features = shallow = self._linear(self._emit(Operation.DESCRIBE, DESCRIPTION_CHANNELS), encoder.shallow)
        for layer in self._known(encoder.layers, nn.ModuleList):
            features = self._block(features, layer) if isinstance(layer, Block) else self._conv(features, layer)
        key, value = self._affine(upsampler.key), self._affine(upsampler.value)
        matrix, bias = map(np.concatenate, zip(key, value, strict=True))
        self._convolve(self._add(features, shallow), upsampler.key, matrix, bias)

        query, scale_phase = (
            np.vstack([weights.T, bias]) for weights, bias in map(self._affine, (upsampler.query, upsampler.scale_bias))
        )
        mlp = [self._take(self._known(layer, nn.Linear).weight) for layer in self._known(upsampler.mlp, nn.ModuleList)]
        max_scale, limits = (
            network.config.max_scale,
            _CODE_HEADROOM * np.abs(self._ranges[upsampler]).max(0).reshape(2, -1),
        )
        return LoweredItsrn(tuple(self._layers), encoder.radius, query, scale_phase, max_scale, tuple(mlp), limits)

    def _block(self, features: Layer, block: Block) -> Layer:
        normed = self._norm(features, self._known(block, Block).norm)
        value = self._linear(normed, block.value)
        branches = [self._attention(normed, value, block.attention)] if block.attention else []
        branches += [self._convolution(value, block.convolution)] if block.convolution else []
        mixed = self._add(*branches) if len(branches) == 2 else branches[0]
        features = self._add(features, self._linear(mixed, block.project))
        hidden = self._linear(self._norm(features, block.feed_forward_norm), block.expand, relu=True)
        return self._add(features, self._linear(hidden, block.contract))

    def _attention(self, normed: Layer, value: Layer, branch: AttentionBranch) -> Layer:
        windows = self._known(self._known(branch, AttentionBranch).windows, WindowAttention)
        query = self._convolve(normed, branch.query, *(part * HEAD_WIDTH**-0.5 for part in self._affine(branch.query)))
        inputs = query, self._linear(normed, branch.key), value
        self._take(windows.position_bias)
        settings = {"bias": self._take(windows.bias()), "radius": windows.radius, "shift": windows.shift}
        return self._emit(Operation.ATTENTION, value.width, *inputs, **settings)

    def _convolution(self, value: Layer, branch: ConvBranch) -> Layer:
        attention = self._known(self._known(branch, ConvBranch).channel_attention, ChannelAttention)
        features = self._conv(self._conv(value, branch.first, relu=True), branch.second)
        squeezed = self._linear(features, attention.squeeze)
        box = {"weights": self._take(attention.box()), "bias": np.zeros(squeezed.width, np.float32), "learnt": False}
        pooled = self._emit(Operation.DEPTHWISE, squeezed.width, squeezed, radius=attention.radius, relu=True, **box)
        return self._emit(Operation.SIGMOID_GATE, features.width, features, self._linear(pooled, attention.excite))

    def _conv(self, source: Layer, module: nn.Module, relu: bool = False) -> Layer:
        conv = self._known(module, Conv)
        size, padding = (2 * conv.radius + 1,) * 2, (conv.radius,) * 2
        geometry = conv.kernel_size, conv.padding, conv.stride, conv.dilation, conv.padding_mode
        if geometry != (size, padding, (1, 1), (1, 1), "zeros") or conv.groups not in (1, source.width):
            raise UnknownLayerError(f"the lowering does not know a convolution like {self._names[id(conv)]}")
        operation = Operation.CONVOLVE if conv.groups == 1 else Operation.DEPTHWISE
        weights = {"weights": self._take(conv.weight), "bias": self._take(conv.bias), "input_range": self._ranges[conv]}
        return self._emit(operation, conv.out_channels, source, radius=conv.radius, relu=relu, **weights)

    def _linear(self, source: Layer, module: nn.Module, relu: bool = False) -> Layer:
        return self._convolve(source, module, *self._affine(module), relu)

    def _convolve(self, source: Layer, module: nn.Module, matrix: Floats, bias: Floats, relu: bool = False) -> Layer:
        weights = {"weights": matrix[..., None, None], "bias": bias, "input_range": self._ranges[module]}
        return self._emit(Operation.CONVOLVE, len(bias), source, relu=relu, **weights)

    def _norm(self, source: Layer, module: nn.Module) -> Layer:
        if (norm := self._known(module, nn.LayerNorm)).eps != NORM_EPSILON:
            raise UnknownLayerError(f"the lowering does not know a normalisation like {self._names[id(norm)]}")
        weights = {"weights": self._take(norm.weight), "bias": self._take(norm.bias)}
        return self._emit(Operation.NORM, source.width, source, **weights)

    def _add(self, first: Layer, second: Layer) -> Layer:
        return self._emit(Operation.ADD, first.width, first, second)

    def _emit(self, operation: Operation, width: int, *inputs: Layer, **settings: Any) -> Layer:
        self._layers.append(Layer(operation, width, inputs, **settings))
        return self._layers[-1]

    def _affine(self, module: nn.Module) -> tuple[Floats, Floats]:
        linear = self._known(module, nn.Linear)
        return self._take(linear.weight), self._take(linear.bias)

    def _known(self, module: nn.Module, kind: type[Module]) -> Module:
        """A subclass is not known, since it may compute anything."""
        if type(module) is not kind:
            raise UnknownLayerError(f"the lowering does not know {self._names[id(module)]}, a {type(module).__name__}")
        self.seen.add(id(module))
        return module

    def _take(self, tensor: Tensor | None) -> Floats:
        if tensor is None:
            raise UnknownLayerError("the lowering does not know layers without their weights or biases")
        if isinstance(tensor, nn.Parameter):
            self.seen.add(id(tensor))
        return tensor.detach().float().numpy().copy()
