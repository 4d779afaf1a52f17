"""The shipped ITSRN++ keep small the faults that an eye finds at once. Limits come in the order of `METHODS`."""

from functools import partial

import numpy as np
import pytest

from engine import upscale
from tests.benchmarks import faults

METHODS = ["itsrn-fast", "itsrn-best"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("measure", "limits"),
    [
        (faults.tint, (2, 0.5)),
        (faults.mottling, (6, 3)),
        (faults.dents, (6, 5)),
        (faults.worms, (1.15, 1.05)),
        (faults.unblurring, (1, 1)),
        (faults.unpixelating, (2, 2)),
        (faults.hardening, (1.7, 1)),
        (faults.scratches, (3, 2)),
    ],
)
def test_a_fault_stays_within_its_limit(method, measure, limits):
    assert measure(partial(upscale, scale=4, method=method)) <= limits[METHODS.index(method)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("ink", [(208, 215, 222), (221, 221, 221), (160, 160, 160)])
def test_a_lone_rule_keeps_its_width_and_its_colour(method, ink):
    pixels = np.full((24, 60, 3), 255, np.uint8)
    pixels[12] = ink
    assert np.abs(upscale(pixels, 4, method)[48:52, 120].astype(int) - ink).mean() < 8
