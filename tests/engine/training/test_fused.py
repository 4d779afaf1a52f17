"""The training kernels against the torch module and autograd."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from engine.backends.cpu.processor import HAS_BF16
from engine.models.itsrn import BEST, FAST, PAPER, Stage
from engine.training.fused import FusedItsrn, can_train_fused
from tests import pictures
from tests.networks import random_network

TWO_STAGES = replace(FAST, stages=(Stage(64, 1, 0), Stage(32, 0, 1)), upsampler_channels=16, mlp_channels=(48,))


def batch(side, point_count):
    """Text, noise and a flat patch, with points up to the very edges."""
    patches = [pictures.page(96, 96)[8 : 8 + side, 8 : 8 + side], pictures.noise(side, side)]
    images = torch.tensor(np.stack([*patches, np.full((side, side, 3), 90, np.uint8)])) / 255
    generator = torch.Generator().manual_seed(side)
    points, truths = (torch.rand(3, point_count, size, generator=generator) for size in (2, 3))
    return images, points * side, torch.tensor([[2.0, 2.0], [3.5, 1.2], [9.0, 9.0]]), truths


def colours_and_gradients(network, predict, images, points, scales, truths):
    network.zero_grad()
    colours = predict(images, points, scales)
    (colours - truths).square().mean().backward()
    return colours.detach(), {name: weights.grad.clone() for name, weights in network.named_parameters()}


@pytest.mark.parametrize("config", [FAST, BEST, TWO_STAGES], ids=["fast", "best", "two stages"])
@pytest.mark.parametrize("bf16", [False, pytest.param(True, marks=pytest.mark.skipif(not HAS_BF16, reason="no bf16"))])
def test_colours_and_gradients_are_the_modules(config, bf16):
    """A ReLU whose input is all but zero may fall the other way. That spoils one batch; a mistake spoils them all."""
    network, worst_errors = random_network(config), []
    fused = FusedItsrn(network, bf16)
    for side, point_count in [(24, 301), (24, 301), (12, 1000), (12, 100), (8, 100)]:
        inputs = batch(side, point_count)
        colours, gradients = colours_and_gradients(network, network, *inputs)
        fused_colours, fused_gradients = colours_and_gradients(network, fused, *inputs)
        assert (fused_colours - colours).abs().max() < (0.015 if bf16 else 1e-4)
        worst_errors.append(max((fused_gradients[name] - own).norm() / own.norm() for name, own in gradients.items()))
        for weights in network.parameters():
            weights.data *= 0.95
    assert max(worst_errors[:3]) < (0.3 if bf16 else 0.01)
    assert bf16 or min(worst_errors) < 5e-5


def test_shapes_that_the_kernels_would_get_wrong_stay_with_torch():
    assert can_train_fused(FAST) and can_train_fused(BEST)
    assert not can_train_fused(PAPER)
    assert not can_train_fused(replace(FAST, stages=(Stage(32, 0, 2),)))
