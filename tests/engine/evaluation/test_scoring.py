import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from engine import CrispZoomError
from engine.evaluation.metrics import measure
from engine.evaluation.protocols import PROTOCOLS
from engine.evaluation.reduction import reduced
from engine.evaluation.scoring import Scorer
from engine.geometry import Rect
from engine.reference import Reference
from engine.steps import finish
from tests import pictures

GAUSSIAN = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False, "data_range": 255}


@pytest.mark.parametrize(("name", "border"), [("screen", 1), ("natural", 3), ("rgb", 0)])
def test_scores_agree_with_scikit_image_although_taken_in_blocks(name, border):
    source, reference = reduced(pictures.page(580, 302), "page", 3, PROTOCOLS[name])
    score = finish(Scorer(source, reference, "bicubic", "cpu", PROTOCOLS[name]).score())
    result = np.asarray(Image.fromarray(source).resize((579, 300), Image.Resampling.BICUBIC))
    inside = Rect.of_size(579, 300).grown(-border).slices
    pair = [
        pixels[inside] if name == "rgb" else rgb2ycbcr(pixels[inside])[..., :1] for pixels in (reference.pixels, result)
    ]
    assert score.psnr == pytest.approx(peak_signal_noise_ratio(*pair, data_range=255), abs=1e-4)
    assert score.ssim == pytest.approx(structural_similarity(*pair, channel_axis=2, **GAUSSIAN), abs=1e-6)


def test_identical_and_tiny_images(page):
    assert measure(page, page, PROTOCOLS["rgb"]).psnr == math.inf
    assert math.isnan(measure(page[:5], page[5:10], PROTOCOLS["rgb"]).ssim)


def test_matlabs_reduction_differs_from_pillows_only_at_the_border():
    pixels = pictures.noise(60, 48)
    natural, screen = (reduced(pixels, "noise", 4, PROTOCOLS[name])[0] for name in ("natural", "screen"))
    assert pictures.levels_apart(natural[2:-2, 2:-2], screen[2:-2, 2:-2]) <= 1
    mirrored = Image.fromarray(np.pad(pixels, ((8, 8), (8, 8), (0, 0)), "symmetric")).resize(
        (19, 16), Image.Resampling.BICUBIC
    )
    assert pictures.levels_apart(natural, np.asarray(mirrored)[2:-2, 2:-2]) <= 1


def matching(source, reference, scale=None):
    return Reference.matching(source[::-1], np.zeros((*reference[::-1], 3), np.uint8), "big.png", scale)


@pytest.mark.parametrize(
    ("reference", "scale", "description"),
    [
        ((400, 200), None, "x4"),
        ((250, 125), None, "x2.5"),
        ((403, 201), None, "x4, cropped from 403x201 to 400x200"),
        ((202, 100), None, "x2.02 by x2"),
        ((203, 102), 2, "x2, cropped from 203x102 to 200x100"),
        ((299, 149), 3, "x3"),
    ],
)
def test_the_scale_comes_from_the_sizes(reference, scale, description):
    assert matching((100, 50), reference, scale).description == description


@pytest.mark.parametrize(
    ("reference", "scale"), [((400, 300), None), ((50, 25), None), ((400, 200), 3), ((200, 400), None)]
)
def test_a_reference_that_cannot_correspond_is_refused_with_both_sizes(reference, scale):
    with pytest.raises(CrispZoomError, match=f"big.png: {reference[0]}x{reference[1]} cannot correspond to a 100x50"):
        matching((100, 50), reference, scale)


@given(st.integers(30, 400), st.integers(30, 400), st.floats(1, 8), st.sampled_from([round, math.floor, math.ceil]))
def test_any_honest_reduction_corresponds(width, height, factor, rounding):
    grid = matching((rounding(width / factor), rounding(height / factor)), (width, height)).grid
    assert grid.scale_x == pytest.approx(factor, rel=1.5 * factor / min(width, height) + 0.01)
