from dataclasses import replace

import numpy as np
import pytest
import torch

from engine import Zoom
from engine.evaluation import attribution
from engine.evaluation.attribution import Attribution, attribute
from engine.evaluation.figure import busiest_rect
from engine.geometry import Rect
from engine.images import read_image
from engine.methods import load_method
from engine.models.itsrn import FAST, Stage
from engine.reference import Reference
from engine.steps import finish
from tests import pictures
from tests.networks import saved_network

PAGE, REGION = pictures.page(75, 30), Rect.of_size(5, 4, 44, 8)


@pytest.fixture
def short_path(monkeypatch):
    monkeypatch.setattr(attribution, "_PATH_STEPS", 2)


def test_the_shares_add_up_to_the_edge_strength_that_the_part_gains():
    found = finish(attribute(PAGE, REGION, 4, bicubic := load_method("bicubic")))
    image = torch.tensor(PAGE).permute(2, 0, 1)[None] / 255
    enlarge, view = attribution._differentiable(bicubic, 4), attribution.Viewport.enlarging(REGION, 4)
    blurred, sharp = (
        attribution._edge_strength(enlarge(each, view)) for each in (attribution._blurred(image, 1.2), image)
    )
    assert found.contributions.sum() == pytest.approx(float(sharp - blurred), rel=0.03)
    rows, columns = found.contributions.nonzero()
    reached = Rect(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1).moved(*found.context_rect[:2])
    assert reached == REGION.grown(2)


def test_a_deeper_network_draws_on_more_pixels_and_shows_the_renderers_picture(tmp_path, short_path):
    indices = []
    for blocks in (0, 3):
        path = saved_network(
            tmp_path / f"{blocks}.safetensors", replace(FAST, stages=(Stage(32, blocks, 0),), gated=False)
        )
        found = finish(attribute(PAGE, REGION, 3, load_method(path)))
        indices.append(np.count_nonzero(found.contributions))
    assert indices[1] > 3 * indices[0]
    found = finish(attribute(pictures.page(96, 64), middle := Rect.of_size(5, 4, 44, 28), 3, load_method("itsrn-fast")))
    frame = Zoom(pictures.page(96, 64), "itsrn-fast", "cpu", precise=True).render(*middle[:2], 3, 15, 12)
    assert pictures.levels_apart(found.result, frame) <= 1


@pytest.mark.parametrize(("shares", "index"), [([1, -1, 1, 1], 100), ([0, 0, 5, 0], 25), ([0, 0, 0, 0], 0)])
def test_the_diffusion_index_is_the_percentage_of_pixels_that_share_equally(shares, index):
    assert Attribution(Rect.of_size(2, 2), np.float32(shares), PAGE).diffusion_index == pytest.approx(index)


def test_the_command_prints_each_index_and_draws_the_maps(cli, tmp_path, short_path):
    image, figure = pictures.saved(tmp_path / "a.png", PAGE), tmp_path / "map.png"
    words = "attribute", image, "-o", figure, "--force", "--region"
    status, text, _ = cli(*words, "44,8,5,4", "--scale", 2, "--method", "Cubic=bicubic", "--method", "lnfsr")
    cubic, lnfsr = (line.split() for line in text.splitlines()[1:])
    assert (status, cubic[0], lnfsr[0]) == (0, "Cubic", "lnfsr")
    assert 0 < float(cubic[1]) < float(lnfsr[1])
    assert (read_image(figure) == (200, 0, 0)).all(-1).any()
    assert "not inside" in cli(*words, "72,8,5,4")[2]
    assert "enlarges by 2 or 3 or 4, not by 5" in cli(*words, "44,8,5,4", "--method", "lnfsr", "--scale", 5)[2]
    assert "needs gradients" in cli(*words, "44,8,5,4", "--method", image)[2]


def test_the_automatic_box_is_small_and_holds_the_detail():
    (large := np.full((1200, 2000, 3), 255, np.uint8))[700:730, 1500:1540] = pictures.noise(40, 30)
    reference = Reference.matching((300, 500), large, "large")
    box = busiest_rect(reference, reference.grid.frame_rect)
    assert (box.width, box.height) == (96, 72)
    assert box & (detail := Rect(1500, 700, 1540, 730)) == detail
