"""The implicit transformer upsampler (section 3.2), and the two that Table I compares it with.

Each turns source pixels' features into *codes*, and codes into the colour at any point. A code does not depend on the
scale, so it can be cached. In `forward`, all but `scale` (batch x 2) are batch x points x 4 neighbours x channels.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from engine.models.itsrn.config import ItsrnConfig
from engine.models.itsrn.layers import Conv

_REWEIGHTINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "sin": torch.sin,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "softmax": lambda weights: weights.softmax(-1),
}


class Upsampler(nn.Module):
    """The paper's upsampler modulates V (Eq. 4). A code is the pixel's K and V (Eq. 3) side by side."""

    radius = 0

    def __init__(self, feature_channels: int, config: ItsrnConfig) -> None:
        super().__init__()
        self.config = config
        channels = config.upsampler_channels
        self.key = nn.Linear(feature_channels, channels)
        self.value = nn.Linear(feature_channels, channels)
        self.query = nn.Linear(2, channels)
        self.scale_bias = nn.Linear(2, channels)
        self.mlp = _mlp((channels, *config.mlp_channels), config.gated)
        nn.init.uniform_(self.query.weight, -2.0, 2.0)
        nn.init.uniform_(self.scale_bias.bias, -torch.pi, torch.pi)

    def codes(self, features: Tensor, gain: Tensor | None) -> Tensor:
        return torch.cat([self.key(features), _times_gain(self.value(features), gain)], -1).float()

    def scale_phase(self, scale: Tensor) -> Tensor:
        """Return Linear(S) of Eq. 4, for scales given as (x, y)."""
        held = scale.clamp(1, self.config.max_scale)
        return _exact_linear(self.scale_bias, 1 / held if self.config.scale_token == "inverse" else held)

    def forward(self, codes: Tensor, offsets: Tensor, weights: Tensor, scale: Tensor) -> Tensor:
        """Compute Eq. 4 and 5."""
        key, value = codes.chunk(2, -1)
        phase = torch.addcmul(self.scale_phase(scale)[:, None, None], key, _exact_linear(self.query, offsets))
        modulated = _REWEIGHTINGS[self.config.reweighting](phase) * value
        if self.config.blend == "features":
            return _colour(self.mlp, (modulated * weights).sum(2))
        return (_colour(self.mlp, modulated) * weights).sum(2)


class BilinearUpsampler(nn.Module):
    """Eq. 11 gives the MLP the bilinear blend of V, and no coordinates. A code is the pixel's V."""

    radius = 0

    def __init__(self, feature_channels: int, config: ItsrnConfig) -> None:
        super().__init__()
        self.value = nn.Linear(feature_channels, config.upsampler_channels)
        self.mlp = _mlp((config.upsampler_channels, *config.mlp_channels), config.gated)

    def codes(self, features: Tensor, gain: Tensor | None) -> Tensor:
        return _times_gain(self.value(features), gain).float()

    def forward(self, codes: Tensor, offsets: Tensor, weights: Tensor, scale: Tensor) -> Tensor:
        return _colour(self.mlp, (codes * weights).sum(2))


class LiifUpsampler(nn.Module):
    """Eq. 10 gives the MLP Q beside the unfolded 3x3 neighbourhood of V, and Eq. 5 blends the four colours.

    The MLP's first layer is kept in two parts. Its part for the unfolded V is a 3x3 convolution, which need run only
    once for each source pixel. A code is that part's result, followed by the gate's gain.
    """

    radius = 1

    def __init__(self, feature_channels: int, config: ItsrnConfig) -> None:
        super().__init__()
        channels, hidden = config.upsampler_channels, config.mlp_channels[0]
        self.value = nn.Linear(feature_channels, channels)
        self.query = nn.Linear(2, channels)
        self.from_values = Conv(channels, hidden)
        self.from_query = nn.Linear(channels, hidden, bias=False)
        self.mlp = _mlp(config.mlp_channels, config.gated)

    def codes(self, features: Tensor, gain: Tensor | None) -> Tensor:
        gain = torch.ones_like(features[..., :1]) if gain is None else gain
        return torch.cat([self.from_values(self.value(features), gain > 0).float(), gain.float()], -1)

    def forward(self, codes: Tensor, offsets: Tensor, weights: Tensor, scale: Tensor) -> Tensor:
        hidden = (codes[..., :-1] + self.from_query(_exact_linear(self.query, offsets))).relu()
        return (_colour(self.mlp, hidden) * codes[..., -1:] * weights).sum(2)


AnyUpsampler = Upsampler | BilinearUpsampler | LiifUpsampler
UPSAMPLERS: dict[str, type[AnyUpsampler]] = {
    "modulation": Upsampler,
    "bilinear": BilinearUpsampler,
    "liif": LiifUpsampler,
}


def _mlp(widths: Sequence[int], gated: bool) -> nn.ModuleList:
    """A gated MLP has no biases, so it maps zero to zero and commutes with the gain. It starts at no correction."""
    layers = [nn.Linear(before, after, bias=not gated) for before, after in pairwise((*widths, 3))]
    if gated:
        nn.init.zeros_(layers[-1].weight)
    return nn.ModuleList(layers)


def _colour(mlp: nn.ModuleList, features: Tensor) -> Tensor:
    """Apply Φ of Eq. 4."""
    *hidden, last = mlp
    for layer in hidden:
        features = layer(features).relu()
    colour: Tensor = last(features)
    return colour.float()


def _times_gain(value: Tensor, gain: Tensor | None) -> Tensor:
    return value if gain is None else value * gain.to(value.dtype)


def _exact_linear(layer: nn.Linear, pairs: Tensor) -> Tensor:
    """This stays in fp32 under autocast, which would round the coordinates."""
    with torch.autocast(pairs.device.type, enabled=False):
        result: Tensor = layer(pairs)
    return result
