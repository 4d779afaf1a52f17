"""The real command in its own process, with a real window that xdotool drives."""

import sys

import numpy as np
import pytest
from PIL import Image

from tests import pictures
from tests.other_window import tell
from tests.xserver import RED, XServer, until


@pytest.fixture(scope="module")
def x():
    if sys.platform != "linux":
        pytest.skip("needs Xvfb")
    yield (server := XServer())
    server.close()


@pytest.fixture
def crispzoom(x, tmp_path):
    return lambda *words, **variables: x.running("main.py", *words, XDG_CONFIG_HOME=tmp_path, **variables)


def contains(screen, pixels):
    """Whether `pixels` is somewhere on the screen, exactly."""
    height, width, _ = pixels.shape
    rarest = np.unravel_index(np.abs(pixels.astype(int) - 128).sum(-1).argmin(), (height, width))
    corners = np.argwhere((screen == pixels[rarest]).all(-1)) - rarest
    return any(np.array_equal(screen[top : top + height, left : left + width], pixels) for top, left in corners)


@pytest.mark.parametrize("ratio", [1, 1.5])
def test_the_wheel_zooms_about_the_pointer_and_the_window_closes_in_mid_render(x, crispzoom, tmp_path, ratio):
    pixels = pictures.page(400, 300).copy()
    pixels[60:84, 100:124] = RED
    with crispzoom(pictures.saved(tmp_path / "a.png", pixels), QT_SCALE_FACTOR=ratio) as process:
        x.focus("a.png .* CrispZoom$")
        u, v, width = until(x.red_box)
        x.xdotool("mousemove", round(u), round(v), "click", "--repeat", 6, "--delay", 30, 4)  # Four times.
        until(lambda: x.red_box()[2] > 3.8 * width)
        assert x.red_box()[:2] == pytest.approx((u, v), abs=5)
        x.xdotool("key", "ctrl+1")
        until(lambda: contains(x.screenshot(), pixels[100:200, 100:300]))
        x.xdotool("key", "f", "2", "p", "ctrl+q")
        assert (process.wait(60), process.stderr.read()) == (0, "")
    assert "a.png" in (tmp_path / "crispzoom" / "settings.ini").read_text()


@pytest.mark.parametrize("ratio", [1, 1.25, 1.5, 2])
def test_capture_gives_exactly_the_physical_pixels(x, crispzoom, tmp_path, ratio):
    with x.running("-m", "tests.other_window", 31, 17, 300, 200) as other:
        tell(other, 0)
        with crispzoom("capture", "--method", "bicubic", QT_SCALE_FACTOR=ratio):
            x.window("Pick a region")
            until(lambda: x.screenshot()[790, 1270].tolist() == [0, 0, 0] and x.screenshot()[20, 329, 0] < 250)
            x.xdotool("mousemove", 44, 28, "mousedown", 1, "mousemove", 100, 100, "mousemove", 247, 179, "mouseup", 1)
            x.focus("Capture .* CrispZoom$")
            x.xdotool("key", "ctrl+s")
            x.focus("Save or copy")  # Qt takes a moment to notice that a dialog has the focus.
            x.xdotool("sleep", 0.3, "key", "--delay", 40, "Down", "Down", "Return")
            x.focus("Save the image")
            x.xdotool("sleep", 0.3, "type", "--delay", 6, tmp_path / "saved.png")
            x.xdotool("sleep", 0.2, "key", "Return")
            until((tmp_path / "saved.png").exists)
    assert np.array_equal(Image.open(tmp_path / "saved.png"), pictures.page(300, 200)[11:162, 13:216])


@pytest.mark.parametrize("ratio", [1, 1.5])
def test_live_shows_another_window_and_follows_its_changes(x, crispzoom, ratio):
    with x.running("-m", "tests.other_window", 31, 17, 300, 200) as other:
        tell(other, 0)
        with crispzoom("live", "--region", "41,27,200,101", "--zoom", 3, "--method", "nearest", QT_SCALE_FACTOR=ratio):
            for seed in (0, 1):
                tell(other, seed)
                expected = pictures.page(300, 200, seed)[10:111, 10:210].repeat(3, 0).repeat(3, 1)
                until(lambda: contains(x.screenshot(), expected[1:-1, 1:-1]))  # noqa: B023


def test_two_files_on_the_command_line_are_two_versions(x, crispzoom, tmp_path):
    before, after = pictures.page(300, 200), pictures.page(300, 180, seed=1)
    paths = pictures.saved(tmp_path / "before.png", before), pictures.saved(tmp_path / "after.png", after)
    with crispzoom(*paths, "--zoom", 1):
        x.focus("before.png .* CrispZoom$")
        until(lambda: contains(x.screenshot(), before))
        x.xdotool("key", "x")
        until(lambda: contains(x.screenshot(), after))


def test_mistakes_end_with_one_line(crispzoom):
    for words, variables, cause in [
        (["missing.png"], {}, "missing.png: No such file"),
        (["live", "--region", "-1920,0,480,270"], {}, "is not on the screen"),
        (["capture"], {"DISPLAY": ""}, "no display"),
        (["capture"], {"XDG_SESSION_TYPE": "wayland", "DBUS_SESSION_BUS_ADDRESS": "disabled:"}, "D-Bus"),
    ]:
        with crispzoom(*words, **variables) as process:
            assert process.wait(60) == 1
            [line] = process.stderr.read().splitlines()
            assert cause in line


@pytest.mark.parametrize("words", [["missing.png"], ["--zoom", "0"], ["live", "--region", "-1920,0,480,270"]])
def test_without_a_console_a_mistake_is_shown_in_a_message_box(x, tmp_path, words):
    script = "import sys; sys.stdout = sys.stderr = None; from viewer.cli.gui import main; sys.exit(main())"
    with x.running("-c", script, *words, XDG_CONFIG_HOME=tmp_path) as process:
        x.focus("^CrispZoom$")
        assert until(lambda: x.xdotool("key", "Return") or process.poll()) in (1, 2)


def test_a_file_from_finder_opens_in_an_srgb_window_and_the_command_line_does_not_open_twice(x, tmp_path, page):
    script = """
import sys
from PySide6.QtGui import QFileOpenEvent
from viewer import app

async def opening(window):
    window.show()
    print(window.windowHandle().requestedFormat().colorSpace().description(), flush=True)
    for path in (input(), sys.argv[1]):
        app.Application.postEvent(app.Application.instance(), QFileOpenEvent(path))
    return True

app.run(opening, "bicubic", "cpu")
"""
    with x.running("-c", script, "capture", XDG_CONFIG_HOME=tmp_path) as process:
        print(pictures.saved(tmp_path / "from Finder.png", page), file=process.stdin, flush=True)
        assert process.stdout.readline() == "sRGB\n"
        assert x.window("from Finder.png .* CrispZoom$")
