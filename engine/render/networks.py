"""Finds a network's weights, and gives it the device and the painter that suit it."""

import copy
from collections.abc import Callable
from functools import partial
from importlib import resources
from pathlib import Path

import numpy as np
import torch

from engine.devices import CPU, find_device, trusted
from engine.errors import CrispZoomError
from engine.images import Pixels
from engine.methods import TITLES, Method, MethodInfo, Weights
from engine.models.checkpoint import Checkpoint
from engine.models.itsrn import Itsrn
from engine.render.fused.painter import FusedNetwork, FusedPainter
from engine.render.fused.program import can_fuse
from engine.render.fused.simd import HAS_BF16
from engine.render.painter import Painter, Work
from engine.render.torch_painter import TorchPainter
from engine.viewport import Viewport

MakePainter = Callable[[Pixels, Work], Painter]


def shipped_weights(name: str) -> Path:
    return Path(str(resources.files("engine.weights") / f"{name}.safetensors"))


def load_network_method(name: str, device: str, precise: bool) -> Method:
    placement = find_device(device)
    if name == "itsrn":
        name = "itsrn-best" if placement.device != CPU and shipped_weights("itsrn-best").exists() else "itsrn-fast"
    if name in TITLES and not shipped_weights(name).exists():
        raise CrispZoomError(f"{name}: this release ships no such weights; use itsrn-fast")
    checkpoint = Checkpoint.load(shipped_weights(name) if name in TITLES else Path(name))

    def test_tile(device: torch.device) -> Pixels:
        return _test_tile(_torch_painter(checkpoint.network, device, precise))

    placement = trusted(placement, test_tile)
    if placement.device == CPU and can_fuse(checkpoint.network.config):
        make_painter: MakePainter = partial(FusedPainter, FusedNetwork(checkpoint.network, HAS_BF16 and not precise))
    else:
        make_painter = _torch_painter(checkpoint.network, placement.device, precise)
    weights = Weights(checkpoint.digest, checkpoint.weight_count, shipped=name in TITLES)
    return Method(MethodInfo(name, weights, placement.device.type, placement.why_cpu), make_painter)


def _torch_painter(network: Itsrn, device: torch.device, precise: bool) -> MakePainter:
    return partial(TorchPainter, copy.deepcopy(network).to(device), half=device != CPU and not precise)


def _test_tile(make_painter: MakePainter) -> Pixels:
    blocks = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    view = Viewport.of(0, 0, 2, 64, 64)
    [tile] = make_painter(blocks, Work()).paint(view, [view.frame_rect])
    return tile.pixels
