"""Captures a second program's real window. Ours lies from (480, 300) to the corner of the screen."""

from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine import CrispZoomError
from engine.capture.screen import MssScreen
from engine.geometry import Rect
from tests import pictures
from tests.other_window import tell
from tests.pictures import levels_apart
from tests.viewer.driving import drag, engine_stalled, fresh, on_screen, settled, show, until
from viewer.capture.outline import Outline
from viewer.capture.picker import Picker
from viewer.capture.placement import placed
from viewer.qt_images import pixels_of

OTHER = Rect.of_size(300, 200, 40, 30)
PAGES = [pictures.page(300, 200, seed) for seed in range(3)]


@pytest.fixture(scope="module")
def other_program(xserver, loop):
    with xserver.running("-m", "tests.other_window", OTHER.left, OTHER.top, OTHER.width, OTHER.height) as process:
        yield process


@pytest.fixture
def other(other_program):
    tell(other_program, 0)
    return other_program


async def top_level(kind):
    return await until(
        lambda: next((w for w in QApplication.topLevelWidgets() if isinstance(w, kind) and w.isVisible()), None)
    )


async def showing(window, pixels):
    await until(lambda: window.state.source and np.array_equal(window.state.source.pixels, pixels))


async def test_a_region_is_picked_and_nudged(window, other):
    window.commands["capture"].trigger()
    picker = await top_level(Picker)
    assert not window.isVisible()
    QTest.mousePress(picker, Qt.MouseButton.LeftButton, pos=QPoint(50, 40))
    QTest.mouseMove(picker, QPoint(150, 90))
    QTest.keyClick(picker, Qt.Key.Key_Right)
    QTest.keyClick(picker, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    QTest.mouseRelease(picker, Qt.MouseButton.LeftButton, pos=QPoint(150, 90))
    await showing(window, PAGES[0][10:70, 10:111])
    await until(window.isVisible)


async def test_on_macos_the_picker_covers_the_screen_without_going_full_screen(window, monkeypatch):
    monkeypatch.setattr("viewer.capture.desktop.sys", SimpleNamespace(platform="darwin"))
    window.commands["capture"].trigger()
    picker = await top_level(Picker)
    assert (picker.isFullScreen(), picker.frameGeometry()) == (False, window.screen().geometry())


async def test_escape_cancels_and_keeps_the_image(window, page):
    await show(window, page)
    window.commands["capture"].trigger()
    QTest.keyClick(await top_level(Picker), Qt.Key.Key_Escape)
    await until(window.isVisible)
    assert window.state.source.pixels is page


async def test_a_whole_monitor_has_the_other_window_and_not_ours(window, other):
    window.commands["monitor"].trigger()
    pixels = (await until(lambda: window.state.source)).pixels
    assert np.array_equal(pixels[OTHER.slices], PAGES[0])
    assert pixels.shape == (800, 1280, 3)
    assert not pixels[300:, 480:].any()


async def test_live_follows_changes_freezes_and_resumes(window, other):
    window.state.overview = False
    await window.capturer.live(OTHER)
    await showing(window, PAGES[0])
    tell(other, 1)
    await showing(window, PAGES[1])
    await settled(window)
    view = window.state.navigator.view
    window.commands["freeze"].trigger()
    tell(other, 2)
    await settled(window)
    assert (window.capturer.session, window.state.is_live, window.state.navigator.view) == (None, False, view)
    assert np.array_equal(window.state.source.pixels, PAGES[1])
    window.commands["freeze"].trigger()
    await showing(window, PAGES[2])
    assert window.state.navigator.view == view


async def test_a_live_frame_equals_a_fresh_render_and_the_rest_stays_sharp_meanwhile(window, other):
    window.state.overview = False
    await window.capturer.live(Rect.of_size(200, 140, 44, 32))
    await settled(window)
    before, flickers = on_screen(window), []
    window.state.changed.connect(lambda: flickers.append(levels_apart(on_screen(window)[:150], before[:150])))
    tell(other, "type")
    await until(lambda: flickers)
    await settled(window)
    assert not any(flickers)
    assert levels_apart(on_screen(window), fresh(window)) <= 2


async def test_moving_the_region_is_a_pan_without_shimmer(window, other):
    window.state.overview = False
    await window.capturer.live(Rect.of_size(120, 90, 60, 50))
    window.state.navigator.set_zoom(4, glide=False)
    await settled(window)
    before, outline = on_screen(window), await top_level(Outline)
    assert outline.geometry().adjusted(4, 4, -4, -4).getRect() == (60, 50, 120, 90)
    drag(outline, (60, 1), (67, 4))
    await showing(window, PAGES[0][23:113, 27:147])
    await settled(window)
    assert levels_apart(on_screen(window)[80:260, 80:360], before[92:272, 108:388]) <= 2
    drag(outline, (126, 96), (146, 106))
    await showing(window, PAGES[0][23:123, 27:167])


async def test_following_the_pointer_stays_on_the_screen_and_out_of_the_mirror(window, other):
    QCursor.setPos(200, 130)
    await window.capturer.live(follow=True)
    navigator = window.state.navigator
    await until(lambda: navigator.view.to_source(navigator.view.centre) == pytest.approx((200, 130), abs=1))
    tell(other, 1)
    await until(
        lambda: np.array_equal(window.state.source.pixels[OTHER.slices][50:150, 50:250], PAGES[1][50:150, 50:250])
    )
    QCursor.setPos(470, 500)
    await until(lambda: navigator.view.to_source(navigator.view.centre) == pytest.approx((470, 500), abs=1))
    await settled(window)
    assert not window.state.source.pixels[300:].any()  # The black desktop, as it was before our window covered it.


async def test_following_can_stay_and_go_on_and_gives_the_viewer_back(window, other, page):
    QCursor.setPos(200, 130)
    window.commands["shape-dock-bottom"].trigger()
    await until(lambda: window.geometry().getRect() == (0, 533, 1280, 267) and window.isVisible())
    await settled(window)
    view = window.state.navigator.view
    window.commands["follow"].trigger()
    assert window.capturer.session.target.region == view.source_under(view.frame_rect) & Rect.of_size(1280, 800)
    window.commands["follow"].trigger()
    await until(lambda: window.state.source.rect == Rect.of_size(1280, 800))
    await show(window, page)
    assert (window.geometry().getRect(), window.state.compact, window.state.overview) == (
        (480, 300, 800, 500),
        False,
        True,
    )


async def test_live_colours_change_the_screen_and_not_a_copy(window, other, page):
    window.state.method, window.state.overview = "nearest", False
    await window.capturer.live(OTHER, zoom=1)
    await settled(window)
    window.commands["invert"].trigger()
    assert np.array_equal(on_screen(window), 255 - PAGES[0])
    window.commands["contrast"].trigger()
    assert on_screen(window).std() > 1.1 * PAGES[0].std()
    assert np.array_equal(pixels_of(window.canvas.snapshot()), PAGES[0])
    await show(window, page)
    window.state.navigator.set_zoom(1, glide=False)
    assert np.array_equal(on_screen(window), page)


async def test_a_live_frame_waits_for_its_picture_unless_that_is_late(window, other):
    window.state.overview = False
    await window.capturer.live(OTHER, zoom=2)
    await settled(window)
    before, at_once = on_screen(window), []
    window.state.changed.connect(lambda: at_once.append(on_screen(window)))
    with engine_stalled(window):
        tell(other, 1)
        await until(lambda: at_once)
        assert np.array_equal(at_once[0], before)
        await until(lambda: levels_apart(on_screen(window), before) > 100)


async def test_a_region_is_cut_to_the_screen_or_refused(window):
    with pytest.raises(CrispZoomError, match="not on the screen"):
        await window.capturer.live(Rect.of_size(480, 270, -1920, 0))
    await window.capturer.live(Rect.of_size(200, 100, -50, -20))
    assert window.state.source.rect == Rect.of_size(150, 80)
    assert "cut to fit" in window.banner.text()


async def test_a_failing_screen_freezes_with_the_reason(window, other, monkeypatch):
    await window.capturer.live(OTHER)
    monkeypatch.setattr(MssScreen, "grab", lambda *_: (_ for _ in ()).throw(CrispZoomError("it is gone")))
    await until(lambda: window.banner.text() == "Live has stopped: it is gone")
    assert np.array_equal(window.state.source.pixels, PAGES[0])


async def test_opening_an_image_ends_live(window, other, page):
    await window.capturer.live(OTHER)
    await show(window, page)
    tell(other, 1)
    assert (window.capturer.session, window.state.source.pixels is page) == (None, True)


@pytest.mark.parametrize(
    ("screens", "avoided", "expected"),
    [
        ([Rect.of_size(1920, 1080)], Rect(1500, 0, 1900, 200), Rect(100, 100, 1100, 800)),
        ([Rect.of_size(1920, 1080)], Rect(0, 0, 500, 500), Rect(500, 100, 1500, 800)),
        ([Rect.of_size(1280, 720)], Rect(400, 200, 800, 500), Rect(800, 32, 1280, 720)),
        ([Rect.of_size(1280, 720), Rect(-1920, 0, 0, 1080)], Rect(400, 200, 800, 500), Rect(-1000, 100, 0, 800)),
        ([Rect.of_size(1280, 720)], Rect(0, 0, 1280, 720), Rect(100, 32, 1100, 720)),
    ],
)
def test_the_window_keeps_off_the_region_if_it_can(screens, avoided, expected):
    assert placed(Rect(100, 100, 1100, 800), screens, avoided) == expected


async def test_under_our_window_the_picture_is_dimmed_and_the_pixels_are_not(window, other):
    window.state.method, window.state.overview = "nearest", False
    await window.capturer.live(OTHER)
    window.move(190, 0)
    await until(lambda: window.state.source.covered == (Rect(150, 0, 300, 200),))
    window.state.navigator.set_zoom(1, glide=False)
    await settled(window)
    assert np.array_equal(window.state.source.pixels, PAGES[0])
    assert levels_apart(on_screen(window), np.hstack([PAGES[0][:, :150], PAGES[0][:, 150:] // 2])) <= 1


async def test_pausing_live_does_not_push_a_paste_out_of_reach(window, other, page):
    await show(window, page)
    await window.capturer.live(OTHER)
    window.capturer.freeze()
    window.capturer.toggle_frozen()
    await until(lambda: window.capturer.session)
    window.commands["back"].trigger()
    assert window.state.source.pixels is page
