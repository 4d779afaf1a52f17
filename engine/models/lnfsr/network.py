"""The whole network (sections 3.1 to 3.3)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from engine.models.gate import describe_neighbourhoods
from engine.models.gate_settings import DESCRIPTION_CHANNELS
from engine.models.lnfsr.config import LnfsrConfig
from engine.models.lnfsr.feedback import FeedbackBlock
from engine.models.lnfsr.layers import conv, down, up
from engine.models.lnfsr.non_local import NonLocalStage


def _delivery(config: LnfsrConfig, channels_out: int) -> nn.Module:
    return conv(config.channels, channels_out) if config.delivery else _Repeat(channels_out)


def _up_layer(config: LnfsrConfig) -> nn.Module:
    return up(config.channels, config.large_channels, config.scale) if config.up_layers else nn.Identity()


class _Repeat(nn.Module):
    """Stands in for a delivery layer. It has no weights, and only repeats or drops channels to fit a block's width."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels

    def forward(self, features: Tensor) -> Tensor:
        return features.repeat(1, math.ceil(self.channels / features.shape[1]), 1, 1)[:, : self.channels]


class DeepBranch(nn.Module):
    """A delivery layer, DP[i] and an up layer. Each iteration has its own segment of a VDSR."""

    def __init__(self, config: LnfsrConfig) -> None:
        super().__init__()
        channels = config.channels

        def segment() -> nn.Sequential:
            pairs = [(nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU()) for _ in range(config.deep_layers)]
            return nn.Sequential(*(layer for pair in pairs for layer in pair))

        self.deliver = _delivery(config, channels)
        self.segments = nn.ModuleList(segment() for _ in range(config.iterations))
        self.up = _up_layer(config)

    def forward(self, features: Tensor, iteration: int) -> Tensor:
        delivered = self.deliver(features)
        result: Tensor = self.up(delivered + self.segments[iteration](delivered))
        return result


class FeedbackBranch(nn.Module):
    """A delivery layer, the FB block and an up layer."""

    def __init__(self, config: LnfsrConfig) -> None:
        super().__init__()
        self.deliver = _delivery(config, config.channels)
        self.block = FeedbackBlock(config.channels, config.large_channels, config.feedback_groups, config.scale)
        self.up = _up_layer(config)

    def forward(self, features: Tensor, previous: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the branch's output, and the state to feed back."""
        state = self.block(self.deliver(features), previous)
        return self.up(state), state


class NonLocalBranch(nn.ModuleList):
    """A delivery layer, the stages of the CSNL block, and a last layer.

    The block enlarges by itself. So without up layers, the last layer shrinks its output to the other branches' size.
    """

    def __init__(self, config: LnfsrConfig) -> None:
        channels, stages, to_input = config.non_local_channels, config.stages, config.back_projection == "input"
        super().__init__([_delivery(config, channels)])
        for index, factor in enumerate(stages):
            target_factor = math.prod(stages[: index + 1]) if to_input else factor
            self.append(NonLocalStage(channels, factor, target_factor, config.attention_window))
        self.append(nn.Identity() if config.up_layers else down(channels, config.channels, config.scale))
        self._to_input = to_input

    def forward(self, features: Tensor) -> Tensor:
        deliver, *stages, last = self
        result = delivered = deliver(features)
        for stage in stages:
            result = stage(result, delivered if self._to_input else result)
        return last(result).to(features.dtype, memory_format=torch.channels_last)


class Lnfsr(nn.Module):
    """Images are batch x height x width x RGB in [0, 1], as for `Itsrn`."""

    def __init__(self, config: LnfsrConfig) -> None:
        super().__init__()
        self.config = config
        channels, large, branches = config.channels, config.large_channels, config.branches
        first = conv(DESCRIPTION_CHANNELS, channels, 1) if config.gated else conv(3, channels)
        self.front = nn.Sequential(first, conv(channels, channels))
        self.deep = DeepBranch(config) if "deep" in branches else None
        self.feedback = FeedbackBranch(config) if "feedback" in branches else None
        self.non_local = NonLocalBranch(config) if "non-local" in branches else None
        self.fuse: nn.Module | None
        if config.up_layers:
            width = sum(config.non_local_channels if name == "non-local" else large for name in branches)
            self.fuse = nn.Sequential(conv(width, large), down(large, channels, config.scale))
            self.enlarge: nn.Module = nn.Identity()
        else:
            width = len(branches) * channels
            self.fuse = nn.Sequential(conv(width, channels), conv(channels, channels)) if config.fusion else None
            self.enlarge = up(config.iterations * width, large, config.scale)
        self.reconstruct = nn.Conv2d(config.iterations * width if config.up_layers else large, 3, 3, padding=1)
        if config.gated:
            nn.init.zeros_(self.reconstruct.weight)

    def upscale(self, image: Tensor) -> Tensor:
        """Compute Eq. 5."""
        inputs, _, gain = describe_neighbourhoods(image) if self.config.gated else (2 * image - 1, None, None)
        count, state, outputs = len(self.config.branches), None, list[Tensor]()
        branch_inputs = [self.front(inputs.permute(0, 3, 1, 2))] * count
        for iteration in range(self.config.iterations):
            if outputs:  # This follows the text, not Eq. 8, which would ignore the last iteration.
                branch_inputs = [self.fuse(outputs[-1])] * count if self.fuse else list(outputs[-1].chunk(count, 1))
            parts = [self.deep(branch_inputs.pop(0), iteration)] if self.deep else []
            if self.feedback:
                fed_back, state = self.feedback(branch_inputs.pop(0), state)
                parts.append(fed_back)
            if self.non_local:
                parts.append(self.non_local(branch_inputs.pop(0)))
            outputs.append(torch.cat(parts, 1))
        result: Tensor = self.reconstruct(self.enlarge(torch.cat(outputs, 1))).float().permute(0, 2, 3, 1)
        if gain is None:
            return result + 0.5
        skip = torch.cat([image, gain], -1).permute(0, 3, 1, 2)
        skip = F.interpolate(skip, scale_factor=self.config.scale, mode="bilinear").permute(0, 2, 3, 1)
        return skip[..., :3] + result * skip[..., 3:]

    def forward(self, image: Tensor, points: Tensor, scale: Tensor) -> Tensor:
        """Return the output pixels at source `points`. Every network is trained through this call."""
        x, y = (points * self.config.scale).long().unbind(-1)
        return self.upscale(image)[torch.arange(len(image), device=image.device)[:, None], y, x]
