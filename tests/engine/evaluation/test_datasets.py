"""Whole test sets through the commands."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from PIL import Image

from tests import pictures
from tests.pictures import saved

FILTERS = {"lanczos": Image.Resampling.LANCZOS, "cubic": Image.Resampling.BICUBIC, "linear": Image.Resampling.BILINEAR}
IMAGES = ("Pages", "a"), ("Pages", "a_2"), ("Slides", "a")


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Two data sets at x2 and x4, with three methods' results, each laid out as another program does it."""
    monkeypatch.chdir(tmp_path)
    layouts = {
        "lanczos": "lanczos/visualization/{dataset}/{name}_mine_x{scale}.png",
        "cubic": "cubic/{dataset}/X{scale}/{name}.png",
        "linear": "linear_x{scale}/{dataset}/{name}x{scale}.png",
    }
    for seed, (dataset, name) in enumerate(IMAGES):
        truth = Image.open(saved(tmp_path / dataset / "HR" / f"{name}.png", pictures.page(96, 64, seed)))
        for scale in (2, 4):
            small = truth.resize((96 // scale, 64 // scale), Image.Resampling.BICUBIC)
            saved(tmp_path / "LR" / dataset / f"{name}x{scale}.png", np.asarray(small))
            for method, layout in layouts.items():
                path = tmp_path / layout.format(dataset=dataset, name=name, scale=scale)
                saved(path, np.asarray(small.resize(truth.size, FILTERS[method])))
    return ["--method", "Ours=lanczos", "--method", "cubic", "--method", "Linear_1 & 50%=linear_x{scale}"]


@pytest.mark.parametrize("inputs", [[], ["--lr-dir", "LR/Pages", "--lr-dir", "LR/Slides"], ["--lr-dir", "LR"]])
def test_folders_of_results_are_scored_by_data_set_and_scale(cli, study, inputs):
    status, text, errors = cli("eval", "Pages/HR", "Talks=Slides/HR", "--scale", 2, 4, *study, *inputs, "--json")
    assert (status, errors) == (0, "")
    means = [row for row in json.loads(text) if row["image"] is None]
    assert [(row["dataset"], row["scale"], row["method"]) for row in means] == [
        (dataset, scale, method)
        for dataset in ("Pages", "Talks")
        for scale in (2, 4)
        for method in ("Ours", "cubic", "Linear_1 & 50%")
    ]
    for ours, cubic, linear in zip(means[::3], means[1::3], means[2::3], strict=True):
        assert cubic["gain"] == pytest.approx(0, abs=0.002)
        assert ours["gain"] > 0.01 > -0.01 > linear["gain"]


def test_every_missing_and_ambiguous_file_is_named_before_any_is_scored(cli, study, tmp_path):
    (tmp_path / "cubic/Pages/X2/a_2.png").unlink()
    (tmp_path / "linear_x2/Pages/a_old.png").touch()
    status, table, errors = cli("eval", "Pages/HR", "--scale", 2, *study)
    [line] = errors.splitlines()
    assert (status, table) == (1, "")
    assert "a_2.png: no x2 result for it in cubic" in line
    assert "a_old.png and" in line


def test_a_result_of_another_size_is_refused(cli, study, tmp_path):
    saved(tmp_path / "cubic/Slides/X4/a.png", pictures.page(90, 60))
    assert "a.png: it is 90x60, but a x4 result is 96x64" in cli("eval", "Slides/HR", "--scale", 4, *study)[2]


def test_compare_takes_folders_and_gives_evals_numbers(cli, study):
    one = json.loads(cli("compare", "LR/Pages/a_2x4.png", "--reference", "Pages/HR", *study, "--json")[1])
    every = json.loads(cli("eval", "Pages/HR", "--scale", 4, *study, "--json")[1])
    assert one == [row | {"image": "a_2x4.png", "dataset": None} for row in every if row["image"] == "a_2.png"]


def test_labels_stay_text(cli, study):
    words = "eval", "Slides/HR", "--scale", 2, "--method", "=1+1\n=nearest"
    assert {row["method"] for row in csv.DictReader(io.StringIO(cli(*words, "--csv")[1]))} == {"'=1+1\n"}
    assert r"=1+1\n" in cli(*words)[1].splitlines()[1]


def test_three_result_folders_become_a_latex_table_and_a_pdf_figure(cli, study, tmp_path):
    words = "eval", "Pages/HR", "Slides/HR", "--scale", 2, 4, *study
    means = [row for row in json.loads(cli(*words, "--json")[1]) if row["image"] is None]
    latex = cli(*words, "--latex")[1].splitlines()
    assert r"\begin{tabular}{lcccc}" in latex
    groups, scales, *body = (line.removesuffix(r" \\").split(" & ") for line in latex if line.endswith(r"\\"))
    assert groups == ["", r"\multicolumn{2}{c}{Pages}", r"\multicolumn{2}{c}{Slides}"]
    assert scales == ["Method", *[r"$\times$2", r"$\times$4"] * 2]
    assert [line[0] for line in body] == ["Ours", "cubic", r"Linear\_1 \& 50\%"]
    assert body[0][1:] == [rf"\textbf{{{row['psnr']:.2f}}} / \textbf{{{row['ssim']:.4f}}}" for row in means[::3]]
    assert body[2][1:] == [f"{row['psnr']:.2f} / {row['ssim']:.4f}" for row in means[2::3]]

    words = "compare", "LR/Pages/ax4.png", "--reference", "Pages/HR", *study, "--method", "Наш=nearest"
    assert cli(*words, "--figure", "figure.pdf")[::2] == (0, "")
    assert b"DCTDecode" not in (tmp_path / "figure.pdf").read_bytes()  # No crop has become a JPEG.
    [page] = pypdf.PdfReader(tmp_path / "figure.pdf").pages
    text = " ".join(page.extract_text().split())
    assert len(page.images) == 6
    assert all(label in text for label in ("Reference", "Ours", "cubic", "Linear_1 & 50%", "Наш"))
    assert len(re.findall(r"\d+\.\d\d dB", text)) == 4


def test_an_svg_figure_holds_its_labels_as_text(cli, study, tmp_path):
    words = "compare", "LR/Pages/ax2.png", "--reference", "Pages/HR", "--method", "<b>&Ωμέγα=lanczos", "--figure"
    assert cli(*words, "figure.svg")[0] == 0
    root = ElementTree.parse(tmp_path / "figure.svg").getroot()
    assert "<b>&Ωμέγα" in "".join(element.text for element in root.iterfind(".//{*}text"))
    assert len(root.findall(".//{*}image")) == 3
    assert ".pdf, .svg, .png" in cli(*words, "figure.eps")[2]
