import numpy as np
import pytest
import torch

from engine import CrispZoomError, Zoom
from engine.devices import CPU, Placement, find_device, trusted
from engine.models.checkpoint import Checkpoint
from engine.render import networks
from tests.pictures import levels_apart

GPU = Placement(torch.device("cuda"))
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def tile_of(level_on_gpu):
    return lambda device: np.full((2, 2, 3), 100 if device == CPU else level_on_gpu, np.uint8)


def test_a_gpu_is_trusted_only_if_it_matches_the_cpu():
    assert trusted(GPU, tile_of(101)) == GPU
    assert trusted(GPU, tile_of(0)) == Placement(CPU, "CUDA rendered a test tile 100 levels away from the CPU's")


def test_a_gpu_that_fails_gives_way_to_the_cpu():
    def render(device):
        raise RuntimeError("no kernel image is available\nmore")

    assert trusted(GPU, render) == Placement(CPU, "CUDA failed on a test tile: no kernel image is available")


@pytest.mark.skipif(
    torch.cuda.is_available() or torch.backends.mps.is_available(), reason="needs a machine with no GPU"
)
def test_without_a_gpu_the_reason_is_given(page):
    method = Zoom(page).method
    assert (method.name, method.device) == ("itsrn-fast", "cpu")
    assert "GPU" in method.why_cpu
    with pytest.raises(CrispZoomError, match="cannot run on cuda"):
        find_device("cuda")


@pytest.mark.parametrize(("verdict", "name"), [(GPU, "itsrn-best"), (Placement(CPU, "CUDA failed"), "itsrn-fast")])
def test_the_default_is_the_best_network_only_on_a_gpu_that_passes_its_test(monkeypatch, verdict, name):
    monkeypatch.setattr(networks, "find_device", lambda _: GPU)
    monkeypatch.setattr(networks, "trusted", lambda placement, _: verdict if placement == GPU else placement)
    monkeypatch.setattr(networks, "_painter", lambda *_: None)
    info = networks.load_network_method("itsrn", "auto", precise=False).info
    assert (info.name, info.device, info.why_cpu) == (name, verdict.device.type, verdict.why_cpu)


@needs_cuda
@pytest.mark.parametrize("method", ["itsrn-fast", "itsrn-best", "lnfsr"])
@pytest.mark.parametrize(("precise", "levels"), [(True, 2), (False, 4)])
def test_cuda_equals_the_cpu(page, method, precise, levels):
    zoom, view = Zoom(page, method, "cuda", precise), (3.3, 7.7, 3.7, 500, 400)
    assert zoom.method.device == "cuda"
    assert levels_apart(zoom.render(*view), Zoom(page, method, "cpu", precise=True).render(*view)) <= levels


@pytest.mark.parametrize("method", ["itsrn-fast", "itsrn-best", "lnfsr"])
def test_correct_half_precision_passes_the_test_tile(method):
    """The CPU's fp16 stands in for a GPU's."""
    network = Checkpoint.load(networks.shipped_weights(method)[0]).network

    def render(device):
        return networks.probe_tile(networks.torch_painter([network], CPU, half=device != CPU))

    assert trusted(GPU, render) == GPU
