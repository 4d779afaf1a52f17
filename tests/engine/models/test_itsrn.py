import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from engine import Zoom
from engine.backends.lowering import can_lower
from engine.models.itsrn import FAST, PAPER, Itsrn
from engine.models.itsrn.layers import WindowAttention
from engine.viewport import Viewport
from tests import pictures
from tests.networks import TINY_PAPER, module_render, random_network, saved_network

BEYOND_THE_KERNELS = [
    {"reweighting": "tanh"},
    {"branches": "sequential"},
    {"branches": "convolution-on-input"},
    {"upsampler": "bilinear"},
    {"upsampler": "liif"},
    {"offsets": "normalised"},
    {"scale_token": "scale"},
]


def count(config):
    with torch.device("meta"):
        return sum(weights.numel() for weights in Itsrn(config).parameters())


def test_the_papers_configurations_have_the_papers_sizes():
    assert count(PAPER) == pytest.approx(13.98e6, rel=0.01)
    assert count(replace(PAPER, branches="attention")) == pytest.approx(13.18e6, rel=0.01)
    assert {count(replace(PAPER, branches=each)) for each in ("sequential", "convolution-on-input")} == {count(PAPER)}


@pytest.mark.parametrize("change", BEYOND_THE_KERNELS, ids=str)
def test_a_variant_is_another_network_and_renders_as_its_module(tmp_path, change):
    config, pixels, view = replace(FAST, **change), pictures.page(140, 24), Viewport(120, 0, 2.5, 2.5, 50, 40)
    assert not can_lower(config)
    expected = module_render(random_network(config), pixels, view)
    assert abs(expected - module_render(random_network(FAST), pixels, view)).max() > 1
    zoom = Zoom(pixels, path := saved_network(tmp_path / "a.safetensors", config), "cpu", precise=True)
    assert abs(zoom.render(120, 0, 2.5, 50, 40) - expected).max() < 0.6
    assert (Zoom(np.full((8, 8, 3), 77, np.uint8), path, "cpu").render(0, 0, 3, 24, 24) == 77).all()


@torch.no_grad()
def test_the_liif_upsampler_is_equation_10():
    upsampler, features = random_network(replace(TINY_PAPER, upsampler="liif")).upsampler, torch.randn(1, 5, 5, 8)
    offset, unfolded = torch.tensor([0.3, -0.2]), upsampler.value(features)[0, 1:4, 1:4].permute(2, 0, 1).flatten()
    first = torch.cat([upsampler.from_query.weight, upsampler.from_values.weight.flatten(1)], 1)
    expected = first @ torch.cat([upsampler.query(offset), unfolded]) + upsampler.from_values.bias
    for layer in upsampler.mlp:
        expected = layer(expected.relu())
    code = upsampler.codes(features, None)[:, 2:3, 2:3]
    assert torch.allclose(upsampler(code, offset.view(1, 1, 1, 2), torch.ones(1, 1, 1, 1), None), expected, atol=1e-5)


@pytest.mark.parametrize(
    "change",
    [{}, {"branches": "attention"}, {"branches": "convolution"}, {"reweighting": "softmax"}, *BEYOND_THE_KERNELS],
    ids=str,
)
def test_every_weight_gets_a_gradient(change):
    network = random_network(replace(TINY_PAPER, **change))
    network(torch.rand(2, 8, 12, 3), torch.rand(2, 50, 2) * 8, torch.full((2, 2), 3.0)).square().sum().backward()
    assert all(weights.grad is not None and weights.grad.isfinite().all() for weights in network.parameters())


@pytest.mark.parametrize("shifted", [False, True])
def test_window_attention_is_equation_8(shifted):
    torch.manual_seed(0)
    attention, (query, key, value) = WindowAttention(2, 4, shifted), torch.randn(3, 1, 8, 8, 6)
    torch.nn.init.normal_(attention.position_bias)
    result, shift = attention(query, key, value), 2 * shifted
    for y, x in [(0, 0), (3, 5), (7, 2)]:
        window = [
            (j, i)
            for j in range(8)
            for i in range(8)
            if ((j + shift) // 4, (i + shift) // 4) == ((y + shift) // 4, (x + shift) // 4)
        ]
        for head, part in enumerate([slice(0, 3), slice(3, 6)]):
            logits = [
                query[0, y, x, part] @ key[0, j, i, part] / math.sqrt(3)
                + attention.position_bias[head, y - j + 3, x - i + 3]
                for j, i in window
            ]
            expected = torch.stack(logits).softmax(0) @ torch.stack([value[0, j, i, part] for j, i in window])
            assert torch.allclose(result[0, y, x, part], expected, atol=1e-5)


@torch.no_grad()
def test_nothing_beyond_the_context_radius_reaches_a_code():
    network, image = random_network(FAST).double(), torch.rand(1, 48, 48, 3).double()
    for x in range(20, 24):
        changed = image.clone()
        changed[0, 24, x] += 0.5
        columns = (network.encode(changed) != network.encode(image)).any(-1).any(1)[0].nonzero()
        assert x - network.context_radius <= columns.min() < x - 4
        assert x + 4 < columns.max() <= x + network.context_radius


@pytest.mark.parametrize("config", [FAST, TINY_PAPER])
@torch.no_grad()
def test_the_image_is_continuous_across_source_pixels(config):
    points = torch.tensor([[[x + side, 3.2] for x in (2.5, 3.0, 3.5) for side in (-1e-4, 1e-4)]])
    colours = random_network(config)(torch.rand(1, 8, 8, 3), points, torch.full((1, 2), 4.0))
    assert torch.allclose(colours[0, ::2], colours[0, 1::2], atol=2e-3)
