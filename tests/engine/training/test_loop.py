import itertools
import math
import signal
from dataclasses import replace

import pytest
import torch

from engine import CrispZoomError
from engine.bundled import WEIGHTS
from engine.models.checkpoint import Checkpoint, build_network
from engine.models.devices import CPU
from engine.models.itsrn import FAST, Stage
from engine.training.data import TrainingData
from engine.training.loop import Trainer, TrainingOptions
from engine.training.optimiser import Optimiser
from engine.training.recipes import RECIPES, HalvingSchedule, LinearSchedule
from tests import pictures

SMALL = replace(
    RECIPES["itsrn-fast"],
    network=replace(FAST, stages=(Stage(32, 1, 0),)),
    mixture=replace(RECIPES["itsrn-fast"].mixture, batch=4, patch=16, points=256),
)


def train(recipe, output, folders=(), **options):
    options = TrainingOptions(output, CPU, **{"validation_size": 2} | options)
    return Trainer(recipe, TrainingData(recipe.mixture, folders), options).train()


def test_a_short_run_beats_bicubic(tmp_path):
    recipe = replace(SMALL, schedule=HalvingSchedule(200, (0.6, 0.8, 0.9)))
    [run] = train(recipe, tmp_path / "out", validation_size=12).runs
    assert (run.steps, run.progress) == (200, 1)
    assert run.validation["scenes x4"] > 0.5


def test_ctrl_c_saves_and_resuming_finishes_the_same_run(tmp_path, monkeypatch):
    recipe, output, step, calls = (
        replace(SMALL, schedule=HalvingSchedule(8, ())),
        tmp_path / "out",
        Optimiser.step,
        iter(range(99)),
    )

    def interrupted_step(*arguments):
        if next(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        step(*arguments)

    monkeypatch.setattr(Optimiser, "step", interrupted_step)
    digest = train(recipe, output).digest
    saved = Checkpoint.load(output)
    assert (saved.digest, saved.runs[0].steps) == (digest, 3)
    [run] = (resumed := train(recipe, output, resume=output)).runs
    assert (run.steps, run.progress) == (8, 1)
    assert resumed.optimiser_state["adam.encoder.shallow.bias.step"] == 8


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("steps", [2, 1000])
def test_a_run_that_diverges_stops_soon_and_leaves_its_file_intact(tmp_path, steps):
    calls = itertools.count()
    recipe = replace(
        SMALL,
        schedule=HalvingSchedule(steps, ()),
        loss=lambda errors: errors.mean() * (math.nan if next(calls) == 1 else 1),
    )
    with pytest.raises(CrispZoomError, match="diverged"):
        train(recipe, tmp_path / "out")
    assert next(calls) < 30
    assert Checkpoint.load(tmp_path / "out").runs[0].steps == 0


def test_a_compiled_step_is_one_graph_and_learns_as_the_plain_one_does(tmp_path, monkeypatch):
    """Tracing is ours to get right. Making machine code of the graph is torch's job, and takes minutes."""
    recipe = replace(SMALL, schedule=HalvingSchedule(3, ()), half_precision=False)
    plain = train(recipe, tmp_path / "plain")
    compile_, graphs = torch.compile, []

    def backend(graph, _inputs, **_options):
        graphs.append(graph)
        return graph.forward

    monkeypatch.setattr(torch, "compile", lambda step, **options: compile_(step, backend=backend, **options))
    compiled = train(recipe, tmp_path / "compiled", compiled=True)
    assert len(graphs) == 1
    assert compiled.runs[0].validation == pytest.approx(plain.runs[0].validation, abs=0.01)


def test_a_time_budget_ends_the_schedule(tmp_path):
    [run] = train(replace(SMALL, schedule=LinearSchedule(600)), tmp_path / "out", minutes=0.005).runs
    assert (run.progress, run.budget_minutes) == (1, 0.005)


@pytest.mark.parametrize("name", ["itsrn-fast", "itsrn-best", "lnfsr-x2", "lnfsr-x3", "lnfsr-x4"])
def test_the_shipped_weights_resume_under_their_recipes(tmp_path, name):
    shipped = Checkpoint.load(path := WEIGHTS / f"{name}.safetensors")
    resumed = train(RECIPES[name], tmp_path / "out", resume=path, minutes=1e-6, validation_size=1)
    assert sum(run.steps for run in resumed.runs) == sum(run.steps for run in shipped.runs) + 1
    for before, after in zip(shipped.network.parameters(), resumed.network.parameters(), strict=True):
        assert torch.allclose(before, after, atol=1e-3)


def test_the_best_recipe_grows_from_the_fast_weights(tmp_path):
    fast = Checkpoint.load(path := WEIGHTS / "itsrn-fast.safetensors")
    best = train(RECIPES["itsrn-best"], tmp_path / "out", resume=path, minutes=1e-6, validation_size=4)
    assert (best.network.config, best.runs[:-1]) == (RECIPES["itsrn-best"].network, fast.runs)
    assert best.runs[-1].validation["scenes x4"] > 2


def test_a_teacher_pulls_the_network_towards_itself_and_is_recorded(tmp_path):
    teacher = build_network(replace(SMALL.network, gated=False))
    torch.nn.init.constant_(teacher.upsampler.mlp[-1].bias, 9)  # Everything is white.
    Checkpoint(teacher).save(path := tmp_path / "teacher")
    taught = train(replace(SMALL, schedule=HalvingSchedule(40, ())), tmp_path / "out", teacher=path)
    inputs = torch.rand(1, 16, 16, 3), torch.rand(1, 500, 2) * 16, torch.full((1, 2), 2.0)
    assert (taught.network(*inputs) - build_network(SMALL.network)(*inputs)).mean() > 0.02
    assert taught.runs[0].data[-1] == f"teacher {Checkpoint(teacher).digest}"
    with pytest.raises(CrispZoomError, match="must be an ITSRN"):
        train(SMALL, tmp_path / "out", teacher=WEIGHTS / "lnfsr-x2.safetensors")


def test_another_shape_is_refused(tmp_path):
    with pytest.raises(CrispZoomError, match="another shape"):
        train(SMALL, tmp_path / "out", resume=WEIGHTS / "itsrn-fast.safetensors")
    Checkpoint(build_network(replace(SMALL.network, reweighting="tanh"))).save(path := tmp_path / "tanh")
    with pytest.raises(CrispZoomError, match="its reweighting is tanh, not sin"):
        train(SMALL, tmp_path / "out", resume=path)


@pytest.mark.parametrize("name", ["itsrn-paper", "lnfsr-light-x4"])
def test_a_papers_recipe_trains_and_loads(tmp_path, name):
    pictures.saved(tmp_path / "data" / "only.png", pictures.page(80, 80))
    recipe = replace(RECIPES[name], mixture=replace(RECIPES[name].mixture, batch=1, patch=16, points=64))
    digest = train(recipe, tmp_path / "out", [tmp_path / "data"], minutes=1e-6).digest
    torch.manual_seed(0)
    assert Checkpoint.load(tmp_path / "out").digest == digest != Checkpoint(build_network(recipe.network)).digest


def test_the_papers_schedule():
    recipe = RECIPES["itsrn-paper"]
    rates = [recipe.adam_rate * recipe.schedule.rate_factor(epoch / 1000, 0) for epoch in (0, 399, 400, 800, 900, 950)]
    assert rates == [2e-4, 2e-4, 1e-4, 5e-5, 2.5e-5, 1.25e-5]
