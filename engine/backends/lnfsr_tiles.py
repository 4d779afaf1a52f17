"""Runs an LNFSR on the tiles of an image, and only on the part of each tile that has any contrast."""

from functools import partial

import torch
from torch import Tensor

from engine.backends.fixed_scale import Upscaler
from engine.backends.tile_cache import Tiling, as_levels
from engine.geometry import EMPTY, Rect
from engine.models.devices import CPU, precision
from engine.models.lnfsr import Lnfsr

_WINDOWED = Tiling(side=56, margin=8)
_UNWINDOWED = Tiling(side=32, margin=8)
"""Attention without windows is quadratic in the area. With its margins, either side is a multiple of every scale."""
_SIZE_STEP = 12
"""A part's sides are multiples of this, so that torch prepares its convolutions for only a few sizes."""


def lnfsr_upscaler(network: Lnfsr, half: bool) -> Upscaler:
    tiling = _WINDOWED if network.config.attention_window else _UNWINDOWED
    return Upscaler(partial(_enlarge, network, tiling, half), tiling)


@torch.inference_mode()
def _enlarge(network: Lnfsr, tiling: Tiling, half: bool, tiles: Tensor) -> Tensor:
    """Take a batch of one tile. Where it is flat, a gated network would only repeat its pixels."""
    config, device, part = network.config, next(network.parameters()).device, Rect.of_array(tiles.shape[1:])
    result = tiles.repeat_interleave(config.scale, 2).repeat_interleave(config.scale, 1)
    # The gate and the bilinear image each look one pixel further than the cell.
    if config.gated and (busy := _uneven_part(tiles[0], part.grown(2 - tiling.margin))).is_empty:
        return result
    if config.gated and config.attention_window:
        wanted = busy.grown(tiling.margin - 2)
        size = Rect.of_size(wanted.width, wanted.height).coarsened(_SIZE_STEP).scaled(_SIZE_STEP)
        part = part.holding(size.moved(wanted.left, wanted.top))
    with precision(device, half, torch.bfloat16 if device == CPU else torch.float16):
        colours = network.upscale(tiles[(slice(None), *part.slices)].to(device) / 255)
    result[(slice(None), *part.scaled(config.scale).slices)] = as_levels(colours)
    return result


def _uneven_part(tile: Tensor, within: Rect) -> Rect:
    """Return the smallest rectangle that holds every pair of neighbours which differ."""
    pixels = tile[within.slices]
    across, down = (pixels[:, 1:] != pixels[:, :-1]).any(-1), (pixels[1:] != pixels[:-1]).any(-1)
    uneven = EMPTY
    for differs, dx, dy in ((across, 2, 1), (down, 1, 2)):
        if differs.any():
            rows, columns = (differs.any(axis).nonzero()[:, 0].tolist() for axis in (1, 0))
            uneven |= Rect(columns[0], rows[0], columns[-1] + dx, rows[-1] + dy)
    return uneven.moved(within.left, within.top)
