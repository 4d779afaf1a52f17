"""A designer's jobs: distances, gaps, selections and colours."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from engine.geometry import Rect
from tests.viewer.driving import NO_KEYS, canvas_point, drag, on_screen, point_at, press, right_click, settled, show
from viewer.qt_images import pixels_of
from viewer.tools.colour import Colour
from viewer.tools.select import SelectTool

CONTROL = Qt.KeyboardModifier.ControlModifier
CARDS = np.full((60, 100, 3), 255, np.uint8)
CARDS[10:40, 10:30], CARDS[10:40, 54:80], CARDS[50:] = (0x76, 0x76, 0x76), (0x77, 0x77, 0x77), (246, 248, 250)


@pytest.fixture(autouse=True)
def quick_method(window):
    window.state.method, window.state.overview = "bicubic", False


def drag_source(window, start, end, modifiers=NO_KEYS):
    drag(window.canvas, canvas_point(window, *start), canvas_point(window, *end), modifiers)


def clipboard():
    return QGuiApplication.clipboard().text()


async def test_a_drag_measures_source_pixels_and_an_end_can_be_moved(window):
    await show(window, CARDS)
    view, plain = window.state.navigator.view, on_screen(window)
    drag_source(window, (10.2, 9.8), (39.9, 50.3), CONTROL)
    assert window.status.detail.text() == "Distance 50.0 px (30 × 40)"
    drag_source(window, (40, 50), (80, 12))  # A drag that is nearly level is made level.
    window.commands["ruler-copy"].trigger()
    assert (clipboard(), window.state.navigator.view) == ("70 px", view)
    assert not np.array_equal(on_screen(window), plain)
    assert np.array_equal(pixels_of(window.canvas.snapshot()), plain)
    await show(window, CARDS.copy())
    assert window.status.detail.text() == ""


async def test_pointing_between_two_edges_gives_the_gap_and_esc_puts_the_ruler_away(window):
    await show(window, CARDS)
    press(window, "E")
    await point_at(window, 40, 20)
    assert window.status.detail.text() == "Gap 24 × 50 px"
    await point_at(window, 60, 20)
    assert window.status.detail.text() == "Gap 26 × 30 px"
    drag_source(window, (30, 20), (54, 20))
    assert window.status.detail.text() == "Distance 24 px"
    for _ in range(2):
        assert window.commands["ruler"].isChecked()
        press(window, "Esc")
    assert (window.commands["ruler"].isChecked(), window.status.detail.text()) == (False, "")


async def test_the_middle_button_pans_while_the_ruler_has_the_left(window):
    await show(window, CARDS)
    press(window, "E")
    before = window.state.navigator.view
    QTest.mousePress(window.canvas, Qt.MouseButton.MiddleButton, NO_KEYS, QPoint(300, 200))
    QTest.mouseMove(window.canvas, QPoint(280, 200))
    QTest.mouseRelease(window.canvas, Qt.MouseButton.MiddleButton, NO_KEYS, QPoint(280, 200))
    assert before.whole_pixel_shift(window.state.navigator.view) == (20, 0)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ((30, 20), (35, 17), Rect(25, 7, 45, 27)),
        ((30, 20), (1, 59), Rect(0, 40, 20, 60)),
        ((40, 30), (47, 33), Rect(20, 10, 47, 33)),
        ((20, 30), (50, 4), Rect(40, 4, 50, 10)),
    ],
    ids=["moved", "stopped by the border", "resized", "turned over"],
)
async def test_a_selection_is_moved_and_resized(window, start, end, expected):
    await show(window, CARDS)
    (select := window.tools[SelectTool]).selection = Rect(20, 10, 40, 30)
    drag_source(window, start, end)
    assert select.selection == expected


async def test_the_keys_nudge_a_selection_and_one_that_fills_the_view_still_pans(window):
    await show(window, CARDS)
    (select := window.tools[SelectTool]).selection = Rect(20, 10, 40, 30)
    press(window, "Shift+Right")
    press(window, "Ctrl+Up")
    assert window.status.detail.text() == "20 × 19 selected at 21, 10"
    window.state.navigator.set_zoom(20, glide=False)
    press(window, "Ctrl+A")
    view, selection = window.state.navigator.view, select.selection
    drag(window.canvas, (300, 200), (290, 200))
    assert (view.whole_pixel_shift(window.state.navigator.view), select.selection) == ((10, 0), selection)


async def test_a_colour_has_a_swatch_two_notations_and_a_contrast_with_the_last(window):
    await show(window, CARDS)
    await point_at(window, 40, 20)
    press(window, "Shift+C")
    assert clipboard() == "rgb(255, 255, 255)"
    await point_at(window, 20, 20)
    assert window.status.detail.text() == "Contrast 4.54:1 with #FFFFFF"
    assert window.status.colour.grab().toImage().pixelColor(6, window.status.colour.height() // 2).name() == "#767676"
    await point_at(window, 60, 20)
    press(window, "C")
    assert clipboard() == "#777777"
    assert window.banner.text().endswith("is 4.47:1, which passes AA for large text only.")


def test_a_translucent_colour_keeps_its_alpha_and_is_judged_over_white():
    assert (Colour(1, 2, 3, 128).hex, Colour(1, 2, 3, 128).rgb) == ("#01020380", "rgba(1, 2, 3, 0.502)")
    assert Colour(0, 0, 0, 0).contrast_with(Colour(0, 0, 0)) == 21


async def test_a_right_click_offers_what_applies_and_acts_on_its_spot(window):
    await show(window, CARDS)
    window.tools[SelectTool].selection = Rect(10, 10, 30, 40)
    for spot, offered in [((-4, 5), set()), ((60, 20), {"colour"}), ((20, 20), {"colour", "inset"})]:
        menu = await right_click(window.canvas, canvas_point(window, *spot))
        assert {name for name in ("colour", "inset", "flip") if window.commands[name] in menu.actions()} == offered
        assert not any(action.menu() for action in menu.actions())
        if "inset" not in offered:
            menu.close()
    QTest.mouseMove(menu, entry := menu.actionGeometry(window.commands["colour"]).center())
    await settled(window)
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=entry)
    assert clipboard() == "#767676"
