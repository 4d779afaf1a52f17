"""What the commands do with awkward files and folders."""

import pytest
from PIL import Image

from engine import Zoom, png_stream
from engine.images import decode_file
from tests.pictures import noise, saved

BICUBIC = ("--method", "bicubic", "--scale", 2)


@pytest.fixture
def folder(tmp_path):
    return saved(tmp_path / "in" / "b.png", noise(40, 30)).parent


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_an_unsupported_image_in_a_folder_is_not_passed_over(cli, folder, tmp_path):
    (folder / "b.jxl").write_bytes(b"\xff\x0a\x38\x06")
    status, table, errors = cli("eval", folder, *BICUBIC)
    assert (status, table) == (1, "")
    assert "b.jxl: JPEG XL" in errors
    assert cli("upscale", folder, "-o", tmp_path / "out", *BICUBIC) == (1, "", errors)
    assert names_in(tmp_path / "out") == ["b.png"]


def test_commands_say_once_that_a_file_has_more_pages(cli, folder, tmp_path):
    page = Image.fromarray(noise(60, 60))
    page.save(path := folder / "a.tif", save_all=True, append_images=[page])
    said = f"crispzoom: {path}: only page 1 of 2 is used\n"
    assert cli("eval", folder, *BICUBIC, 3)[::2] == (0, said)
    assert cli("upscale", path, "-o", tmp_path / "out.png", *BICUBIC) == (0, "", said)


def test_the_resolution_scales_with_the_result(cli, tmp_path):
    Image.fromarray(noise(40, 30)).save(path := tmp_path / "a.png", dpi=(144, 144))
    assert cli("upscale", path, "-o", tmp_path / "out.png", *BICUBIC)[0] == 0
    assert decode_file(tmp_path / "out.png").dpi == pytest.approx((288, 288), abs=0.05)


@pytest.mark.parametrize(
    ("owner", "step", "error"),
    [
        (Zoom, "sharing", MemoryError()),
        (Zoom, "sharing", RuntimeError("DefaultCPUAllocator: can't allocate memory")),
        (png_stream, "_compressed", MemoryError()),
    ],
)
def test_a_file_too_large_for_memory_is_named_and_the_rest_are_done(cli, folder, monkeypatch, owner, step, error):
    saved(folder / "a.png", noise(100, 100))
    real = getattr(owner, step)

    def short_of_memory(image, *arguments, **options):
        if len(arguments[0] if step == "_compressed" else image) >= 100:
            raise error
        return real(image, *arguments, **options)

    monkeypatch.setattr(owner, step, short_of_memory)
    status, _, errors = cli("upscale", folder, "-o", folder / "out", *BICUBIC)
    assert (status, names_in(folder / "out")) == (1, ["b.png"])
    assert "a.png: not enough memory" in errors


def test_upscale_expands_a_pattern_that_the_shell_left(cli, tmp_path):
    for name in ("a.png", "b.png", "._a.png", "c.bmp"):
        saved(tmp_path / "shots [1]" / name, noise(4, 4))
    assert cli("upscale", tmp_path / "shots [1]" / "*.png", "-o", tmp_path / "out", *BICUBIC) == (0, "", "")
    assert names_in(tmp_path / "out") == ["a.png", "b.png"]
    assert "*.gif: no file matches" in cli("upscale", tmp_path / "*.gif", "-o", tmp_path / "out", *BICUBIC)[2]
