"""What training minimises. Errors are batch x points x RGB, on a scale of 0 to 1."""

from collections.abc import Callable

from torch import Tensor

Loss = Callable[[Tensor], Tensor]

LUMA = (0.299, 0.587, 0.114)
_LUMA_SHARE = 0.75
_ABSOLUTE_WEIGHT = 0.02
"""Squares hardly see an error of a level or two, which the eye finds beside an edge as a halo."""
_FLOOR = 6e-4
"""A patch that is right to within about six levels no longer pulls harder as it improves."""
_COLOUR_WEIGHT = 0.6
"""PSNR hardly sees a tint on black text, which the eye finds at once. So colour has a term of its own."""
_COLOUR_FLOOR = 0.004


def absolute_error(errors: Tensor) -> Tensor:
    """Return the L1 loss, which both papers use."""
    return errors.abs().mean()


def patch_decibels(errors: Tensor) -> Tensor:
    """Return the negative of each patch's PSNR, mostly on luma, plus the decibels of its mean error in colour.

    A faint patch then counts as much as a bold one, and one whose truth cannot be known does not drown the rest.
    """
    luma = (errors @ errors.new_tensor(LUMA))[..., None]
    on_luma, on_rgb = luma.square().mean((1, 2)), errors.square().mean((1, 2))
    error = on_rgb.lerp(on_luma, _LUMA_SHARE) + _ABSOLUTE_WEIGHT * errors.abs().mean((1, 2))
    tint = (errors - luma).abs().mean((1, 2))
    return 10 * ((error + _FLOOR).log10() + _COLOUR_WEIGHT * (tint + _COLOUR_FLOOR).log10()).mean()


LOSSES: dict[str, Loss] = {loss.__name__: loss for loss in (absolute_error, patch_decibels)}
