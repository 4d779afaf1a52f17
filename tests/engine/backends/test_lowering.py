import pytest
import torch
from torch import nn

from engine.backends.lowered import UnknownLayerError
from engine.backends.lowering import can_lower, lower
from engine.models.itsrn import FAST, PAPER, Itsrn
from engine.models.itsrn.layers import Conv


class Doubling(nn.Linear):
    def forward(self, features):
        return 2 * super().forward(features)


CHANGES = {
    "layers.5, a GELU": lambda network: network.encoder.layers.append(nn.GELU()),
    "extra, a Dropout": lambda network: network.encoder.layers[0].add_module("extra", nn.Dropout()),
    "project, a Doubling": lambda network: setattr(network.encoder.layers[1], "project", Doubling(32, 32)),
    "norm, a RMSNorm": lambda network: setattr(network.encoder.layers[1], "norm", nn.RMSNorm(32)),
    "gain, a Parameter": lambda network: setattr(network.upsampler, "gain", nn.Parameter(torch.ones(1))),
    "mlp.0.bias, a Parameter": lambda network: network.upsampler.mlp.__setitem__(0, nn.Linear(32, 32)),
    "convolution like encoder.layers.4": lambda network: network.encoder.layers.__setitem__(4, Conv(32, 32, groups=2)),
}


@pytest.mark.parametrize("named", CHANGES)
def test_an_unknown_layer_is_refused_by_name(named):
    CHANGES[named](network := Itsrn(FAST))
    with pytest.raises(UnknownLayerError, match=named):
        lower(network)


def test_the_papers_shape_is_left_to_torch():
    assert not can_lower(PAPER)
