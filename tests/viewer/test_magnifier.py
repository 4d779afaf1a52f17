"""The magnifier's real commands, under a real window manager, over another program's window."""

import itertools
import sys
import time
from contextlib import closing

import numpy as np
import pytest

from engine.geometry import Rect
from tests.desk_window import LETTER_WIDTH, LINE, coded, magnified
from tests.other_window import tell
from tests.xserver import XServer, until

SCREEN = Rect.of_size(1280, 800)
CORNERS = list(itertools.product((0, 1279), (0, 799)))
at_both_ratios = pytest.mark.parametrize("ratio", [1, 1.5])


@pytest.fixture(scope="module")
def x():
    if sys.platform != "linux":
        pytest.skip("needs Xvfb")
    with closing(XServer()) as server, server.window_manager():
        yield server


@pytest.fixture
def desk(x):
    with x.running("-m", "tests.desk_window") as process:
        until(lambda: np.array_equal(x.screenshot()[:400], coded(1280, 400)))
        x.xdotool("mousemove", 200, 130)
        yield process


@pytest.fixture
def crispzoom(x, desk, tmp_path, ratio):
    variables = {"XDG_CONFIG_HOME": tmp_path, "QT_SCALE_FACTOR": ratio}
    return lambda *words: x.running("main.py", *words, "--method", "nearest", **variables)


