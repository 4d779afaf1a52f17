"""The implicit transformer upsampler (section 3.2)."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn

from engine.models.itsrn.config import ItsrnConfig

_REWEIGHTINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "sin": torch.sin,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "softmax": lambda weights: weights.softmax(-1),
}


class Upsampler(nn.Module):
    """Turns each source pixel's features into a *code*, and codes into the colour at any point.

    A code is the pixel's K and V (Eq. 3) side by side. It does not depend on the scale, so it can be cached.
    """

    def __init__(self, feature_channels: int, config: ItsrnConfig) -> None:
        super().__init__()
        self.config = config
        channels = config.upsampler_channels
        self.key = nn.Linear(feature_channels, channels)
        self.value = nn.Linear(feature_channels, channels)
        self.query = nn.Linear(2, channels)
        self.scale_bias = nn.Linear(2, channels)
        # Without biases the MLP maps zero to zero and commutes with the gate's gain.
        widths = (channels, *config.mlp_channels, 3)
        layers = [nn.Linear(before, after, bias=not config.gated) for before, after in pairwise(widths)]
        self.mlp = nn.ModuleList(layers)
        nn.init.uniform_(self.query.weight, -2.0, 2.0)
        nn.init.uniform_(self.scale_bias.bias, -torch.pi, torch.pi)
        if config.gated:
            nn.init.zeros_(layers[-1].weight)

    def codes(self, features: Tensor, gain: Tensor | None) -> Tensor:
        key, value = self.key(features), self.value(features)
        return torch.cat([key, value if gain is None else value * gain.to(value.dtype)], -1).float()

    def scale_phase(self, scale: Tensor) -> Tensor:
        """Linear(S) of Eq. 4, for scales given as (x, y)."""
        return _exact_linear(self.scale_bias, 1 / scale.clamp(1, self.config.max_scale))

    def forward(self, codes: Tensor, offsets: Tensor, weights: Tensor, scale: Tensor) -> Tensor:
        """Eq. 4 and 5. All but `scale` (batch x 2) are batch x points x 4 neighbours x channels."""
        key, value = codes.chunk(2, -1)
        phase = torch.addcmul(self.scale_phase(scale)[:, None, None], key, _exact_linear(self.query, offsets))
        modulated = _REWEIGHTINGS[self.config.reweighting](phase) * value
        if self.config.blend == "features":
            return self._colour((modulated * weights).sum(2))
        return (self._colour(modulated) * weights).sum(2)

    def _colour(self, features: Tensor) -> Tensor:
        """Φ of Eq. 4."""
        *hidden, last = self.mlp
        for layer in hidden:
            features = layer(features).relu()
        colour: Tensor = last(features)
        return colour.float()


def _exact_linear(layer: nn.Linear, pairs: Tensor) -> Tensor:
    """Stays in fp32 under autocast, which would round the coordinates."""
    with torch.autocast(pairs.device.type, enabled=False):
        result: Tensor = layer(pairs)
    return result
