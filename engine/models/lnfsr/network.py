"""The whole network (sections 3.1 to 3.3)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from engine.models.gate import describe_neighbourhoods
from engine.models.gate_settings import DESCRIPTION_CHANNELS
from engine.models.lnfsr.config import LnfsrConfig
from engine.models.lnfsr.feedback import FeedbackBlock
from engine.models.lnfsr.layers import conv, down, up
from engine.models.lnfsr.non_local import NonLocalStage


class DeepBranch(nn.Module):
    """Delivery, DP[i] and up layer. Each iteration has its own segment of a VDSR."""

    def __init__(self, config: LnfsrConfig) -> None:
        super().__init__()
        channels = config.channels

        def segment() -> nn.Sequential:
            pairs = [(nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU()) for _ in range(config.deep_layers)]
            return nn.Sequential(*(layer for pair in pairs for layer in pair))

        self.deliver = conv(channels, channels)
        self.segments = nn.ModuleList(segment() for _ in range(config.iterations))
        self.up = up(channels, config.large_channels, config.scale)

    def forward(self, features: Tensor, iteration: int) -> Tensor:
        delivered = self.deliver(features)
        result: Tensor = self.up(delivered + self.segments[iteration](delivered))
        return result


class FeedbackBranch(nn.Module):
    def __init__(self, config: LnfsrConfig) -> None:
        super().__init__()
        self.deliver = conv(config.channels, config.channels)
        self.block = FeedbackBlock(config.channels, config.large_channels, config.feedback_groups, config.scale)
        self.up = up(config.channels, config.large_channels, config.scale)

    def forward(self, features: Tensor, previous: Tensor | None) -> tuple[Tensor, Tensor]:
        """The enlarged map, and the state to feed back."""
        state = self.block(self.deliver(features), previous)
        return self.up(state), state


def _non_local_branch(config: LnfsrConfig) -> nn.Sequential:
    stages = (NonLocalStage(config.non_local_channels, factor) for factor in config.stages)
    return nn.Sequential(conv(config.channels, config.non_local_channels), *stages)


class Lnfsr(nn.Module):
    """Images are batch x height x width x RGB in [0, 1], as for `Itsrn`."""

    def __init__(self, config: LnfsrConfig) -> None:
        super().__init__()
        self.config = config
        channels, branches = config.channels, config.branches
        first = conv(DESCRIPTION_CHANNELS, channels, 1) if config.gated else conv(3, channels)
        self.front = nn.Sequential(first, conv(channels, channels))
        self.deep = DeepBranch(config) if "deep" in branches else None
        self.feedback = FeedbackBranch(config) if "feedback" in branches else None
        self.non_local = _non_local_branch(config) if "non-local" in branches else None
        width = sum(config.non_local_channels if name == "non-local" else config.large_channels for name in branches)
        self.fuse = nn.Sequential(
            conv(width, config.large_channels), down(config.large_channels, channels, config.scale)
        )
        self.reconstruct = nn.Conv2d(config.iterations * width, 3, 3, padding=1)
        if config.gated:
            nn.init.zeros_(self.reconstruct.weight)

    def upscale(self, image: Tensor) -> Tensor:
        """Eq. 5."""
        inputs, _, gain = describe_neighbourhoods(image) if self.config.gated else (2 * image - 1, None, None)
        features, state, outputs = self.front(inputs.permute(0, 3, 1, 2)), None, list[Tensor]()
        for iteration in range(self.config.iterations):
            if outputs:
                features = self.fuse(outputs[-1])  # The text, not Eq. 8, which would ignore the last iteration.
            enlarged = [self.deep(features, iteration)] if self.deep else []
            if self.feedback:
                fed_back, state = self.feedback(features, state)
                enlarged.append(fed_back)
            if self.non_local:
                enlarged.append(self.non_local(features).to(features.dtype, memory_format=torch.channels_last))
            outputs.append(torch.cat(enlarged, 1))
        result: Tensor = self.reconstruct(torch.cat(outputs, 1)).float().permute(0, 2, 3, 1)
        if gain is None:
            return result + 0.5
        skip = torch.cat([image, gain], -1).permute(0, 3, 1, 2)
        skip = F.interpolate(skip, scale_factor=self.config.scale, mode="bilinear").permute(0, 2, 3, 1)
        return skip[..., :3] + result * skip[..., 3:]

    def forward(self, image: Tensor, points: Tensor, scale: Tensor) -> Tensor:
        """The output pixels at source `points`: the call through which every network is trained."""
        x, y = (points * self.config.scale).long().unbind(-1)
        return self.upscale(image)[torch.arange(len(image), device=image.device)[:, None], y, x]
