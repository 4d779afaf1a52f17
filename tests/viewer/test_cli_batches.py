"""`crispzoom upscale` on whole trees of files."""

import sys

import pytest
from PIL import Image

from engine.images import read_image
from tests.pictures import noise, saved

BICUBIC = ("--method", "bicubic", "--scale", 2)


@pytest.fixture
def shots(tmp_path):
    for name in ("a.png", "de/a.png", "de/old/b.bmp", "fr/deep/c.png", ".git/d.png"):
        saved(tmp_path / "shots" / name, noise(40, 30))
    (tmp_path / "shots" / "notes").mkdir()
    return tmp_path / "shots"


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_recursive_keeps_the_tree_and_never_takes_its_own_results(cli, shots):
    words = ("upscale", shots, "-o", shots / "de" / "out", "--recursive", "--suffix", "@2x", "--format", "webp")
    for _ in range(2):
        assert cli(*words, *BICUBIC, "--force") == (0, "", "")
        assert tree(shots / "de" / "out") == ["a@2x.webp", "de/a@2x.webp", "de/old/b@2x.webp", "fr/deep/c@2x.webp"]
    with Image.open(shots / "de" / "out" / "a@2x.webp") as result:
        assert (result.format, result.size) == ("WEBP", (80, 60))


def test_several_trees_keep_their_names(cli, shots, tmp_path):
    assert cli("upscale", shots / "de", shots / "fr", shots / "a.png", "-o", tmp_path / "out", "-r", *BICUBIC)[0] == 0
    assert tree(tmp_path / "out") == ["a.png", "de/a.png", "de/old/b.png", "fr/deep/c.png"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_link_back_up_the_tree_is_not_followed(cli, shots, tmp_path):
    (shots / "de" / "up").symlink_to(shots)
    assert cli("upscale", shots, "-o", tmp_path / "out", "--recursive", *BICUBIC)[0] == 0
    assert len(tree(tmp_path / "out")) == 4


def test_subfolders_that_were_left_out_are_named(cli, shots):
    said = f"crispzoom: subfolders left out: {shots / 'de'}, {shots / 'fr'}; give --recursive to take them\n"
    for _ in range(2):
        assert cli("upscale", shots, "-o", shots / "out", *BICUBIC, "--force") == (0, "", said)
    status, _, errors = cli("upscale", shots / "fr", "-o", shots / "out", *BICUBIC)
    assert status == 1
    assert "deep; give --recursive" in errors


def test_a_second_run_in_place_does_only_the_new_files(cli, shots):
    folder = shots / "fr" / "deep"
    drawn = saved(folder / "c@2x.png", noise(7, 7)).read_bytes()
    saved(folder / "new.png", noise(4, 4))
    status, _, errors = cli("upscale", folder, "-o", folder, "--suffix", "@2x", *BICUBIC, "--force")
    assert (status, tree(folder)) == (1, ["c.png", "c@2x.png", "new.png", "new@2x.png"])
    assert "c@2x.png: is an input" in errors
    assert (folder / "c@2x.png").read_bytes() == drawn


def test_width_takes_the_place_of_the_scale(cli, shots, tmp_path):
    words = ("upscale", shots / "a.png", "-o", tmp_path / "out", "--format", "JPEG", "--method", "bicubic")
    assert cli(*words, "--width", 101)[0] == 0
    assert read_image(tmp_path / "out" / "a.jpg").shape == (76, 101, 3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("o.png --width 80 --scale 2", "not allowed with"),
        ("o.png", "--scale --width is required"),
        ("o.png --width 0", "above 0"),
        ("o.png --width 900000", "a.png: the scale"),
        ("o.png --scale 2 --format webp", "does not end in .webp"),
        ("o.png --scale 2 --suffix @2x", "give -o a folder"),
        ("out --scale 2 --suffix /../x", "cannot be part of a file's name"),
    ],
)
def test_options_that_cannot_work_are_refused(cli, shots, monkeypatch, words, cause):
    monkeypatch.chdir(shots / "notes")
    status, _, errors = cli("upscale", shots / "a.png", "-o", *words.split())
    assert (status != 0, tree(shots / "notes")) == (True, [])
    assert cause in errors


def test_a_terminal_gets_progress_and_a_closing_count(cli, shots, tmp_path, monkeypatch):
    (shots / "bad.png").write_text("nonsense")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    errors = cli("upscale", shots, "-o", tmp_path / "out", "--recursive", *BICUBIC)[2]
    assert "/5 images" in errors
    assert errors.endswith(f"4 images enlarged, 1 failed; see {tmp_path / 'out'}\n")
