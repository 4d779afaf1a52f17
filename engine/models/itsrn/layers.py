"""The layers that look at a pixel's neighbours. Each says how far as its `radius`."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from engine.models.gate import only_active


class Conv(nn.Conv2d):
    """A size-preserving convolution over the active pixels."""

    def __init__(self, channels_in: int, channels_out: int, size: int = 3, groups: int = 1) -> None:
        super().__init__(channels_in, channels_out, size, padding=size // 2, groups=groups)
        self.radius = size // 2

    def forward(self, features: Tensor, active: Tensor | None = None) -> Tensor:
        return super().forward(only_active(features, active).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class ChannelAttention(nn.Module):
    """Squeeze and excitation. Squeezing is linear, so it comes before the pool, which then has fewer channels."""

    def __init__(self, channels: int, squeeze_ratio: int, pool_radius: int | None) -> None:
        super().__init__()
        self.squeeze = nn.Linear(channels, channels // squeeze_ratio)
        self.excite = nn.Linear(channels // squeeze_ratio, channels)
        self.radius = pool_radius or 0

    def box(self) -> Tensor:
        """Return the sliding pool as a depthwise kernel."""
        side = 2 * self.radius + 1
        return self.squeeze.weight.new_full((self.squeeze.out_features, 1, side, side), side**-2)

    def forward(self, features: Tensor, active: Tensor | None) -> Tensor:
        squeezed = only_active(self.squeeze(features), active).permute(0, 3, 1, 2)
        if self.radius:
            # The same as `avg_pool2d`, which trains five times slower on a CPU.
            pooled = F.conv2d(squeezed, self.box().to(squeezed), padding=self.radius, groups=squeezed.shape[1])
        else:
            pooled = squeezed.mean((2, 3), keepdim=True)
        return features * torch.sigmoid(self.excite(pooled.permute(0, 2, 3, 1).relu()))


class WindowAttention(nn.Module):
    """Eq. 8: self-attention within square windows, with a learnt bias for each relative position.

    Height and width must be multiples of the window. Shifted windows start half a window outside the input, and
    the tokens out there are masked.
    """

    def __init__(self, heads: int, window: int, shifted: bool) -> None:
        super().__init__()
        self.heads, self.window, self.shift = heads, window, window // 2 * shifted
        self.radius = window - 1
        self.position_bias = nn.Parameter(torch.zeros(heads, 2 * window - 1, 2 * window - 1))

    def bias(self) -> Tensor:
        """Return B of Eq. 8, as heads x query token x key token."""
        token = torch.arange(self.window**2, device=self.position_bias.device)
        rows, columns = (at[:, None] - at + self.window - 1 for at in (token // self.window, token % self.window))
        return self.position_bias[:, rows, columns]

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        batch, height, width, channels = value.shape
        queries, keys, values = (self._split(part, self.heads) for part in (query, key, value))
        logits = queries @ keys.mT * (channels // self.heads) ** -0.5 + self.bias()
        if self.shift:
            outside = self._split(torch.ones_like(value[..., :1]), 1).mT == 0
            logits = logits.masked_fill(outside, -torch.inf)
        attended = logits.softmax(-1).to(values.dtype) @ values

        size, shift = self.window, self.shift
        padded_height, padded_width = height + 2 * shift, width + 2 * shift
        attended = attended.view(batch, padded_height // size, padded_width // size, self.heads, size, size, -1)
        merged = attended.permute(0, 1, 4, 2, 5, 3, 6).reshape(batch, padded_height, padded_width, channels)
        return merged[:, shift : shift + height, shift : shift + width]

    def _split(self, features: Tensor, heads: int) -> Tensor:
        """Rearrange features as windows x heads x tokens x channels of a head."""
        if self.shift:
            features = F.pad(features, (0, 0, *[self.shift] * 4))
        batch, height, width, channels = features.shape
        size = self.window
        windows = features.reshape(batch, height // size, size, width // size, size, heads, channels // heads)
        return windows.permute(0, 1, 3, 5, 2, 4, 6).reshape(-1, heads, size * size, channels // heads)
