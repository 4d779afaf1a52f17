"""The window's side of the portals. It runs on X11, with the Wayland desktop put in by hand."""

import asyncio

import numpy as np
import pytest
from PySide6.QtDBus import QDBusConnection

from engine.geometry import Rect
from tests.portal import running_portal
from tests.viewer.driving import show, until
from viewer.capture import portal as portal_client
from viewer.capture.screen_cast import ScreenCast
from viewer.capture.wayland import WaylandDesktop


@pytest.fixture
def portal(window, tmp_path):
    with running_portal(tmp_path) as portal:
        window.capturer.desktop = WaylandDesktop(window.tasks, QDBusConnection.connectToBus(portal.address, "test"))
        yield portal
        QDBusConnection.disconnectFromBus("test")


async def asked(window, portal):
    window.commands["monitor"].trigger()
    await until(lambda: portal.questions)


def is_empty(folder):
    return not list(folder.iterdir())


async def test_a_screenshot_is_shown_and_its_file_deleted(window, portal, page):
    await asked(window, portal)
    portal.grant_screenshot(page[:1])
    await until(lambda: portal.questions)
    assert window.isHidden()
    portal.grant_screenshot(page)
    assert np.array_equal((await until(lambda: window.state.source)).pixels, page)
    assert is_empty(portal.pictures)


@pytest.mark.parametrize(("code", "message"), [(1, ""), (2, "the desktop refused the screenshot")])
async def test_a_refusal_is_explained_unless_it_was_the_users(window, portal, code, message):
    await asked(window, portal)
    portal.answer(code)
    await until(lambda: not window.tasks.is_running())
    assert window.banner.text().partition(";")[0] == message


async def test_a_screenshot_granted_after_the_wait_ended_is_deleted(window, portal, page, monkeypatch):
    monkeypatch.setattr(portal_client, "PATIENCE_SECONDS", 0)
    await asked(window, portal)
    assert "did not answer" in await until(window.banner.text)
    portal.grant_screenshot(page)
    await until(lambda: is_empty(portal.pictures))
    assert window.state.source is None


async def test_a_screenshot_granted_after_another_capture_took_over_is_deleted(window, portal, page):
    await asked(window, portal)
    window.commands["monitor"].trigger()
    await until(lambda: len(portal.questions) == 2)
    portal.grant_screenshot(page)
    await until(lambda: is_empty(portal.pictures))
    portal.answer(1)
    await until(lambda: not window.tasks.is_running())


async def test_quitting_waits_for_the_answer_and_deletes_the_screenshot(window, portal, page):
    await asked(window, portal)
    quitting = asyncio.ensure_future(window.shut_down())
    await until(window.isHidden)
    portal.grant_screenshot(page)
    await quitting
    assert is_empty(portal.pictures)


async def test_quitting_withdraws_a_request_that_has_had_its_time(window, portal, monkeypatch):
    monkeypatch.setattr(portal_client, "PATIENCE_SECONDS", 0)
    await asked(window, portal)
    await window.shut_down()
    assert not portal.questions


async def test_one_share_of_the_screen_lasts_through_a_freeze_and_ends_with_its_frame(window, portal, page):
    """Here Qt streams the X server's screen. On Wayland, each `ScreenCast` is a question to the user."""

    async def shared():
        await until(lambda: window.capturer.session)
        return window.capturer.desktop._cast

    window.capturer.start(window.capturer.live(Rect.of_size(60, 40)))
    first = await shared()
    assert isinstance(first, ScreenCast)
    for _ in range(2):
        window.commands["freeze"].trigger()
    assert await shared() is first
    window.commands["freeze"].trigger()
    assert not first.has_ended
    await show(window, page)
    assert first.has_ended
    for command in ("back", "freeze"):
        window.commands[command].trigger()
    assert await shared() is not first
