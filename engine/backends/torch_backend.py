"""Runs a network's torch module as it is, on the CPU or on a GPU that torch was built for."""

import copy
from functools import partial

import torch
from torch import Tensor

from engine.backends.backend import MissingDeviceError
from engine.backends.fixed_scale import FixedScalePainter, Upscaler
from engine.backends.painter import MakePainter
from engine.backends.tile_cache import Tiling, as_levels
from engine.backends.torch_painter import TorchPainter
from engine.methods.method import Family, Method
from engine.models.devices import CPU, is_available, precision
from engine.models.lnfsr import Lnfsr

_LNFSR_TILING = Tiling(side=32, margin=8)
"""Its attention is quadratic in the tile's area. With margins the side is 48, a multiple of every scale."""


def prepare(device_name: str, method: Method, half: bool) -> MakePainter:
    if not is_available(device_name):
        raise MissingDeviceError("torch found no such GPU")
    device = torch.device(device_name)
    model, half = (method.model, False) if device == CPU else (copy.deepcopy(method.model), half)
    if method.family is Family.ITSRN:
        return partial(TorchPainter, model.to(device), half=half)
    upscalers = {
        factor: Upscaler(partial(_run_lnfsr, network.to(device), device, half), _LNFSR_TILING)
        for factor, network in model.items()
    }
    return partial(FixedScalePainter, upscalers)


@torch.inference_mode()
def _run_lnfsr(network: Lnfsr, device: torch.device, half: bool, tiles: Tensor) -> Tensor:
    spare = _LNFSR_TILING.margin - 2  # The gate and the bilinear image each look one pixel further.
    core, side = tiles[:, spare:-spare, spare:-spare], tiles.shape[1] * network.config.scale
    if network.config.gated and (core == core[:, :1, :1]).all():
        return core[:, :1, :1].expand(-1, side, side, -1)
    with precision(device, half):
        return as_levels(network.upscale(tiles.to(device) / 255)).cpu().contiguous()
