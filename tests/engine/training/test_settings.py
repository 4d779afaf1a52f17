"""`train --set` and `--steps`, and the `ablate` command that is built on them."""

import signal
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from PIL import Image, JpegImagePlugin

from engine import CrispZoomError
from engine.models.checkpoint import Checkpoint, Run, build_network
from engine.models.itsrn import FAST, Stage
from engine.training.ablations import ABLATIONS
from engine.training.data import TrainingData
from engine.training.losses import absolute_error
from engine.training.optimiser import Optimiser
from engine.training.pairs import Pair
from engine.training.recipes import RECIPES
from engine.training.samples import Sample
from engine.training.settings import recipe_for, with_settings
from tests import pictures

SMALL = [f"--set={each}" for each in ("stages=8:0:1", "batch=2", "patch=16", "points=64", "half_precision=false")]


@pytest.fixture(autouse=True)
def _quick_validation(monkeypatch):
    validation = TrainingData.validation
    monkeypatch.setattr(TrainingData, "validation", lambda data, size, window: validation(data, 1, window))


@pytest.fixture
def steps_taken(monkeypatch):
    """Lists each step's factor of the learning rate, and presses Ctrl+C during the third."""
    step, factors = Optimiser.step, []

    def counted(optimiser, factor):
        factors.append(factor)
        if len(factors) == 3:
            signal.raise_signal(signal.SIGINT)
        step(optimiser, factor)

    monkeypatch.setattr(Optimiser, "step", counted)
    return factors


def test_every_kind_of_field_is_read_from_text():
    settings = {
        "stages": "48:2:1,96:0:2",
        "heads": "3",
        "network.pool-radius": "none",
        "mlp_channels": "[16, 8]",
        "gated": "False",
        "reweighting": "tanh",
        "window": "4",
        "reduced_damage.jpeg_qualities": "75,85",
        "adam_rate": "1e-4",
        "loss": "absolute_error",
    }
    recipe = recipe_for("itsrn-fast", settings)
    changes = {"heads": 3, "pool_radius": None, "mlp_channels": (16, 8), "gated": False, "reweighting": "tanh"}
    assert recipe.network == replace(FAST, stages=(Stage(48, 2, 1), Stage(96, 0, 2)), **changes)
    assert (recipe.mixture.reduced_damage.jpeg_qualities, recipe.adam_rate) == ((75, 85), 1e-4)
    assert recipe.loss is absolute_error
    assert recipe_for("itsrn-fast", dict(recipe.settings)) == recipe
    assert "window" not in dict(recipe.settings)


@pytest.mark.parametrize(
    ("name", "setting", "words"),
    [
        ("itsrn-fast", "reweigting=tanh", "did you mean reweighting"),
        ("itsrn-fast", "qqq=1", "choose from stages, heads"),
        ("itsrn-fast", "reweighting=cos", "one of sin, tanh"),
        ("itsrn-fast", "heads=two", "heads must be a whole number, not 'two'"),
        ("itsrn-fast", "stages=32", "CHANNELS:SINGLE_BLOCKS:DUAL_BLOCKS"),
        ("itsrn-fast", "window=16", "patch must be a multiple of window"),
        ("itsrn-fast", "points=none", "one scale"),
        ("itsrn-fast", "scene_share=nan", "scene_share must be a number from 0 to 1"),
        ("itsrn-fast", "steps=0", "steps must be a whole number from 1"),
        ("lnfsr-x2", "stages=3", "the recipe of the scale"),
    ],
)
def test_a_wrong_setting_is_explained(name, setting, words):
    with pytest.raises(CrispZoomError, match=words):
        recipe_for(name, dict([setting.split("=")]))


def test_a_field_that_is_set_back_to_the_recipes_value_is_no_setting():
    changed = recipe_for("itsrn-fast", {"batch": "2"})
    assert with_settings(changed, {"batch": str(RECIPES["itsrn-fast"].mixture.batch)}) == RECIPES["itsrn-fast"]


