import csv
import io
import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from engine import Zoom
from engine.bundled import WEIGHTS
from engine.images import read_image
from tests import pictures
from tests.pictures import levels_apart, saved
from tests.xserver import ROOT

SMALL, LARGE = pictures.page(60, 44), pictures.page(60, 44, scale=2)


@pytest.fixture
def pair(tmp_path):
    return saved(tmp_path / "lr" / "a.png", SMALL), saved(tmp_path / "hr" / "a.png", LARGE)


def test_upscale_renders_through_zoom(cli, pair, tmp_path):
    assert cli("upscale", pair[0], "-o", out := tmp_path / "o.png", "--scale", 2.55, "--region", "5,4,30,21") == (
        0,
        "",
        "",
    )
    assert levels_apart(read_image(out), Zoom(SMALL).render(5, 4, (76 / 30, 54 / 21), 76, 54)) <= 2


def test_a_folder_carries_on_past_a_bad_file_and_no_two_results_share_a_name(cli, tmp_path):
    for name, level in (("a.bmp", 10), ("A.png", 20), ("a-2.png", 30)):
        saved(tmp_path / "in" / name, np.full((4, 4, 3), level, np.uint8))
    (tmp_path / "in" / "0\nbad.png").write_text("nonsense")
    status, _, errors = cli("upscale", tmp_path / "in", "-o", tmp_path / "out", "--scale", 2)
    assert status == 1
    assert len(errors.splitlines()) == 2
    assert r"0\nbad.png: not a readable" in errors
    assert {path.name: read_image(path).max() for path in (tmp_path / "out").iterdir()} == {
        "A.png": 20,
        "a-2.png": 30,
        "a-3.png": 10,
    }


def test_nothing_is_replaced_without_force_and_an_input_never(cli, pair):
    small, large = pair
    assert "--force" in cli("upscale", small, "-o", large, "--scale", 3)[2]
    assert "is an input" in cli("upscale", small.parent, "-o", small.parent, "--scale", 3, "--force")[2]
    assert "is an input" in cli("compare", small, "--reference", large, "--figure", large, "--force")[2]
    assert (read_image(small).shape, read_image(large).shape) == (SMALL.shape, LARGE.shape)
    assert cli("upscale", small, "-o", large, "--scale", 3, "--force")[0] == 0
    assert read_image(large).shape == (132, 180, 3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--scale 0", "above 0"),
        ("--scale -2", "above 0"),
        ("--scale nan", "above 0"),
        ("--scale 4000", "limit of 600 megapixels"),
        ("--scale 2 --region 50,0,20,20", "not inside the 60x44 image"),
        ("--scale 2 --region 1,2,3", "X,Y,W,H"),
        ("--scale 2 --method lanczos", "neither a file nor"),
        ("--scale 2 --method pyproject.toml", "not a safetensors"),
    ],
)
def test_a_mistake_ends_with_one_line(cli, pair, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(ROOT)
    status, _, errors = cli("upscale", pair[0], "-o", tmp_path / "o.png", *words.split())
    [line] = errors.splitlines()
    assert status != 0
    assert cause in line
    assert not (tmp_path / "o.png").exists()


def test_eval_gives_rows_and_means_as_strict_json(cli, pair):
    saved(pair[1].with_name("flat.png"), np.full((40, 40, 3), 9, np.uint8))
    status, text, _ = cli("eval", pair[1].parent, "--scale", 2, 2.5, "--method", "itsrn", "--protocol", "rgb", "--json")
    rows = json.loads(text, parse_constant=pytest.fail)
    assert status == 0
    assert [(row["image"], row["scale"]) for row in rows] == [
        *((name, scale) for scale in (2, 2.5) for name in ("a.png", "flat.png")),
        *((None, scale) for scale in (2, 2.5)),
    ]
    assert {(row["method"], row["protocol"], len(row["weights"])) for row in rows} == {("itsrn-best", "rgb", 12)}
    assert rows[0]["gain"] > 1
    assert rows[1]["psnr"] is None
    assert rows[4]["ssim"] == pytest.approx((rows[0]["ssim"] + 1) / 2)


def test_names_stay_text_in_csv(cli, pair):
    small = pair[0].rename(pair[0].with_name('=1+1,"x".png'))
    [row] = csv.DictReader(
        io.StringIO(cli("compare", small, "--reference", pair[1], "--method", "nearest", "--csv")[1])
    )
    assert row["image"] == '\'=1+1,"x".png'
    assert float(row["gain"]) < 0


@pytest.mark.parametrize("name", ["a.jpg", "ax2.png", "a_x2.png", "X2/a.png", "x2/ax2.png", "a_LRBI_x2.png"])
def test_ready_made_inputs_are_found_by_the_usual_names(cli, pair, tmp_path, name):
    saved(tmp_path / "inputs" / name, SMALL)
    saved(tmp_path / "inputs" / "x4" / "ax4.png", SMALL[:22, :30])
    words = ("eval", pair[1].parent, "--lr-dir", tmp_path / "inputs", "--method", "bicubic", "--scale")
    assert "mean" in cli(*words, 2)[1]
    assert "a.png" in cli(*words, 3)[2]


@pytest.mark.parametrize("size", [("height", "width"), (40, 56)])
def test_an_onnx_upscaler_is_a_method(cli, pair, tmp_path, size):
    factors = helper.make_tensor("factors", TensorProto.FLOAT, [4], [1, 1, 2, 2])
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("in", [1, 3, *size]), ("out", None))
    ]
    graph = helper.make_graph([helper.make_node("Resize", ["in", "", "factors"], ["out"])], "blocks", *ends, [factors])
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9),
        model := tmp_path / "blocks.onnx",
    )
    rows = json.loads(
        cli("compare", pair[0], "--reference", pair[1], "--method", model, "--method", "nearest", "--json")[1]
    )
    assert rows[0]["psnr"] == rows[1]["psnr"]
    model.write_text("nonsense")
    assert "not an ONNX upscaler" in cli("compare", pair[0], "--reference", pair[1], "--method", model)[2]


