from dataclasses import replace

import pytest
import torch
from torch.nn import functional as F

from engine.models import lnfsr
from engine.models.lnfsr.layers import up
from engine.models.lnfsr.non_local import CrossScaleAttention, NonLocalStage, _in_windows
from tests.networks import random_network


@pytest.mark.parametrize("scale", lnfsr.SCALES)
@pytest.mark.parametrize("shape", [lnfsr.light, lnfsr.compact])
def test_it_enlarges_and_every_weight_gets_a_gradient(shape, scale):
    network = random_network(shape(scale))
    result = network.upscale(torch.rand(1, 8, 7, 3))
    assert result.shape == (1, 8 * scale, 7 * scale, 3)
    result.square().sum().backward()
    assert all(weights.grad is not None for weights in network.parameters())


@pytest.mark.parametrize("branch", ["deep", "feedback", "non-local"])
def test_table_1_keeps_one_branch(branch):
    network = random_network(replace(lnfsr.light(2), branches=(branch,)))
    assert sum(part is not None for part in (network.deep, network.feedback, network.non_local)) == 1
    assert network.upscale(torch.rand(1, 6, 6, 3)).shape == (1, 12, 12, 3)


@pytest.mark.parametrize("shape", [lnfsr.light(4), lnfsr.compact(3)])
@pytest.mark.parametrize("dropped", [["up_layers"], ["delivery"], ["up_layers", "fusion", "delivery"]])
def test_table_2_drops_the_layers_between_the_blocks(shape, dropped):
    network = random_network(replace(shape, iterations=2, **dict.fromkeys(dropped, False)))
    names = " ".join(name for name, _ in network.named_parameters())
    layers = {"up_layers": "deep.up.", "fusion": "fuse.", "delivery": ".deliver."}
    assert [field for field, layer in layers.items() if layer not in names] == dropped
    result = network.upscale(torch.rand(1, 8, 7, 3))
    assert result.shape == (1, 8 * shape.scale, 7 * shape.scale, 3)
    result.square().sum().backward()
    assert all(weights.grad is not None for weights in network.parameters())


@torch.no_grad()
def test_at_x4_the_second_stage_projects_back_to_the_blocks_input():
    branch, features, seen = random_network(lnfsr.light(4)).non_local, torch.rand(1, 32, 6, 6), {}
    deliver, _, second, _ = branch
    second.down.register_forward_hook(lambda layer, inputs, output: seen.update(joined=inputs[0], shrunk=output))
    result = branch(features)
    assert (second.down[0].kernel_size, second.down[0].stride, second.down[0].padding) == ((8, 8), (4, 4), (2, 2))
    assert torch.allclose(result, seen["joined"] + second.up(deliver(features) - seen["shrunk"]), atol=1e-6)


def test_the_papers_feedback_block_has_srfbns_size():
    with torch.device("meta"):
        block = lnfsr.Lnfsr(lnfsr.paper(2)).feedback.block
    assert sum(weights.numel() for weights in block.parameters()) == pytest.approx(1.968e6, rel=0.001)


@torch.no_grad()
def test_cross_scale_attention_pastes_the_originals_of_matching_patches():
    attention, features = CrossScaleAttention(8, 3), torch.randn(2, 8, 12, 9)
    queries = F.unfold(attention.query(features), 3, padding=1)
    keys = F.normalize(F.unfold(attention.key(F.interpolate(features, (4, 3), mode="bilinear")), 3, padding=1), dim=1)
    originals = F.unfold(attention.value(features), 9, padding=3, stride=3)
    pasted = F.fold(originals @ (10 * keys.mT @ queries).softmax(1), (36, 27), 9, padding=3, stride=3) / 6
    assert torch.allclose(attention(features), pasted, atol=1e-5)


@pytest.mark.parametrize(("factor", "padding"), [(2, 2), (3, 2), (3, 3), (4, 2)])
def test_an_up_layer_is_a_transposed_convolution(factor, padding):
    (layer, _), features = up(5, 3, factor, padding), torch.randn(2, 5, 6, 7)
    expected = F.conv_transpose2d(features, layer.weight, layer.bias, factor, padding)
    assert torch.allclose(layer(features), expected, atol=1e-5)


@torch.no_grad()
def test_windowed_attention_is_attention_on_each_window():
    stage, features = NonLocalStage(4, 2, 2, window=6), torch.randn(2, 4, 12, 16)
    result = _in_windows(stage.cross_scale, features, stage.window)
    assert result.shape == (2, 4, 24, 32)
    assert torch.allclose(result[..., 12:, 12:24], stage.cross_scale(features[..., 6:, 6:12]), atol=1e-5)
