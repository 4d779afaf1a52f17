from dataclasses import fields, replace

import pytest

from engine.errors import CrispZoomError
from engine.models.itsrn.config import PAPER, Stage
from engine.models.lnfsr.config import paper


@pytest.mark.parametrize("config", [PAPER, paper(2), Stage(8, 1, 1)], ids=lambda config: type(config).__name__)
@pytest.mark.parametrize("value", ["attn", -1, 0.5, float("nan"), (0,), ("attn",), [2]], ids=repr)
def test_every_field_refuses_nonsense_by_its_name(config, value):
    for field in fields(config):
        with pytest.raises(CrispZoomError, match=field.name):
            replace(config, **{field.name: value})


@pytest.mark.parametrize(
    ("config", "change"),
    [
        (PAPER, {"stages": ()}),
        (PAPER, {"heads": 5}),
        (PAPER, {"window": 7}),
        (PAPER, {"squeeze_ratio": 65}),
        (PAPER, {"pool_radius": 0}),
        (PAPER, {"gated": 1}),
        (PAPER, {"mlp_channels": (), "upsampler": "liif"}),
        (paper(2), {"stages": (1,)}),
        (paper(2), {"fusion": False}),
        (paper(2), {"branches": ()}),
        (paper(2), {"branches": ("deep", "deep")}),
        (paper(2), {"non_local_channels": 1}),
    ],
)
def test_a_value_that_builds_no_sound_network_is_refused(config, change):
    with pytest.raises(CrispZoomError, match=next(iter(change))):
        replace(config, **change)
