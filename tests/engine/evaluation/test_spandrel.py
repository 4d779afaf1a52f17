"""Other people's weights, with spandrel's own architectures."""

import importlib.util
import json
import sys
import warnings

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio

import engine
from engine.evaluation.attribution import attribute
from engine.geometry import Rect
from engine.methods import load_method
from engine.methods.spandrel_model import import_spandrel
from engine.steps import finish
from tests import pictures


@pytest.fixture(scope="module")
def spandrel():
    with warnings.catch_warnings(action="ignore"):
        return import_spandrel()


def compact(spandrel, **options):
    torch.manual_seed(0)
    return spandrel.architectures.Compact.Compact(**{"num_feat": 8, "num_conv": 2, "upscale": 2} | options)


def swinir(spandrel):
    """Its windows do not divide the test's image, and its attention would show any tiling or added border."""
    torch.manual_seed(0)
    options = {"embed_dim": 12, "depths": [2], "num_heads": [2], "window_size": 8, "mlp_ratio": 2}
    with warnings.catch_warnings(action="ignore"):
        return spandrel.architectures.SwinIR.SwinIR(**options, upscale=2, upsampler="pixelshuffledirect")


@pytest.mark.parametrize(("build", "name"), [(compact, "a.pth"), (compact, "a.safetensors"), (swinir, "a.pth")])
def test_a_file_of_weights_scores_as_running_the_model_directly(cli, spandrel, tmp_path, build, name):
    network, path, truth = build(spandrel).eval(), tmp_path / name, pictures.page(150, 86)
    if path.suffix == ".pth":
        torch.save({"params_ema": network.state_dict()}, path)
    else:
        safetensors.torch.save_file(network.state_dict(), path)
    pictures.saved(tmp_path / "hr" / "page.png", truth)
    small = np.array(Image.fromarray(truth).resize((75, 43), Image.Resampling.BICUBIC))
    with torch.no_grad():
        result = network(torch.tensor(small).permute(2, 0, 1)[None] / 255)[0].permute(1, 2, 0)
    lumas = [rgb2ycbcr(each)[1:-1, 1:-1, 0] for each in (truth, (result.clamp(0, 1) * 255).round().byte().numpy())]

    status, text, errors = cli("eval", tmp_path / "hr", "--scale", 2, "--method", f"Theirs={path}", "--json")
    row = json.loads(text)[0]
    assert (status, row["method"], row["resampled"]) == (0, "Theirs", None)
    assert row["psnr"] == pytest.approx(peak_signal_noise_ratio(*lumas, data_range=255), abs=0.001)
    assert row["gain"] < 0
    assert "Theirs scores" in errors
    assert "value range" in errors
    assert "torchvision" in sys.modules or "torchvision.transforms.functional" not in sys.modules


def test_a_file_of_weights_has_an_attribution_map(spandrel, tmp_path):
    torch.save(compact(spandrel).state_dict(), path := tmp_path / "a.pth")
    found = finish(attribute(pixels := pictures.noise(20, 20), Rect(8, 8, 12, 12), 2, load_method(path)))
    assert np.count_nonzero(found.contributions) == 12 * 12  # Four 3x3 layers reach four pixels each way.
    assert pictures.levels_apart(found.result, engine.upscale(pixels, 2, path)[16:24, 16:24]) <= 1


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_any_other_file_gets_a_line_that_says_what_to_do(cli, spandrel, tmp_path, monkeypatch):
    image = pictures.saved(tmp_path / "a.png", pictures.noise(8, 8))

    def message(path):
        status, _, errors = cli("upscale", image, "-o", tmp_path / "b.png", "--scale", 2, "--method", path)
        [line] = errors.splitlines()
        assert status == 1
        assert str(path) in line
        return line

    cases = [
        ({"params": Touch(tmp_path / "ran")}, "was not run"),
        (compact(spandrel), "state_dict()"),
        (torch.zeros(3), "no named weights"),
        (torch.nn.Conv2d(3, 3, 1).state_dict(), "export it to ONNX"),
        (compact(spandrel, upscale=1).state_dict(), "does not enlarge"),
        (compact(spandrel, num_in_ch=1, num_out_ch=1).state_dict(), "not RGB"),
    ]
    for number, (contents, words) in enumerate(cases):
        torch.save(contents, path := tmp_path / f"{number}.pth")
        assert words in message(path)
    assert not (tmp_path / "ran").exists()
    path.write_bytes(path.read_bytes()[:300])
    assert "damaged" in message(path)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert 'pip install ".[spandrel]"' in message(path)
