"""Holds the GPU's kernels to the torch module.

They run on Vulkan, whose software driver does under a billion multiply-adds a second. So the images are mostly flat.
`--gpu cuda` or `--gpu mps` runs the same tests on other hardware.
"""

from dataclasses import replace

import numpy as np
import pytest

from engine import Zoom
from engine.backends import choice
from engine.backends.feature_cache import FEATURES
from engine.backends.gpu.device import open_device
from engine.backends.gpu.painter import measured_piece_side
from engine.backends.verdicts import Verdict
from engine.geometry import Rect
from engine.images import flatten
from engine.models.itsrn import FAST, Stage
from engine.viewport import Viewport
from tests import pictures
from tests.networks import module_render, saved_network

shipped = pytest.mark.parametrize("method", ["itsrn-fast", "itsrn-best"])
VIEW = Viewport.of(112.3, 115.6, (2.7, 3.1), 85, 63)
"""It lies across the corner where four tiles meet."""


@pytest.fixture
def gpu(request, monkeypatch):
    """Makes a Zoom on the GPU, without the trial, and checks afterwards that none has fallen back to the CPU."""
    monkeypatch.setattr(choice, "verdict_on", lambda _, __, half, must_be_faster: Verdict(half=half))
    device, made = request.config.getoption("--gpu"), []

    def make(pixels, method, precise=False):
        made.append(Zoom(pixels, method, device, precise))
        return made[-1]

    make.traffic = open_device(device).traffic
    yield make
    assert [(zoom.placement.device, zoom.placement.why_cpu) for zoom in made] == [(device, "")] * len(made)


@pytest.fixture
def pixels():
    pixels = np.full((136, 144, 3), 255, np.uint8)
    pixels[119:133, 120:138] = pictures.page(96, 64)[4:18, 2:20]
    pixels[133:, 141:] = pictures.noise(3, 3)
    return pixels


def render(zoom, view):
    return zoom.render(view.x, view.y, (view.scale_x, view.scale_y), view.width, view.height)


def levels_off(zoom, pixels, view):
    return np.abs(render(zoom, view) - module_render(zoom.method.model, pixels, view)).max()


@shipped
def test_fractional_views_and_updates(gpu, pixels, method):
    zoom = gpu(pixels, method)
    assert levels_off(zoom, pixels, VIEW) < 2
    assert levels_off(zoom, pixels, Viewport.of(126.01, 124.77, 23.4, 41, 37)) < 2
    pixels[126:130, 125:131] = (200, 30, 30)
    zoom.update(pixels)
    assert levels_off(zoom, pixels, VIEW) < 2


def test_full_precision_at_the_first_corner_of_the_image(gpu):
    pixels = pictures.noise(12, 8)
    zoom = gpu(pixels, "itsrn-fast", precise=True)
    assert levels_off(zoom, pixels, Viewport.covering(Rect.of_array(pixels.shape), 37, 19)) < 0.6


@shipped
def test_alpha(gpu, method):
    pixels = np.zeros((16, 16, 4), np.uint8)
    pixels[5:11, 5:11] = pictures.noise(6, 6, channels=4)
    view = Viewport.of(2.2, 1.7, 3.3, 40, 40)
    frame, exact = render(gpu(pixels, method), view), render(Zoom(pixels, method, "cpu", precise=True), view)
    assert 0 < exact[..., 3].mean() < 255
    assert pictures.levels_apart(frame[..., 3], exact[..., 3]) <= 2
    assert pictures.levels_apart(flatten(frame), flatten(exact)) <= 2


@shipped
def test_a_cache_that_overflows_changes_nothing_but_the_work(gpu, monkeypatch, method):
    monkeypatch.setattr(FEATURES, "budget_bytes", 300_000)
    pixels = np.full((8, 720, 3), 40, np.uint8)
    pixels[2:6, 60:64], pixels[2:6, 700:704] = pictures.noise(4, 4), pictures.noise(4, 4, seed=1)
    zoom, encoded = gpu(pixels, method), []
    for x in (56.2, 696.5, 380, 56.2):
        assert levels_off(zoom, pixels, Viewport.of(x, 0, 3, 36, 24)) < 2
        assert FEATURES.used_bytes <= FEATURES.budget_bytes
        encoded.append(zoom.work.encoded)
    assert encoded[3] - encoded[2] == encoded[0]


def test_arenas_that_grow_keep_what_they_hold(gpu):
    pixels = np.full((4, 128 * 30, 3), 90, np.uint8)
    pixels[1:3, 5:9] = pictures.noise(4, 2)
    zoom, view = gpu(pixels, "itsrn-fast"), Viewport.of(0, 0, 3, 40, 12)
    before = render(zoom, view)
    assert (zoom.render(20, 0, 1.01, 3800, 4) == 90).all()
    encoded = zoom.work.encoded
    assert np.array_equal(render(zoom, view), before)
    assert zoom.work.encoded == encoded


def test_other_shapes(gpu, tmp_path):
    """Two stages, shifted windows, a wider pool and a narrower upsampler."""
    config = replace(FAST, stages=(Stage(32, 0, 2), Stage(32, 1, 0)), pool_radius=2, upsampler_channels=16)
    pixels = np.pad(pictures.noise(10, 10), ((3, 3), (3, 3), (0, 0)))
    zoom = gpu(pixels, saved_network(tmp_path / "other.safetensors", config))
    assert levels_off(zoom, pixels, Viewport.of(0, 0, 2.5, 40, 40)) < 2


def test_a_zoom_step_uploads_nothing_and_an_update_only_what_changed(gpu, pixels):
    zoom = gpu(pixels, "itsrn-fast")

    def traffic_of(view):
        before = replace(gpu.traffic)
        render(zoom, view)
        return {name: value - getattr(before, name) for name, value in vars(gpu.traffic).items()}

    assert traffic_of(VIEW)["uploaded_bytes"] > pixels.nbytes
    step = traffic_of(nearer := Viewport.of(120, 120, 5, 64, 48))
    assert (step["launches"], step["uploaded_bytes"], step["downloaded_bytes"]) == (1, 0, 64 * 48 * 3)
    pixels[122:126, 122:127] ^= 255
    zoom.update(pixels)
    assert 4 * 5 * 3 <= traffic_of(nearer)["uploaded_bytes"] < 200


@pytest.mark.parametrize(
    ("launches", "growth", "a_pixel", "side"),
    [(0.005, 0, 1e-8, 512), (0.06, 0, 1e-8, 512), (0.005, 0.1, 1e-8, 512), (0.005, 0, 4e-7, 256), (0.5, 0, 1e-3, 128)],
)
def test_pieces_are_sized_by_arithmetic_and_not_by_launches_or_growing_memory(launches, growth, a_pixel, side):
    tried = {4}

    def seconds_for(side):
        is_new = side not in tried
        tried.add(side)
        return launches + is_new * growth + side**2 * a_pixel

    assert measured_piece_side(seconds_for) == side


def test_flat_pixels_go_through_no_layer(gpu):
    zoom = gpu(np.full((100, 100, 3), (13, 200, 255), np.uint8), "itsrn-fast")
    before = gpu.traffic.launches
    assert (zoom.render(0, 0, 2, 200, 200) == (13, 200, 255)).all()
    assert gpu.traffic.launches - before < 8
