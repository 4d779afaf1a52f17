"""Finds how large a network's activations get, for kernels that keep them as integers.

The torch module is run on a shipped picture, and never on a user's. The picture is 36 generated training patches,
chosen from 600 because together they stretch the channels furthest.
"""

import torch
from torch import Tensor, nn

from engine.backends.lowered import Floats
from engine.bundled import CALIBRATION_PICTURE
from engine.images import read_image
from engine.models.gate import describe_neighbourhoods
from engine.models.itsrn import Itsrn

_HEADROOM = 1.35
"""Real screens stretch some channels further than the picture does."""
_NARROWEST_SHARE = 0.25
"""A channel that the picture hardly stirred gets at least this share of its layer's median range."""


@torch.no_grad()
def activation_ranges(network: Itsrn) -> dict[nn.Module, Floats]:
    """Return the lowest and the highest value of each channel, at the input of each matrix and in the codes."""
    image = torch.tensor(read_image(CALIBRATION_PICTURE))[None] / 255
    active, ranges = describe_neighbourhoods(image).active[..., 0] > 0, {}

    def note(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        ranges[module] = _range_of(inputs[0][active])

    matrices = (module for module in network.modules() if isinstance(module, nn.Linear | nn.Conv2d))
    hooks = [module.register_forward_pre_hook(note) for module in matrices]
    try:
        ranges[network.upsampler] = _range_of(network.encode(image)[active])
    finally:
        for hook in hooks:
            hook.remove()
    return ranges


def _range_of(rows: Tensor) -> Floats:
    low, high = rows.amin(0).clamp(max=0), rows.amax(0).clamp(min=0)
    high = torch.maximum(high, low + _NARROWEST_SHARE * (high - low).median() + 1e-6)
    # Rounding hides the last bits, in which builds of torch differ, so that every machine gets the same integers.
    fractions, exponents = torch.frexp(_HEADROOM * torch.stack([low, high]))
    return torch.ldexp((16 * fractions).round() / 16, exponents).numpy()
