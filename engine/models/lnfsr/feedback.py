"""The feedback block, which LNFSR borrows from SRFBN (Li et al., 2019)."""

import torch
from torch import Tensor, nn

from engine.models.lnfsr.layers import conv, down, up


class FeedbackBlock(nn.Module):
    """Groups that project up and back down, each reading every earlier map of its resolution."""

    def __init__(self, channels: int, large_channels: int, groups: int, scale: int) -> None:
        super().__init__()

        def joining(count: int, width: int) -> nn.Module:
            return conv(count * width, width, 1) if count > 1 else nn.Identity()

        self.join_input = conv(2 * channels, channels, 1)
        counts = range(1, groups + 1)
        self.ups = nn.ModuleList(
            nn.Sequential(joining(n, channels), up(channels, large_channels, scale)) for n in counts
        )
        self.downs = nn.ModuleList(
            nn.Sequential(joining(n, large_channels), down(large_channels, channels, scale)) for n in counts
        )
        self.merge = conv(groups * channels, channels, 1)

    def forward(self, features: Tensor, previous: Tensor | None) -> Tensor:
        """`previous` is this block's output in the last iteration."""
        small = [self.join_input(torch.cat([features, features if previous is None else previous], 1))]
        large = []
        for project_up, project_down in zip(self.ups, self.downs, strict=True):
            large.append(project_up(torch.cat(small, 1)))
            small.append(project_down(torch.cat(large, 1)))
        merged: Tensor = self.merge(torch.cat(small[1:], 1))
        return merged
