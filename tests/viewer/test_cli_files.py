"""What the commands do with awkward files and folders."""

import pytest
from PIL import Image

from tests.pictures import noise, saved

BICUBIC = ("--method", "bicubic", "--scale", 2)


@pytest.fixture
def folder(tmp_path):
    return saved(tmp_path / "in" / "b.png", noise(40, 30)).parent


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_an_unsupported_image_in_a_folder_is_not_passed_over(cli, folder, tmp_path):
    (folder / "a.jxl").write_bytes(b"\xff\x0a\x38\x06")
    status, table, errors = cli("eval", folder, *BICUBIC)
    assert (status, table) == (1, "")
    assert "a.jxl: JPEG XL" in errors
    assert cli("upscale", folder, "-o", tmp_path / "out", *BICUBIC) == (1, "", errors)
    assert names_in(tmp_path / "out") == ["b.png"]


def test_commands_say_once_that_a_file_has_more_pages(cli, folder, tmp_path):
    page = Image.fromarray(noise(60, 60))
    page.save(path := folder / "a.tif", save_all=True, append_images=[page])
    said = f"crispzoom: {path}: only page 1 of 2 is used\n"
    assert cli("eval", folder, *BICUBIC, 3)[::2] == (0, said)
    assert cli("upscale", path, "-o", tmp_path / "out.png", *BICUBIC) == (0, "", said)
