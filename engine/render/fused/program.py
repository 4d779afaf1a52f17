"""Turns the torch encoder into a table of steps that one kernel runs from start to end without the GIL."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from engine.models.gate import DESCRIPTION_CHANNELS
from engine.models.itsrn import Itsrn, ItsrnConfig
from engine.models.itsrn.encoder import AttentionBranch, Block, ConvBranch
from engine.render.fused.attention import WINDOW
from engine.render.fused.simd import LANES
from engine.render.fused.weights import WeightPacker


class Layer(IntEnum):
    DESCRIBE = 0
    CONVOLVE = 1
    DEPTHWISE = 2
    NORM = 3
    ADD = 4
    SIGMOID_GATE = 5
    ATTENTION = 6


_INPUTS = ("first", "second", "third", "fourth")
STEP = np.dtype(
    [
        (name, np.intp)
        for name in (
            *("layer", *_INPUTS, "target"),  # The inputs and the target are slots of working memory.
            *("depth", "width", "radius", "relu", "shift", "matrix_at", "constants_at"),
            "reach",  # How far outside the tile later steps need this one's output.
        )
    ]
)


def can_fuse(config: ItsrnConfig) -> bool:
    """Whether the kernels can run this shape: it must be gated and local, with widths that fill whole vectors."""
    widths = [config.upsampler_channels, *config.mlp_channels]
    widths += [stage.channels // part for stage in config.stages for part in (1, config.squeeze_ratio)]
    return (
        (config.gated, config.blend, config.reweighting, config.window) == (True, "features", "sin", WINDOW)
        and bool(config.pool_radius)
        and all(width % LANES == 0 for width in widths)
        and all(stage.channels == config.heads * LANES for stage in config.stages if stage.dual_blocks)
    )


@dataclass(eq=False)
class FeatureMap:
    """A feature map, and the step that makes it."""

    layer: IntEnum
    width: int
    inputs: tuple["FeatureMap", ...] = ()
    settings: dict[str, int] = field(default_factory=dict)
    weights: Tensor | None = None
    reach: int = 0
    slot: int = 0


class Program:
    def __init__(self, network: Itsrn, bf16: bool) -> None:
        self._packer, self._maps = WeightPacker(bf16), list[FeatureMap]()
        self._lower(network)
        self.steps = self._table()
        self.matrices, self.constants = self._packer.arrays()

    def _lower(self, network: Itsrn) -> None:
        """Follows `Encoder.forward` and `Upsampler.codes`."""
        encoder, key, value = network.encoder, network.upsampler.key, network.upsampler.value
        features = shallow = self._dense(self._emit(Layer.DESCRIBE, DESCRIPTION_CHANNELS), encoder.shallow)
        for layer in encoder.layers:
            features = self._block(features, layer) if isinstance(layer, Block) else self._dense(features, layer)
        weights, bias = torch.cat([key.weight, value.weight]), torch.cat([key.bias, value.bias])
        self._convolve(self._add(features, shallow), weights, bias)

    def _block(self, features: FeatureMap, block: Block) -> FeatureMap:
        normed = self._norm(features, block.norm)
        value = self._dense(normed, block.value)
        branches = [self._attention(normed, value, block.attention)] if block.attention else []
        branches += [self._convolution(value, block.convolution)] if block.convolution else []
        mixed = self._add(*branches) if len(branches) == 2 else branches[0]
        features = self._add(features, self._dense(mixed, block.project))
        hidden = self._dense(self._norm(features, block.feed_forward_norm), block.expand, relu=True)
        return self._add(features, self._dense(hidden, block.contract))

    def _attention(self, normed: FeatureMap, value: FeatureMap, branch: AttentionBranch) -> FeatureMap:
        query = self._convolve(normed, branch.query.weight / LANES**0.5, branch.query.bias / LANES**0.5)
        inputs = (query, self._dense(normed, branch.key), value)
        bias_at, shift = self._packer.constants(branch.windows.bias()), branch.windows.shift
        return self._emit(
            Layer.ATTENTION, value.width, *inputs, radius=branch.radius, shift=shift, constants_at=bias_at
        )

    def _convolution(self, value: FeatureMap, branch: ConvBranch) -> FeatureMap:
        first, attention = branch.first, branch.channel_attention
        if first.groups > 1:
            hidden = self._depthwise(value, first.weight, _bias(first), relu=True)
        else:
            hidden = self._dense(value, first, relu=True)
        features = self._dense(hidden, branch.second)
        squeezed = self._dense(features, attention.squeeze)
        pooled = self._depthwise(squeezed, attention.box(), torch.zeros(squeezed.width), relu=True)
        logits = self._dense(pooled, attention.excite)
        return self._emit(Layer.SIGMOID_GATE, features.width, features, logits)

    def _dense(self, source: FeatureMap, layer: nn.Module, relu: bool = False) -> FeatureMap:
        return self._convolve(source, layer.get_parameter("weight"), _bias(layer), relu)

    def _convolve(self, source: FeatureMap, weights: Tensor, bias: Tensor, relu: bool = False) -> FeatureMap:
        radius = weights.shape[-1] // 2 if weights.ndim == 4 else 0
        places = {"matrix_at": self._packer.matrix(weights), "constants_at": self._packer.constants(bias)}
        made = self._emit(Layer.CONVOLVE, len(weights), source, depth=source.width, radius=radius, relu=relu, **places)
        made.weights = weights
        return made

    def _depthwise(self, source: FeatureMap, weights: Tensor, bias: Tensor, relu: bool = False) -> FeatureMap:
        at, radius = self._packer.constants(bias, weights.flatten(1).T), weights.shape[-1] // 2
        made = self._emit(Layer.DEPTHWISE, source.width, source, radius=radius, relu=relu, constants_at=at)
        made.weights = weights
        return made

    def _norm(self, source: FeatureMap, norm: nn.LayerNorm) -> FeatureMap:
        return self._emit(Layer.NORM, source.width, source, constants_at=self._packer.constants(norm.weight, norm.bias))

    def _add(self, first: FeatureMap, second: FeatureMap) -> FeatureMap:
        return self._emit(Layer.ADD, first.width, first, second)

    def _emit(self, layer: IntEnum, width: int, *inputs: FeatureMap, **settings: int) -> FeatureMap:
        self._maps.append(FeatureMap(layer, width, inputs, settings))
        return self._maps[-1]

    def _table(self) -> NDArray[np.void]:
        """Working backwards, find how far out each map is needed, and give it a slot that no live map holds."""
        steps, live = np.zeros(len(self._maps), STEP), set[FeatureMap]()
        for step, made in zip(steps[::-1], self._maps[::-1], strict=True):
            for needed in (made, *made.inputs):
                if needed not in live:
                    needed.slot = min(set(range(len(live) + 1)) - {other.slot for other in live})
                    live.add(needed)
            for source in made.inputs:
                source.reach = max(source.reach, made.reach + made.settings.get("radius", 0))
            live.remove(made)
            slots = dict(zip(_INPUTS, (source.slot for source in made.inputs), strict=False))
            fields = {"layer": made.layer, "target": made.slot, "width": made.width, "reach": made.reach}
            for name, setting in (fields | slots | made.settings).items():
                step[name] = setting
        return steps


def _bias(layer: nn.Module) -> Tensor:
    return layer.get_parameter("bias")
