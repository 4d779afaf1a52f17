"""Other people's models and results are scored as their authors would score them."""

import json

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from torch.nn import functional as F

from engine import Zoom
from engine.backends import external
from engine.backends.tile_cache import Tiling
from tests import pictures
from tests.pictures import levels_apart

KERNEL = np.random.default_rng(0).random((12, 3, 5, 5), np.float32) / 40


def zero_padding_model(path, size=("h", "w")):
    nodes = [
        helper.make_node("Conv", ["in", "kernel"], ["wide"], pads=[2] * 4),
        helper.make_node("DepthToSpace", ["wide"], ["out"], blocksize=2, mode="CRD"),
    ]
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("in", [1, 3, *size]), ("out", None))
    ]
    graph = helper.make_graph(nodes, "test", *ends, [numpy_helper.from_array(KERNEL, "kernel")])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)
    return str(path)


def run_directly(pixels):
    wide = F.conv2d(torch.tensor(pixels).permute(2, 0, 1) / 255, torch.tensor(KERNEL), padding=2)
    return (F.pixel_shuffle(wide, 2).permute(1, 2, 0) * 255).round().clamp(0, 255).byte().numpy()


@pytest.mark.parametrize("way", ["whole", "too large", "of one size"])
def test_a_model_sees_the_images_own_border(tmp_path, monkeypatch, way):
    if way == "too large":
        monkeypatch.setattr(external, "_LARGEST_WHOLE_RESULT", 0)
        monkeypatch.setattr(external, "_LARGE_TILING", Tiling(48, 4, inside_image=True))
    model = zero_padding_model(tmp_path / "model.onnx", (40, 40) if way == "of one size" else ("h", "w"))
    zoom = Zoom(pixels := pictures.noise(151, 67), model)
    assert levels_apart(zoom.render(0, 0, 2, 302, 134), run_directly(pixels)) <= 1
    pixels[30:40, 100:120] = 0
    zoom.update(pixels)
    assert levels_apart(zoom.render(0, 0, 2, 302, 134), run_directly(pixels)) <= 1


def test_at_x1_a_result_gets_its_own_score(cli, tmp_path, page):
    noisy, clean = pictures.saved(tmp_path / "noisy.png", page // 2), pictures.saved(tmp_path / "clean.png", page)
    twin = pictures.saved(tmp_path / "twin.png", page)
    rows = json.loads(cli("compare", noisy, "--reference", clean, "--method", clean, "--method", twin, "--json")[1])
    assert [(row["psnr"], row["ssim"], row["resampled"]) for row in rows] == [(None, pytest.approx(1), None)] * 2


def test_one_result_is_not_scored_against_several_references(cli, tmp_path, page):
    for name in "ab":
        result = pictures.saved(tmp_path / f"{name}.png", page)
    status, table, message = cli("eval", tmp_path, "--scale", 2, "--method", result)
    assert (status, table) == (1, "")
    assert "cannot be the result for all 2 references" in message


def test_resampled_results_are_marked_in_every_form(cli, tmp_path):
    small, double, triple = (pictures.saved(tmp_path / f"{n}.png", pictures.noise(20 * n, 20 * n)) for n in (1, 2, 3))
    model = zero_padding_model(tmp_path / "model.onnx")
    command = ["compare", small, "--reference", triple, *(f"--method={each}" for each in ("bicubic", double, model))]
    marks = [None, "x2, resampled to x3", "x2, resampled to x3"]
    assert [row["resampled"] for row in json.loads(cli(*command, "--json")[1])] == marks
    for form in ([], ["--csv"]):
        assert ["x2, resampled to x3" in line for line in cli(*command, *form)[1].splitlines()[1:]] == [0, 1, 1]
