"""The cross-scale non-local block, which LNFSR borrows from CSNLN (Mei et al., 2020).

Both attentions compare every position of the input with every other, so their cost is quadratic in its area.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from engine.models.lnfsr.layers import conv, down, up

_MATCH_SHARPNESS = 10
_OVERLAP_DIVISOR = 6


class _Projections(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query = conv(channels, channels // 2, 1)
        self.key = conv(channels, channels // 2, 1)
        self.value = conv(channels, channels, 1)


class InScaleAttention(_Projections):
    def forward(self, features: Tensor) -> Tensor:
        query, key, value = (part(features).flatten(2).mT[:, None] for part in (self.query, self.key, self.value))
        # Torch's fused attention, which never holds the whole matrix, wants one width for all three.
        query, key = (F.pad(part, (0, value.shape[-1] - part.shape[-1])) for part in (query, key))
        attended = F.scaled_dot_product_attention(query.contiguous(), key.contiguous(), value.contiguous(), scale=1.0)
        return attended[:, 0].mT.unflatten(2, features.shape[2:])


class CrossScaleAttention(_Projections):
    """Finds 3x3 patches of the shrunken input that look like each patch of the input, and pastes their originals."""

    def __init__(self, channels: int, factor: int) -> None:
        super().__init__(channels)
        self.factor = factor

    def forward(self, features: Tensor) -> Tensor:
        factor, (height, width) = self.factor, features.shape[2:]
        shrunk = F.interpolate(features, (height // factor, width // factor), mode="bilinear")
        keys = _patches(self.key(shrunk))
        keys = _MATCH_SHARPNESS * F.normalize(keys.flatten(2), dim=2, eps=1e-4).view(keys.shape)
        # With each factor x factor block folded into channels, an original patch is 3x3 too.
        originals = self.value(features)[..., : height // factor * factor, : width // factor * factor]
        values = _patches(F.pixel_unshuffle(originals, factor))
        pasted = []
        for query, key, value in zip(self.query(features).split(1), keys, values, strict=True):
            shares = F.conv2d(query, key, padding=1).permute(0, 2, 3, 1).softmax(-1).permute(0, 3, 1, 2)
            pasted.append(F.conv_transpose2d(shares, value, padding=1))
        return F.pixel_shuffle(torch.cat(pasted), factor) / _OVERLAP_DIVISOR


def _patches(features: Tensor) -> Tensor:
    """The 3x3 patch around each position, as convolution kernels: batch x positions x channels x 3 x 3."""
    return F.unfold(features, 3, padding=1).mT.unflatten(2, (-1, 3, 3))


class NonLocalStage(nn.Module):
    """Enlarges by both attentions, lets each correct the other, and projects the remaining error back.

    The error is measured against `target`, which is `target_factor` times smaller than the result.
    """

    def __init__(self, channels: int, factor: int, target_factor: int) -> None:
        super().__init__()
        padding = 3 if factor == 3 else 2
        self.in_scale = nn.Sequential(InScaleAttention(channels), up(channels, channels, factor, padding))
        self.cross_scale = CrossScaleAttention(channels, factor)
        self.residual = nn.Sequential(conv(channels, channels), nn.Conv2d(channels, channels, 3, padding=1))
        self.down = down(channels, channels, target_factor, padding)
        self.up = up(channels, channels, target_factor, padding)

    def forward(self, features: Tensor, target: Tensor) -> Tensor:
        in_scale, cross_scale = self.in_scale(features), self.cross_scale(features)
        joined = cross_scale + self.residual(cross_scale - in_scale)  # A + ResBlock(B - A), with the skip cancelled.
        result: Tensor = joined + self.up(target - self.down(joined))
        return result