def test_a_run_with_settings_resumes_as_itself(cli, tmp_path, steps_taken):
    words = "train", "itsrn-fast", "-o", (path := tmp_path / "a.safetensors")
    assert "go on with --resume" in cli(*words, *SMALL, "--set", "upsampler=liif", "--steps", 5)[1]
    assert "has had 3 steps" in cli(*words, "--resume", path, "--steps", 2)[2]
    assert cli(*words, "--resume", path)[0] == 0
    [run] = (checkpoint := Checkpoint.load(path)).runs
    assert (run.steps, run.progress, run.settings["batch"], checkpoint.network.config.upsampler) == (5, 1, "2", "liif")
    assert steps_taken == pytest.approx([1, 0.8, 0.6, 0.4, 0.2])

    assert "its upsampler is liif" in cli(*words, "--resume", path, "--set", "upsampler=bilinear")[2]
    assert cli(*words, "--resume", path, "--minutes", 1e-6)[0] == 0
    assert Checkpoint.load(path).runs[1].settings.keys() == run.settings.keys() - {"steps"}


@pytest.mark.parametrize(
    ("name", "change"), [("itsrn-paper", {"scale_token": "inverse"}), ("lnfsr-light-x4", {"back_projection": "stage"})]
)
@pytest.mark.parametrize("progress", [0.5, 1])
def test_a_checkpoint_keeps_its_network_when_its_recipe_has_changed(name, change, progress):
    with torch.device("meta"):
        network = build_network(replace(RECIPES[name].network, **change))
    checkpoint = Checkpoint(network, [Run(name, [], "cpu", 0, None, progress=progress)])
    assert recipe_for(name, {}, checkpoint).network == network.config


def test_an_lnfsr_of_one_iteration_trains(cli, tmp_path):
    assert cli("train", "lnfsr-x2", "-o", tmp_path / "a", *SMALL[1:], "--set", "iterations=1", "--steps", 1)[0] == 0


def test_ablate_trains_each_variant_once_and_goes_on_after_an_interruption(cli, tmp_path, steps_taken):
    pictures.saved(tmp_path / "Pages" / "a.png", pictures.page(64, 48))
    words = "ablate", "itsrn-1", "itsrn-2", "-o", tmp_path / "runs", *SMALL, "--steps"
    assert cli(*words, 2)[:2] == (130, "")
    status, text, _ = cli(*words, 2, "--test", tmp_path / "Pages", "--markdown")
    assert (status, len(steps_taken), len(list((tmp_path / "runs").iterdir()))) == (0, 12, 6)
    lines = {line.split(" | ")[0][2:]: line.replace("*", "").split(" | ")[1:] for line in text.splitlines()}
    assert lines["Variant"][:3] == ["Weights", "Pages ×4", "Paper SCI2K ×4"]
    assert "with itsrn-fast batch=2 half" in text
    assert lines["Modulation"] == lines["sin"]
    assert lines["tanh"][2] == "31.42 / 0.9587"
    assert "scenes x4" in cli(*words, 2)[1]
    assert len(steps_taken) == 12
    assert "other steps" in cli(*words, 3)[2]


@pytest.mark.parametrize("name", ABLATIONS)
def test_a_tables_variants_differ_only_in_their_networks(name):
    recipes = ABLATIONS[name].recipes(f"{name[:5]}-paper" + "-x2" * name.startswith("lnfsr"), {"steps": "7"})
    assert len({recipe.network for recipe in recipes}) == len(recipes)
    assert len({(recipe.mixture, recipe.schedule, recipe.adam_rate) for recipe in recipes}) == 1


@pytest.mark.parametrize(("name", "count"), [("lnfsr-paper-x2", 96**2), ("itsrn-paper", 48**2)])
def test_the_papers_losses_see_no_pixel_twice(name, count):
    mixture, pair = RECIPES[name].mixture, Pair(Image.new("RGB", (48, 48)), Image.new("RGB", (96, 96)))
    pixels = Sample.of(pair, mixture.points, mixture.seek_detail, np.random.default_rng(0)).pixels
    assert len(pixels) == len(np.unique(pixels, axis=0)) == count


def test_table_6_compresses_every_input_as_eval_does(monkeypatch):
    opened, open_image, rng = [], Image.open, Random(0)
    monkeypatch.setattr(Image, "open", lambda file: opened.append(open_image(file)) or opened[-1])
    for _ in range(20):
        RECIPES["itsrn-paper-jpeg"].mixture.reduced_damage(Pair(*[Image.new("RGB", (16, 16))] * 2), rng)
    assert [JpegImagePlugin.get_sampling(image) for image in opened] == [2] * 20
    assert {image.quantization[0][0] for image in opened} == {8, 5, 2}  # The first divisor at 75, 85 and 95.
