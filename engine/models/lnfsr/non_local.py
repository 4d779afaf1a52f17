"""The cross-scale non-local block, which LNFSR borrows from CSNLN (Mei et al., 2020).

Both attentions compare every position of the input with every other, so their cost is quadratic in its area.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from engine.models.lnfsr.layers import conv, down, up

_MATCH_SHARPNESS = 10
_OVERLAP_DIVISOR = 6
_TAPS = [(y, x) for y in range(3) for x in range(3)]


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
        keys = _MATCH_SHARPNESS * F.normalize(_patches(self.key(shrunk)), dim=2, eps=1e-4)
        shares = (_patches(self.query(features)) @ keys.mT).softmax(-1)
        # With each factor x factor block folded into channels, an original patch is 3x3 too.
        originals = self.value(features)[..., : height // factor * factor, : width // factor * factor]
        chosen = shares @ (_patches(F.pixel_unshuffle(originals, factor)) / _OVERLAP_DIVISOR)
        return F.pixel_shuffle(_pasted(chosen.unflatten(1, (height, width))), factor)


def _patches(features: Tensor) -> Tensor:
    """Return the 3x3 patch around each position, as batch x positions x the channels of each tap."""
    (height, width), padded = features.shape[2:], F.pad(features.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
    return torch.cat([padded[:, y : y + height, x : x + width] for y, x in _TAPS], -1).flatten(1, 2)


def _pasted(patches: Tensor) -> Tensor:
    """Add up overlapping 3x3 patches, given as batch x height x width x the channels of each tap."""
    batch, height, width, size = patches.shape
    total = patches.new_zeros(batch, height + 2, width + 2, size // len(_TAPS))
    for (y, x), tap in zip(_TAPS, patches.chunk(len(_TAPS), -1), strict=True):
        total[:, y : y + height, x : x + width] += tap
    return total[:, 1:-1, 1:-1].permute(0, 3, 1, 2)


def _in_windows(attention: nn.Module, features: Tensor, side: int | None) -> Tensor:
    """Apply an attention to each square of this side by itself. Its result may be larger than its input."""
    batch, channels, height, width = features.shape
    if side is None or max(height, width) <= side:
        return attention(features)
    padded = F.pad(features, (0, -width % side, 0, -height % side), "replicate").permute(0, 2, 3, 1)
    rows, columns = padded.shape[1] // side, padded.shape[2] // side
    windows = padded.reshape(batch, rows, side, columns, side, channels).transpose(2, 3).flatten(0, 2)
    results = attention(windows.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
    joined = results.unflatten(0, (batch, rows, columns)).transpose(2, 3).flatten(3, 4).flatten(1, 2)
    factor = results.shape[1] // side
    return joined[:, : height * factor, : width * factor].permute(0, 3, 1, 2)


class NonLocalStage(nn.Module):
    """Enlarges by both attentions, lets each correct the other, and projects the remaining error back.

    The error is measured against `target`, which is `target_factor` times smaller than the result.
    """

    def __init__(self, channels: int, factor: int, target_factor: int, window: int | None) -> None:
        super().__init__()
        self.window = window
        padding = 3 if factor == 3 else 2
        self.in_scale = nn.Sequential(InScaleAttention(channels), up(channels, channels, factor, padding))
        self.cross_scale = CrossScaleAttention(channels, factor)
        self.residual = nn.Sequential(conv(channels, channels), nn.Conv2d(channels, channels, 3, padding=1))
        self.down = down(channels, channels, target_factor, padding)
        self.up = up(channels, channels, target_factor, padding)

    def forward(self, features: Tensor, target: Tensor) -> Tensor:
        attend, enlarge = self.in_scale
        in_scale = enlarge(_in_windows(attend, features, self.window))
        cross_scale = _in_windows(self.cross_scale, features, self.window)
        joined = cross_scale + self.residual(cross_scale - in_scale)  # A + ResBlock(B - A), with the skip cancelled.
        result: Tensor = joined + self.up(target - self.down(joined))
        return result