def test_compare_writes_a_figure_with_the_box(cli, pair, tmp_path):
    status, table, _ = cli(
        "compare", pair[0], "--reference", pair[1], "--figure", path := tmp_path / "f.png", "--region", "2,2,30,20"
    )
    assert status == 0
    assert [line.split()[1] for line in table.splitlines()[1:4]] == ["bicubic", "lnfsr", "itsrn-best"]
    assert (read_image(path) == (230, 30, 30)).all(-1).sum() > 1000


def test_train_scenes_and_weights(cli, tmp_path):
    out = tmp_path / "a.safetensors"
    assert "itsrn-paper" in cli("train", "nonsense", "-o", out)[2]
    assert (
        cli("train", "itsrn-fast", "-o", out, "--minutes", 1e-6, "--resume", WEIGHTS / "itsrn-fast.safetensors")[0] == 0
    )
    assert "--force" in cli("train", "itsrn-fast", "-o", out)[2]
    described = json.loads(cli("weights", out, "-o", tmp_path / "compact.safetensors")[1])
    assert described["runs"][-1]["data"][0].startswith("scenes in")
    assert cli("scenes", "-o", tmp_path / "scenes", "--count", 2)[0] == 0
    assert sorted(read_image(path).shape[0] for path in (tmp_path / "scenes").iterdir()) == [128, 128, 1024, 1024]


@pytest.mark.parametrize(
    ("statement", "absent"),
    [
        ("import viewer.cli", {"torch", "numba", "PySide6"}),
        ("import viewer.app, viewer.window.window", {"torch", "numba"}),
        ("import engine.training.loop", {"numba", "platformdirs", "PySide6"}),
        (
            "import engine.evaluation.scoring as s; s.Zoom(__import__('numpy').zeros((1, 1, 3), 'B'), 'bicubic')",
            {"torch", "PySide6"},
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(statement, absent):
    script = f"{statement}; import sys; print(*sys.modules)"
    assert not absent & set(subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split())
