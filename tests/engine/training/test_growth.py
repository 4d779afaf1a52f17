from dataclasses import replace

import pytest
import torch

from engine.models.itsrn import BEST, FAST, Itsrn, Stage
from engine.training.growth import grown
from tests.networks import TINY_PAPER, random_network


def test_a_grown_network_gives_the_same_colours_and_its_copies_learn_apart():
    large = grown(small := random_network(FAST), BEST)
    inputs = torch.rand(2, 20, 20, 3), torch.rand(2, 200, 2) * 20, torch.full((2, 2), 3.0)
    assert large.config == BEST
    colours = large(*inputs)
    assert torch.allclose(colours, small(*inputs), atol=1e-4)
    colours.square().mean().backward()
    first, second = large.encoder.shallow.weight.grad.chunk(2)
    assert (first - second).norm() > 0.1 * first.norm()


@pytest.mark.parametrize(
    "config",
    [
        TINY_PAPER,
        replace(FAST, stages=(Stage(32, 2, 1),)),
        replace(FAST, stages=(Stage(32, 3, 2),)),
        replace(FAST, stages=(Stage(48, 3, 1),), heads=3),
        replace(FAST, window=8),
        replace(FAST, reweighting="tanh"),
    ],
)
def test_a_shape_without_room_for_the_small_one_is_refused(config):
    with pytest.raises(ValueError):
        grown(random_network(FAST), config)


@pytest.mark.parametrize(
    "change",
    [
        {"reweighting": "tanh"},
        {"blend": "colours"},
        {"pool_radius": 2},
        {"max_scale": 4.0},
        {"heads": 4},
    ],
    ids=str,
)
def test_an_untrained_network_of_another_kind_is_refused_with_the_difference(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        grown(Itsrn(replace(FAST, **change)), FAST)
