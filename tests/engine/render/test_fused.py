"""Holds the kernels, and the tiled torch path that GPUs take, to the torch module."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from engine.bundled import WEIGHTS
from engine.geometry import Rect
from engine.models.checkpoint import Checkpoint
from engine.models.itsrn import FAST, PAPER, Stage
from engine.render.fused.painter import FusedNetwork, FusedPainter
from engine.render.fused.program import can_fuse
from engine.render.fused.simd import HAS_BF16
from engine.render.painter import Work
from engine.render.torch_painter import TorchPainter
from engine.viewport import Viewport
from tests import pictures
from tests.networks import module_render, random_network

VIEW = Viewport.covering(Rect.of_size(160, 140), 430, 437)
SHAPES = {
    "shifted windows": replace(FAST, stages=(Stage(32, 0, 2),), pool_radius=2, mlp_channels=(48,)),
    "two stages": replace(FAST, stages=(Stage(32, 1, 0), Stage(64, 0, 1)), heads=4, upsampler_channels=16),
    "attention alone": replace(FAST, stages=(Stage(32, 0, 1),), branches="attention", mlp_channels=(16, 16, 16)),
}


@pytest.fixture(scope="module", params=["itsrn-fast", "itsrn-best"])
def shipped(request):
    return Checkpoint.load(WEIGHTS / f"{request.param}.safetensors").network


@pytest.fixture(scope="module")
def pixels():
    pixels = pictures.page(160, 140).copy()
    pixels[110:, 110:] = pictures.noise(50, 30)
    return pixels


def painted(painter, view=VIEW):
    frame = np.zeros((view.height, view.width, 3), np.uint8)
    for rect, tile in painter.paint(view, [cell & view.frame_rect for cell in view.frame_rect.grid_cells(150, 128)]):
        frame[rect.slices] = tile
    return frame


def test_the_shipped_network_in_fp32(shipped, pixels):
    frame = painted(FusedPainter(FusedNetwork(shipped, bf16=False), pixels, Work()))
    assert np.abs(frame - module_render(shipped, pixels, VIEW)).max() < 1


@pytest.mark.skipif(not HAS_BF16, reason="needs a processor with bf16")
def test_the_shipped_network_in_bf16(shipped, pixels):
    error = painted(FusedPainter(FusedNetwork(shipped, bf16=True), pixels, Work())) - module_render(
        shipped, pixels, VIEW
    )
    assert np.abs(error).mean() < 0.3
    assert np.percentile(np.abs(error), 99.9) < 4


@pytest.mark.parametrize("config", SHAPES.values(), ids=SHAPES)
def test_other_shapes(config, pixels):
    assert can_fuse(config)
    network = random_network(config)
    frame = painted(FusedPainter(FusedNetwork(network, bf16=False), pixels, Work()))
    assert np.abs(frame - module_render(network, pixels, VIEW)).max() < 1


def test_the_papers_shape_is_left_to_torch():
    assert not can_fuse(PAPER)


@pytest.mark.parametrize(("half", "levels"), [(False, 1), (True, 4)])
def test_the_torch_painter(shipped, pixels, half, levels):
    view, pixels = Viewport.covering(Rect(100, 0, 160, 40), 163, 111), pixels[:40]
    frame = painted(TorchPainter(shipped, pixels, Work(), half), view)
    assert np.abs(frame - module_render(shipped, pixels, view)).max() < levels


def test_a_full_store_changes_nothing_but_the_work():
    network, pixels, work = FusedNetwork(random_network(FAST), bf16=False), pictures.noise(896, 512), Work()
    view = Viewport.covering(Rect.of_array(pixels.shape), 1120, 640)
    cramped = FusedPainter(network, pixels, work, budget_bytes=0)
    assert np.array_equal(painted(cramped, view), painted(FusedPainter(network, pixels, Work()), view))
    assert work.encoded > 904 * 520


@pytest.mark.skipif(os.uname().machine != "x86_64" if hasattr(os, "uname") else True, reason="compiles for x86")
def test_the_kernels_for_a_processor_with_only_avx2():
    environment = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
    command = [sys.executable, "-m", "pytest", "-q", f"{__file__}::test_the_shipped_network_in_fp32"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
