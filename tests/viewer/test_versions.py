"""A support engineer's job: what differs between two versions of a screen."""

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog

from engine import Zoom
from engine.differences import find_differences
from engine.geometry import Rect
from engine.reference import Reference
from tests import pictures
from tests.pictures import levels_apart, saved
from tests.viewer.driving import (
    canvas_point,
    choose_file,
    control,
    dialog,
    drop,
    engine_stalled,
    on_screen,
    point_at,
    press,
    settled,
    show,
    until,
)
from viewer.qt_images import pixels_of
from viewer.tools.select import SelectTool
from viewer.tools.versions import VersionsTool

BEFORE = pictures.page(200, 150)
AFTER = BEFORE[:130].copy()
AFTER[60:64, 150:160], AFTER[110, 20] = (1, 200, 3), BEFORE[110, 20] ^ 1


@pytest.fixture
def files(tmp_path):
    return saved(tmp_path / "old" / "shot.png", BEFORE), saved(tmp_path / "new" / "shot.png", AFTER)


async def drop_both(window, files):
    window.state.overview = False
    await until(window.isActiveWindow)
    drop(window, *files)
    await settled(window)
    window.banner.hide()


def levels_from(window, pixels, source_rect):
    """How far the canvas over `source_rect` is from the sharp picture of `pixels`."""
    view = window.state.navigator.view
    expected = Zoom(pixels, device="cpu").render(view.x, view.y, view.scale, view.width, view.height)
    part = view.frame_over(source_rect).slices
    return levels_apart(pixels_of(window.canvas.grab().toImage())[part], expected[part])


async def test_a_flip_is_sharp_at_once_and_keeps_the_view_and_the_selection(window, files):
    await drop_both(window, files)
    assert not (window.state.panel_open or window.state.reference)
    window.tools[SelectTool].selection = selection = Rect(0, 120, 10, 150)
    view = window.state.navigator.view
    await until(lambda: window.canvas._behind.final)
    with engine_stalled(window):
        for pixels in (AFTER, BEFORE, AFTER):
            press(window, "X")
            assert window.canvas.is_final
            assert levels_from(window, pixels, Rect(30, 30, 190, 100)) <= 2
    assert (window.state.navigator.view, window.tools[SelectTool].selection) == (view, selection)
    assert control(window, "Show version B").isChecked()
    assert control(window, "Show version B").text() == "B: new/shot.png"
    press(window, "Ctrl+C")
    await settled(window)
    assert QGuiApplication.clipboard().image().height() == round(10 * view.scale)


async def test_the_wipe_has_a_version_on_each_side_and_the_colour_follows_it(window, files):
    await drop_both(window, files)
    press(window, "W")
    await settled(window)
    assert levels_from(window, BEFORE, Rect(0, 30, 90, 150)) <= 2
    assert levels_from(window, AFTER, Rect(110, 30, 200, 130)) <= 2
    await point_at(window, 155, 62)
    assert window.status.colour.text() == "#01C803"
    assert window.canvas.grab().toImage().pixelColor(*canvas_point(window, 150, 140)) == window.palette().dark().color()


async def test_what_differs_is_counted_marked_copied_and_visited(window, files):
    await drop_both(window, files)
    press(window, "D")
    await settled(window)
    assert window.tools[VersionsTool].summary() == "41 pixels differ in 2 places; B is 20 px shorter"
    press(window, "Ctrl+C")
    await settled(window)
    copy = QGuiApplication.clipboard().image()
    same, changed = (copy.pixelColor(*canvas_point(window, x + 0.5, 110.5)) for x in (24, 20))
    assert changed.red() - changed.green() > same.red() - same.green() + 30
    for middle in [(155, 62), (20.5, 110.5), (155, 62)]:
        press(window, "J")
        goal = window.state.navigator.goal
        assert goal.to_source(goal.centre) == pytest.approx(middle, abs=0.5)


async def test_either_file_is_reloaded(window, files):
    await drop_both(window, files)
    saved(files[1], BEFORE)
    await until(lambda: window.tools[VersionsTool].summary() == "No pixel differs")
    assert window.state.path == files[0]


async def test_two_pastes_are_compared_and_neither_is_lost_afterwards(window, files):
    for pixels in (BEFORE, AFTER):
        await show(window, pixels)
    press(window, "Shift+Backspace")
    assert [version.pixels.shape for version in window.state.versions] == [BEFORE.shape, AFTER.shape]
    window.opener.open_file(files[0])
    await settled(window)
    assert (window.state.versions, len(on_screen(window))) == (None, window.state.navigator.view.height)
    for pixels in (AFTER, BEFORE):
        press(window, "Backspace")
        assert window.state.source.pixels is pixels


async def test_another_version_of_any_size_is_opened_and_a_reference_closes_it(window, tmp_path):
    await show(window, BEFORE)
    press(window, "Ctrl+D")
    choose_file(await dialog(QFileDialog), saved(tmp_path / "wide.png", pictures.noise(300, 20, channels=4)))
    await settled(window)
    assert (window.state.source.pixels is BEFORE, window.state.image_rect) == (True, Rect(0, 0, 300, 150))
    window.state.reference = Reference.matching(BEFORE.shape, pictures.page(200, 150, scale=2), "large")
    assert (window.state.versions, window.commands["flip"].isEnabled()) == (None, False)


def test_colour_that_cannot_be_seen_is_no_difference_and_alpha_is():
    first, second = np.zeros((2, 2, 40, 4), np.uint8)
    second[0, 0], second[1, 39] = (9, 9, 9, 0), (255, 255, 255, 255)
    assert find_differences(first, second).places == (Rect(39, 1, 40, 2),)
