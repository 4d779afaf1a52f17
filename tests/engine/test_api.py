"""`engine.upscale`, `engine.evaluate`, and Python callables as methods."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn
from torch.nn import functional as F

import engine
from engine import CrispZoomError, Zoom
from tests import pictures
from tests.pictures import levels_apart

PAGE = pictures.page(61, 44)


def blocks(image):
    return F.interpolate(image, scale_factor=2)


def test_upscale_takes_every_form_of_an_image(tmp_path):
    path, expected = pictures.saved(tmp_path / "a.png", PAGE), PAGE.repeat(2, 0).repeat(2, 1)
    for image in (path, str(path), Image.fromarray(PAGE), PAGE, PAGE / 255, PAGE.astype(np.uint16) * 257):
        assert np.array_equal(engine.upscale(image, 2, method="nearest"), expected)
    for grey in (
        PAGE[..., 0],
        Image.fromarray(PAGE[..., 0]).convert("P"),
        Image.fromarray(PAGE[..., 0]).convert("CMYK"),
    ):
        assert np.array_equal(engine.upscale(grey, 2, "nearest")[..., 1], expected[..., 0])
    assert engine.upscale(pictures.noise(10, 8, channels=4), 2.5, "bicubic").shape == (20, 25, 4)


def test_a_pil_image_is_turned_upright_as_its_file_is(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(PAGE).save(path := tmp_path / "a.jpg", exif=exif)
    with Image.open(path) as image:
        assert np.array_equal(engine.upscale(image, 2, "nearest"), engine.upscale(path, 2, "nearest"))


@pytest.mark.parametrize(
    ("image", "method", "words"),
    [
        (PAGE * 1.0, "nearest", r"must lie in \[0, 1\]"),
        (PAGE.transpose(2, 0, 1), "nearest", "height x width"),
        (PAGE, 4, "a method must be"),
        (PAGE, ".", "a folder of results"),
        (PAGE, lambda image: image, "not RGB a whole number of times larger"),
        (PAGE, lambda image: [blocks(image)], "returned a list"),
        (PAGE, lambda image: blocks(image) * torch.nan, "not numbers"),
        (PAGE, lambda image: F.pixel_shuffle(F.pixel_unshuffle(blocks(image), 4), 4), "failed on a 61x44 image"),
    ],
)
def test_what_cannot_work_is_explained(image, method, words):
    with pytest.raises(CrispZoomError, match=words):
        engine.upscale(image, 2, method)


def test_a_module_runs_as_in_evaluation_and_is_left_as_it_was():
    torch.manual_seed(0)
    module = nn.Sequential(
        nn.Conv2d(3, 27, 3, padding=1), nn.BatchNorm2d(27), nn.Dropout(), nn.PixelShuffle(3)
    ).double()
    module[1].eval()
    for _ in range(2):  # The second time, it has been trained further.
        frame = Zoom(PAGE, module).render(0, 0, 3, 183, 132)
        assert [layer.training for layer in module] == [True, False, True, True]
        with torch.no_grad():
            direct = module[3](module[:2](torch.tensor(PAGE / 255).permute(2, 0, 1)[None]))[0].permute(1, 2, 0)
            module[0].bias += 0.2
        assert levels_apart(frame, (direct.clamp(0, 1) * 255).round().numpy()) <= 1


def test_evaluate_gives_the_commands_rows(cli, tmp_path):
    pictures.saved(tmp_path / "a.png", PAGE)
    pictures.saved(tmp_path / "flat.png", np.zeros_like(PAGE))
    printed = cli("eval", tmp_path, "--scale", 2, 2.5, "--method", "N=nearest", "--protocol", "rgb", "--json")[1]
    assert engine.evaluate(tmp_path, scales=[2, 2.5], methods=["N=nearest"], protocol="rgb") == json.loads(printed)


def test_evaluate_takes_loose_images_and_callables(tmp_path, caplog):
    images = [pictures.saved(tmp_path / "a.png", PAGE), Image.fromarray(PAGE), PAGE]
    rows = engine.evaluate(images, 2, ["nearest", lambda image: blocks(image), lambda image: 255 * blocks(image)])
    assert [row["image"] for row in rows[::3]] == ["a.png", "image 2", "image 3", None]
    assert [row["method"] for row in rows[:3]] == ["nearest", "<lambda>", "<lambda> (2)"]
    assert len({row["psnr"] for row in rows[:9] if row["method"] != "<lambda> (2)"}) == 1
    assert "<lambda> (2) scores" in caplog.text
    assert "nearest scores" not in caplog.text
    [row, _] = engine.evaluate({"Pages": PAGE}, [4], {"Blocks": blocks})
    assert (row["dataset"], row["method"], row["resampled"]) == ("Pages", "Blocks", "x2, resampled to x4")