@pytest.fixture
def control(x, cli, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", x.variables["XDG_RUNTIME_DIR"])

    def send(*actions):
        for action in actions:
            assert cli("control", action) == (0, "", "")

    return send


def view(x, zoom, condition=lambda view: True):
    """Waits for a view that meets the condition."""
    return until(lambda: (seen := magnified(x.screenshot(), zoom)) and condition(seen) and seen)


def centred_on(u, v):
    return lambda view: max(abs(sum(view.source[::2]) / 2 - u), abs(sum(view.source[1::2]) / 2 - v)) <= 2


def pointing_at(x, u, v, zoom):
    x.xdotool("mousemove", u, v)
    return view(x, zoom, centred_on(u, v))


def active_title(x):
    return x.xdotool("getactivewindow", "getwindowname").strip()


def desk_size(x):
    return x.xdotool("getwindowgeometry", x.window("^Desk$")).split()[-1]


def ends_quietly(process):
    return (process.wait(30), process.stderr.read()) == (0, "")


@at_both_ratios
def test_the_window_follows_the_pointer_to_every_corner_and_draws_it(x, crispzoom):
    with crispzoom("live", "--zoom", 3) as process:
        first = view(x, 3, centred_on(200, 130))
        assert (first.place & first.source).is_empty
        x.xdotool("click", 1)  # Working in the other program does not bury it.
        until(lambda: active_title(x) == "Desk")
        u, v = first.place_of(200, 130)
        until(lambda: not x.screenshot()[v + 20, u + 10].any())  # The arrow's black inside.

        x.xdotool("mousemove", u, v, "click", "--repeat", 3, "--delay", 30, 4)  # Twice as large, about the same place.
        view(x, 6, lambda view: centred_on(200, 130)(view) and view.place == first.place)
        for corner in CORNERS:
            x.xdotool("mousemove", *corner)
            assert view(x, 6, lambda view: view.shows(*corner)).place.area > 0.95 * first.place.area  # noqa: B023

        with x.running("-m", "tests.other_window", first.place.left - 20, first.place.top - 20, 140, 100) as other:
            tell(other, 0)
            x.xdotool("mousemove", first.place.left + 60, first.place.top + 10)
            beside = np.s_[first.place.top : first.place.bottom, first.place.left + 130 : first.place.right]
            until(lambda: (x.screenshot()[beside] == 255).all(-1).mean() > 0.3)  # Its white page, live and undimmed.
        x.xdotool("windowactivate", "--sync", x.window("Live .* CrispZoom$"), "key", "ctrl+q")
        assert ends_quietly(process)


@at_both_ratios
def test_the_strip_is_kept_clear_and_follows_typing_but_not_a_clock_or_a_video(x, desk, crispzoom, control):
    with crispzoom("live", "--dock", "top", "--zoom", 4) as process:
        until(lambda: desk_size(x) == "1280x533")
        strip = pointing_at(x, 600, 700, 4).place
        assert strip.grown(3) & SCREEN == Rect(0, 0, 1280, strip.bottom + 3)
        print("distract", file=desk.stdin, flush=True)
        time.sleep(1.2)
        assert centred_on(600, 700)(view(x, 4))

        assert active_title(x) == "Desk"
        x.xdotool("type", "--delay", 60, "the quick brown fox jumps over the lazy dog")
        view(x, 4, lambda view: view.shows(LINE.left + 43 * LETTER_WIDTH, LINE.top - 1))
        pointing_at(x, 620, 690, 4)

        control("dock-bottom")
        x.xdotool("mousemove", 0, 0)
        assert view(x, 4, lambda view: view.shows(0, 0)).place.top > 530
        control("quit")
        assert ends_quietly(process)
    until(lambda: desk_size(x) == "1280x800")


@at_both_ratios
def test_the_lens_travels_beside_what_it_shows_obeys_control_and_is_remembered(x, desk, crispzoom, control):
    with crispzoom("live", "--lens", "--zoom", 2) as process:
        for point in [(300, 200), (640, 720), *CORNERS[::3], (700, 300)]:
            x.xdotool("mousemove", *point)
            view(x, 2, lambda view: view.shows(*point) and (view.source & view.place).is_empty)  # noqa: B023
        view(x, 2, centred_on(700, 300))

        control("freeze")
        lens = view(x, 2)
        x.xdotool("mousemove", *lens.place_of(700, 300), "click", 1)
        until(lambda: print("clicks", file=desk.stdin, flush=True) or desk.stdout.readline() == "1\n")
        assert view(x, 2).place == lens.place
        control("freeze", "zoom-in", "zoom-in", "zoom-out", "zoom-in", "zoom-in")
        pointing_at(x, 400, 200, 4)
        assert active_title(x) == "Desk"

        control("invert")
        size = until(lambda: inverted_lens(x))
        with crispzoom("live") as second:  # It takes the place of the first, which has saved its choices by then.
            assert ends_quietly(process)
            x.xdotool("mousemove", 500, 100)
            assert (
                until(lambda: (lens := inverted_lens(x)) and lens.shows(500, 100) and lens).place.width
                == size.place.width
            )
            control("quit")
            assert ends_quietly(second)


def inverted_lens(x):
    screen = x.screenshot()
    return magnified(np.where((screen == coded(1280, 800)).all(-1, keepdims=True), 0, ~screen), 4)


@at_both_ratios
def test_zoom_freezes_the_screen_at_the_pointer(x, desk, crispzoom):
    with crispzoom("zoom") as process:
        view(x, 2, lambda view: view.source[:2] == (100, 65) and view.place == SCREEN)  # The glide has to end first.
        x.xdotool("mousemove", 1279, 799)
        view(x, 2, lambda view: view.source == Rect(640, 400, 1280, 800))
        x.xdotool("mousemove", 0, 0, "click", "--repeat", 3, "--delay", 30, 4, "key", "ctrl+c")
        paste = "from PySide6.QtGui import *; a = QGuiApplication([]); print(a.clipboard().image().pixel(41, 21))"
        view(x, 4, lambda view: view.source == Rect(0, 0, 320, 200))

        def pasted():
            with x.running("-c", paste) as reader:
                return int(reader.stdout.read())

        assert until(lambda: (pixel := pasted()) >> 24 == 255 and pixel) == 0xFF0A0580
        x.xdotool("key", "Escape")
        assert ends_quietly(process)


@pytest.mark.parametrize(("ratio", "words"), [(1, ["zoom"]), (1.5, ["capture", "--monitor"])])
def test_the_viewer_opens_where_the_pointer_was(x, crispzoom, words):
    x.xdotool("mousemove", 1000, 600)
    with crispzoom(*words, "--zoom", 8):
        if words == ["zoom"]:
            view(x, 8)
            x.xdotool("key", "Return")
        x.window("Capture .* CrispZoom$")
        view(x, 8, lambda view: view.place != SCREEN and view.shows(1000, 600))
