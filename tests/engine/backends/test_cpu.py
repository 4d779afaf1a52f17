"""Holds the CPU's kernels, and the tiled torch path behind them, to the torch module."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.backends.cpu.painter import CpuNetwork, CpuPainter
from engine.backends.cpu.pieces import Pieces
from engine.backends.feature_cache import FEATURES
from engine.backends.lowering import can_lower, lower
from engine.backends.painter import Work
from engine.backends.torch_painter import TorchPainter
from engine.bundled import WEIGHTS
from engine.geometry import Rect
from engine.models.checkpoint import Checkpoint
from engine.models.itsrn import FAST, Stage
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


def on_kernels(network, pixels, quick=False, work=None):
    return CpuPainter(CpuNetwork(lower(network), quick), pixels, work or Work())


def painted(painter, view=VIEW):
    frame = np.zeros((view.height, view.width, 3), np.uint8)
    for rect, tile in painter.paint(view, [cell & view.frame_rect for cell in view.frame_rect.grid_cells(150, 128)]):
        frame[rect.slices] = tile
    return frame


def test_the_shipped_network(shipped, pixels):
    """Bytes move an edge by a little here and there, which is many levels at a few pixels."""
    expected = module_render(shipped, pixels, VIEW)
    assert np.abs(painted(on_kernels(shipped, pixels)) - expected).max() < 1
    error = np.abs(painted(on_kernels(shipped, pixels, quick=True)) - expected)
    assert error.mean() < 0.4
    assert np.percentile(error, 99.9) < 8


@given(st.builds(Rect.of_size, st.integers(1, 3000), st.integers(1, 2000), st.integers(-1, 99), st.integers(-1, 99)))
def test_pieces_cover_the_view_once_in_whole_blocks(view):
    pieces = Pieces(view, row_bytes=1000).touching(view)
    assert sum((piece & view).area for piece in pieces) == view.area
    assert all(edge % 4 == 0 for piece in pieces for edge in piece)
    assert max(piece.area for piece in pieces) < 70_000


@pytest.mark.parametrize("config", SHAPES.values(), ids=SHAPES)
def test_other_shapes(config, pixels):
    assert can_lower(config)
    network = random_network(config)
    expected = module_render(network, pixels, VIEW)
    assert np.abs(painted(on_kernels(network, pixels)) - expected).max() < 1
    assert np.abs(painted(on_kernels(network, pixels, quick=True)) - expected).mean() < 0.4


@pytest.mark.parametrize(("half", "left", "levels"), [(False, 100, 1), (True, 0, 4)])
def test_the_torch_painter(pixels, half, left, levels):
    network = Checkpoint.load(WEIGHTS / "itsrn-fast.safetensors").network
    view, pixels = Viewport.covering(Rect.of_size(58, 40, left + 2, 2), 163, 111), pixels[:44]
    frame = painted(TorchPainter(network, pixels, Work(), half), view)
    assert np.abs(frame - module_render(network, pixels, view)).max() < levels


def test_a_full_cache_changes_nothing_but_the_work(monkeypatch):
    network, pixels, work = random_network(FAST), pictures.large_page(640, 384), Work()
    view = Viewport.covering(Rect.of_array(pixels.shape), 800, 480)
    expected = painted(on_kernels(network, pixels), view)
    monkeypatch.setattr(FEATURES, "budget_bytes", 0)
    cramped = on_kernels(network, pixels, work=work)
    for _ in range(2):
        assert np.array_equal(painted(cramped, view), expected)
    assert work.encoded > 1.5 * 648 * 392


def test_a_rectangle_may_be_of_any_width():
    network, pixels = random_network(FAST), pictures.noise(700, 4)
    view = Viewport.covering(Rect.of_array(pixels.shape), 1300, 8)
    [tile] = on_kernels(network, pixels).paint(view, [view.frame_rect])
    assert np.abs(tile.pixels - module_render(network, pixels, view)).max() < 1


@pytest.mark.skipif(os.uname().machine != "x86_64" if hasattr(os, "uname") else True, reason="compiles for x86")
def test_the_kernels_for_a_processor_with_only_avx2():
    environment = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
    command = [sys.executable, "-m", "pytest", "-q", f"{__file__}::test_the_shipped_network[itsrn-fast]"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
