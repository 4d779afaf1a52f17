import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from engine import CrispZoomError, Zoom
from engine.images import read_image
from engine.models.checkpoint import Checkpoint, Run
from tests.networks import TINY_PAPER, random_network
from tests.pictures import levels_apart

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture
def checkpoint():
    return Checkpoint(random_network(TINY_PAPER), [Run("mine", ["scenes"], "cpu", 0, 5.0)], {"x": torch.ones(2)})


def test_a_checkpoint_comes_back_whole(tmp_path, checkpoint):
    checkpoint.save(path := tmp_path / "a.safetensors")
    loaded = Checkpoint.load(path)
    assert (loaded.network.config, loaded.runs, loaded.digest) == (TINY_PAPER, checkpoint.runs, checkpoint.digest)
    assert list(loaded.optimiser_state) == ["x"]


def test_a_loaded_checkpoint_no_longer_depends_on_its_file(tmp_path, checkpoint):
    checkpoint.save(path := tmp_path / "a.safetensors")
    loaded = Checkpoint.load(path)
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
    assert (loaded.digest, loaded.optimiser_state["x"].tolist()) == (checkpoint.digest, [1, 1])


def test_a_compact_one_is_fp16_without_optimiser_state(tmp_path, checkpoint):
    checkpoint.save(path := tmp_path / "a.safetensors", compact=True)
    assert {tensor.dtype for tensor in safetensors.torch.load_file(path).values()} == {torch.float16}
    assert not Checkpoint.load(path).optimiser_state


@pytest.mark.parametrize("name", ["itsrn", "lnfsr"])
def test_format_1_opens_and_renders_as_it_did_when_released(name):
    loaded = Checkpoint.load(path := DATA / f"format-1-{name}.safetensors")
    assert loaded.runs[0].steps == 3
    assert loaded.optimiser_state
    frame = Zoom(read_image(DATA / "format-1-input.png"), path, "cpu", precise=True).render(0, 0, 2, 64, 48)
    assert levels_apart(frame, read_image(DATA / f"format-1-{name}.png")) <= 1


def rewritten(path, header=None, weights=None):
    with safetensors.safe_open(path, "pt") as file:
        old = json.loads(file.metadata()["crispzoom"])
    tensors = {name: tensor.clone() for name, tensor in safetensors.torch.load_file(path).items()}
    path.write_bytes(safetensors.torch.save(tensors | (weights or {}), {"crispzoom": json.dumps(old | (header or {}))}))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: torch.save({"a": 1}, path), "not a safetensors"),
        (lambda path: safetensors.torch.save_file({"a": torch.ones(1)}, path), "not a checkpoint written by"),
        (lambda path: rewritten(path, {"format": 2}), "newer CrispZoom"),
        (lambda path: rewritten(path, {"config": {"stages": []}}), "damaged"),
        (lambda path: rewritten(path, {"config": asdict(TINY_PAPER) | {"heads": 3}}), "do not fit"),
        (lambda path: rewritten(path, {"config": asdict(TINY_PAPER) | {"branches": "attn"}}), "branches must be"),
        (lambda path: rewritten(path, {"config": asdict(TINY_PAPER) | {"window": 10**9}}), "impossibly large"),
        (lambda path: rewritten(path, weights={"model.encoder.shallow.bias": torch.ones(1)}), "do not fit"),
        (lambda path: rewritten(path, weights={"model.encoder.shallow.bias": torch.full((8,), np.nan)}), "not finite"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, checkpoint, damage, cause):
    checkpoint.save(path := tmp_path / "bad.safetensors")
    damage(path)
    with pytest.raises(CrispZoomError, match=f"bad.safetensors: .*{cause}"):
        Checkpoint.load(path)
