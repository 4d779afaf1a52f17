"""Finds a network's weights, and gives it the device and the painter that suit it."""

import copy
import hashlib
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from engine.bundled import WEIGHTS
from engine.devices import CPU, Placement, find_device, precision, trusted
from engine.images import Pixels
from engine.methods import TITLES, MakePainter, Method, MethodInfo
from engine.models import lnfsr
from engine.models.checkpoint import Checkpoint, Network
from engine.models.itsrn import Itsrn
from engine.render.fixed_scale import FixedScalePainter, Upscaler
from engine.render.fused.painter import FusedNetwork, FusedPainter
from engine.render.fused.program import can_fuse
from engine.render.fused.simd import HAS_BF16
from engine.render.painter import Work
from engine.render.tile_cache import as_levels
from engine.render.torch_painter import TorchPainter
from engine.viewport import Viewport

_LNFSR_TILE, _LNFSR_MARGIN = 32, 8
"""Its attention is quadratic in the tile's area. With margins the side is 48, a multiple of every scale."""


def shipped_weights(name: str) -> list[Path]:
    stems = [f"lnfsr-x{scale}" for scale in lnfsr.SCALES] if name == "lnfsr" else [name]
    return [WEIGHTS / f"{stem}.safetensors" for stem in stems]


def load_network_method(name: str, device: str, precise: bool) -> Method:
    """`itsrn` is the best network on a GPU that passes its test, and the fast one on the CPU."""
    placement = find_device(device)
    if name != "itsrn":
        return _load(name, placement, precise)
    if placement.device != CPU:
        if not (best := _load("itsrn-best", placement, precise)).info.why_cpu:
            return best
        placement = Placement(CPU, best.info.why_cpu)
    return _load("itsrn-fast", placement, precise)


def _load(name: str, placement: Placement, precise: bool) -> Method:
    checkpoints = [Checkpoint.load(path) for path in (shipped_weights(name) if name in TITLES else [Path(name)])]
    networks = [checkpoint.network for checkpoint in checkpoints]
    digests = "".join(checkpoint.digest for checkpoint in checkpoints)
    info = MethodInfo(
        name,
        digests if len(checkpoints) == 1 else hashlib.sha256(digests.encode()).hexdigest()[:12],
        sum(checkpoint.weight_count for checkpoint in checkpoints),
        factors=tuple(network.config.scale for network in networks if isinstance(network, lnfsr.Lnfsr)),
    )

    def placed(where: Placement) -> Method:
        on_cpu = where.device == CPU
        fallback = None if on_cpu else partial(placed, Placement(CPU, f"{where.device.type.upper()} ran out of memory"))
        make_painter = _painter(networks, where.device, precise)
        return Method(replace(info, device=where.device.type, why_cpu=where.why_cpu), make_painter, fallback)

    return placed(trusted(placement, lambda where: probe_tile(_painter(networks, where, precise or where == CPU))))


def _painter(networks: list[Network], device: torch.device, precise: bool) -> MakePainter:
    if device != CPU:
        return torch_painter([copy.deepcopy(network).to(device) for network in networks], device, half=not precise)
    if isinstance(first := networks[0], Itsrn) and can_fuse(first.config):
        return partial(FusedPainter, FusedNetwork(first, HAS_BF16 and not precise))
    return torch_painter(networks, CPU, half=False)


def torch_painter(networks: list[Network], device: torch.device, half: bool) -> MakePainter:
    if isinstance(networks[0], Itsrn):
        return partial(TorchPainter, networks[0], half=half)
    upscalers = {
        network.config.scale: Upscaler(partial(_run_lnfsr, network, device, half), _LNFSR_TILE, _LNFSR_MARGIN)
        for network in networks
        if isinstance(network, lnfsr.Lnfsr)
    }
    return partial(FixedScalePainter, upscalers)


@torch.inference_mode()
def _run_lnfsr(network: lnfsr.Lnfsr, device: torch.device, half: bool, tiles: Tensor) -> Tensor:
    spare = _LNFSR_MARGIN - 2  # The gate and the bilinear image each look one pixel further.
    core, side = tiles[:, spare:-spare, spare:-spare], tiles.shape[1] * network.config.scale
    if network.config.gated and (core == core[:, :1, :1]).all():
        return core[:, :1, :1].expand(-1, side, side, -1)
    with precision(device, half):
        return as_levels(network.upscale(tiles.to(device) / 255)).cpu().contiguous()


def probe_tile(make_painter: MakePainter) -> Pixels:
    blocks = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    view = Viewport.of(0, 0, 2, 64, 64)
    [tile] = make_painter(blocks, Work()).paint(view, [view.frame_rect])
    return tile.pixels
