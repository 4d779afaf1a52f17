"""Starts a larger ITSRN++ from a trained one, so that the hours which went into that are not spent again."""

from dataclasses import asdict

import torch
from torch import Tensor, nn

from engine.models.itsrn import Itsrn, ItsrnConfig
from engine.models.itsrn.encoder import Block

_NUDGE = 0.5
SIZES = ("stages", "heads", "feed_forward_ratio", "squeeze_ratio", "upsampler_channels", "mlp_channels")
"""These fields of a configuration may grow. Any other changes what the weights mean."""


@torch.no_grad()
def grown(small: Itsrn, config: ItsrnConfig) -> Itsrn:
    """Return a network of `config` that gives the same colours, or raise a ValueError that says why there is none.

    Its channels are copies of the small one's, and its extra blocks add nothing yet.
    """
    _check_room(small.config, config)
    large = Itsrn(config)
    kept = small.config.stages[0].single_blocks
    extra = slice(kept, config.stages[0].single_blocks)
    for block in large.encoder.layers[extra]:
        assert isinstance(block, Block)
        for weights in (*block.project.parameters(), *block.contract.parameters()):
            weights.zero_()
    layers = large.encoder.layers
    heirs = nn.ModuleList([large.encoder.shallow, *layers[:kept], *layers[extra.stop :], large.upsampler])
    for old, new in zip(small.parameters(), heirs.parameters(), strict=True):
        new.copy_(_tiled(old, new.shape))

    probe = torch.rand(1, 4 * config.window, 4 * config.window, 3), torch.rand(1, 64, 2) * 4, torch.full((1, 2), 2.0)
    if not torch.allclose(small(*probe), large(*probe), atol=1e-3):
        raise ValueError("the two networks differ in more than their size")
    return large


def _check_room(small: ItsrnConfig, large: ItsrnConfig) -> None:
    """Compare the configurations, since the colours of a network that has learnt little would hide a difference."""
    for name, value in asdict(small).items():
        if name not in SIZES and value != getattr(large, name):
            raise ValueError(f"its {name} is {value}, not {getattr(large, name)}")
    if len(small.stages) > 1 or len(large.stages) > 1:
        raise ValueError("only a network of one stage can grow")
    [before], [after] = small.stages, large.stages
    if before.single_blocks > after.single_blocks or before.dual_blocks != after.dual_blocks:
        raise ValueError("a network can only gain blocks, and only single-branch ones")
    if before.dual_blocks and before.channels // small.heads != after.channels // large.heads:
        raise ValueError("its attention heads have another width")
    if len(small.mlp_channels) != len(large.mlp_channels):
        raise ValueError("its MLP has another depth")


def _tiled(weights: Tensor, shape: torch.Size) -> Tensor:
    """Copies of an input share its weight unevenly. Were the shares equal, the copies would stay alike for ever."""
    if weights.ndim != len(shape) or any(new % old for old, new in zip(weights.shape, shape, strict=True)):
        raise ValueError("the wider network's channels must be a multiple of the other's")
    copies = [new // old for old, new in zip(weights.shape, shape, strict=True)]
    tiled = weights.repeat(copies)
    if weights.ndim == 1:
        return tiled
    by_copy = tiled.unflatten(1, (copies[1], -1))
    nudges = torch.randn_like(by_copy) * (_NUDGE * weights.square().mean().sqrt())
    return (by_copy / copies[1] + nudges - nudges.mean(1, keepdim=True)).flatten(1, 2)
