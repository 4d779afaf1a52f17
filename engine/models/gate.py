"""The contrast gate, which is ours and in neither paper.

Most of a screen is flat. A gated network has features only at *active* pixels, those whose 3x3 neighbourhood
holds a visible change; everywhere else every layer is zero. So flat colour is exact, and a renderer may skip it.

The same shape also turns up in any pair of colours. The network therefore sees each neighbourhood divided by its
contrast, and its correction is multiplied by that contrast again.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from engine.models.gate_settings import CONTRAST_FLOOR, FLAT_LEVELS


class Neighbourhoods(NamedTuple):
    description: Tensor
    """A pixel has 27 normalised differences from its neighbours, its own colour, and the contrast in two forms."""
    active: Tensor
    """This is 1 where the pixel is active, and otherwise 0."""
    gain: Tensor
    """The differences were divided by this. It is 0 where the pixel is not active."""


def describe_neighbourhoods(image: Tensor) -> Neighbourhoods:
    """Describe the 3x3 neighbourhood of each pixel of an RGB image in [0, 1]."""
    _, height, width, _ = image.shape
    padded = F.pad(image.permute(0, 3, 1, 2), (1, 1, 1, 1), mode="replicate").permute(0, 2, 3, 1)
    taps = torch.stack([padded[:, y : y + height, x : x + width] for y in range(3) for x in range(3)])
    contrast = (taps.amax(0) - taps.amin(0)).amax(-1, keepdim=True)
    active = (contrast > (FLAT_LEVELS + 0.5) / 255).to(image.dtype)
    gain = contrast + CONTRAST_FLOOR
    differences = ((taps - image) * (2 / gain)).unbind()
    description = torch.cat([*differences, 2 * image - 1, 2 * contrast - 1, 2 * CONTRAST_FLOOR / gain - 1], -1)
    return Neighbourhoods(description, active, gain * active)


def only_active(features: Tensor, active: Tensor | None) -> Tensor:
    """Zero the flat pixels, as a gated network does before anything that looks at neighbours."""
    return features if active is None else features * active.to(features.dtype)
