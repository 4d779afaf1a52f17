"""The real command as a client of a real Wayland compositor."""

import signal

import pytest

from tests import pictures
from tests.portal import running_portal
from tests.sway import sway
from tests.xserver import RED, XServer, until


@pytest.fixture(scope="module")
def x():
    yield (server := XServer())
    server.close()


@pytest.fixture(scope="module")
def wayland(x):
    with sway(x) as variables:
        yield variables


@pytest.fixture
def portal(tmp_path):
    with running_portal(tmp_path) as portal:
        yield portal


@pytest.fixture
def crispzoom(x, wayland, portal, tmp_path):
    variables = wayland | {"DBUS_SESSION_BUS_ADDRESS": portal.address, "XDG_CONFIG_HOME": tmp_path}
    return lambda *words: x.running("main.py", *words, "--method", "bicubic", **variables)


def test_the_wheel_zooms_about_the_pointer(x, crispzoom, tmp_path):
    pixels = pictures.page(400, 300).copy()
    pixels[100:124, 140:164] = RED
    with crispzoom(pictures.saved(tmp_path / "a.png", pixels), "--zoom", 2):
        u, v, width = until(x.red_box)
        x.xdotool("mousemove", round(u), round(v), "click", "--repeat", 3, "--delay", 30, 4)  # Twice as large.
        until(lambda: (box := x.red_box()) and box[2] > 1.9 * width)
        assert x.red_box()[:2] == pytest.approx((u, v), abs=5)


def test_cancelling_the_share_dialog_ends_live_quietly(crispzoom, portal):
    with crispzoom("live") as process:
        until(lambda: portal.questions)
        portal.answer(1)
        assert process.wait(30) == 0
        assert "crispzoom:" not in process.stderr.read()


def test_a_screenshot_granted_after_a_signal_to_end_is_deleted(crispzoom, portal, page):
    with crispzoom("capture") as process:
        until(lambda: portal.questions)
        process.terminate()
        portal.grant_screenshot(page)
        assert process.wait(30) == -signal.SIGTERM
    assert not list(portal.pictures.iterdir())


def test_a_repeated_signal_ends_the_process_without_an_answer(crispzoom, portal):
    with crispzoom("capture") as process:
        until(lambda: portal.questions)
        until(lambda: process.terminate() or process.poll())


def test_zoom_works_from_a_screenshot_and_a_lens_is_refused(x, crispzoom, portal):
    with crispzoom("live", "--lens") as process:
        assert (process.wait(30), "no lens and no strip" in process.stderr.read()) == (1, True)
    pixels = pictures.page(400, 300).copy()
    pixels[140:160, 190:210] = RED
    x.xdotool("mousemove", 500, 380)
    with crispzoom("zoom") as process:
        for _ in range(2):  # The first screenshot only asks for permission.
            until(lambda: portal.questions)
            portal.grant_screenshot(pixels)
        until(lambda: (box := x.red_box()) and box[2] > 95)
        x.xdotool("click", 3)
        assert process.wait(30) == 0
