import shutil
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication, QInputDevice, QNativeGestureEvent, QPointingDevice
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QDialog,
    QFileDialog,
    QLabel,
    QRadioButton,
    QToolButton,
)

from engine.backends.cpu.painter import CpuPainter
from engine.geometry import Rect
from engine.reference import Reference
from tests import pictures
from tests.pictures import levels_apart
from tests.viewer.driving import (
    choose_file,
    dialog,
    drag,
    drop,
    engine_stalled,
    fresh,
    on_screen,
    press,
    settled,
    show,
    until,
    wheel,
)
from viewer.engine_link import Priority
from viewer.qt_images import paintable_image, pixels_of
from viewer.settings import Settings
from viewer.state.rendition import RAW, REFERENCE
from viewer.state.state import State
from viewer.tools.select import SelectTool
from viewer.tools.wipe import WipeTool
from viewer.window.window import Window


@pytest.fixture(autouse=True)
def no_overview(window):
    window.state.overview = False


async def test_the_wheel_zooms_about_the_pointer_from_fit_to_x256_and_back(window, page):
    await show(window, page)
    navigator = window.state.navigator
    fitted, point = navigator.view, navigator.view.to_source((301, 99))
    navigator.moved.connect(lambda: anchors.append(navigator.view.to_source((301, 99))))
    anchors = []
    for _ in range(24):
        wheel(window.canvas, 301, 99, 1)
    await settled(window)
    assert navigator.view.scale == 256
    assert np.allclose(anchors, point, atol=1e-6)
    assert levels_apart(on_screen(window), fresh(window)) <= 2
    press(window, "F")
    await settled(window)
    assert navigator.view == fitted


async def test_one_hundred_percent_is_the_source_exactly(window, page):
    await show(window, page)
    press(window, "Ctrl+1")
    await settled(window)
    assert np.array_equal(on_screen(window), page)
    assert (window.status.zoom.text(), window.status.readiness.text()) == ("100%", "Final")


async def test_drags_keys_and_the_trackpad_pan_by_whole_pixels(window, page):
    await show(window, page)
    window.state.navigator.set_zoom(9, glide=False)
    start = window.state.navigator.view
    drag(window.canvas, (300, 200), (263, 211))
    press(window, "Right")
    wheel(window.canvas, 9, 9, -1, Qt.ScrollPhase.ScrollUpdate)
    await settled(window)
    assert start.whole_pixel_shift(window.state.navigator.view) == (37 + 80, -11 + 60)
    assert levels_apart(on_screen(window), fresh(window)) <= 2


@pytest.mark.parametrize(("name", "zooms"), [("Synaptics TouchPad", False), ("xwayland-relative-pointer:13", True)])
async def test_a_touchpad_pans_but_the_wheel_zooms_under_xwayland(window, page, name, zooms):
    await show(window, page)
    kinds = QInputDevice.DeviceType.TouchPad, QPointingDevice.PointerType.Finger, QInputDevice.Capability.Scroll
    before = window.state.navigator.goal
    wheel(window.canvas, 300, 200, 1, device=QPointingDevice(name, 77, *kinds, 1, 3, parent=window))
    after = window.state.navigator.goal
    assert (after != before, after.scale > before.scale) == (True, zooms)


async def test_the_image_cannot_be_lost_off_the_edge(window, page):
    await show(window, page)
    window.state.navigator.pan_by(10**6, -(10**6))
    assert window.canvas.image_rect().area == 48 * 48


async def test_methods_switch_without_moving_and_raw_pixels_show_while_held(window, page):
    await show(window, page)
    view = window.state.navigator.view
    for key, method in [("4", "itsrn-best"), ("1", "bicubic")]:
        press(window, key)
        await settled(window)
        assert levels_apart(on_screen(window), fresh(window, method)) <= 1
    QTest.keyPress(window.canvas, Qt.Key.Key_N)
    await settled(window)
    assert np.array_equal(on_screen(window)[60:], fresh(window, "nearest")[60:])  # Below its label.
    QTest.keyRelease(window.canvas, Qt.Key.Key_N)
    await settled(window)
    assert (window.status.method.text(), window.state.navigator.view) == ("Bicubic", view)


async def test_raw_pixels_chosen_from_the_menu_go_away_by_themselves(window, page):
    await show(window, page)
    QTest.keyPress(window.canvas, Qt.Key.Key_Alt)  # The menu gets the release.
    (menu := window.commands.menus["&View"]).popup(QPoint(500, 320))
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(window.commands["raw"]).center())
    assert window.canvas.renditions() == (RAW,)
    await until(lambda: window.canvas.renditions() != (RAW,))


async def test_a_hold_outlasts_other_keys_but_not_a_menu(window, page):
    await show(window, page)
    QTest.keyPress(window.canvas, Qt.Key.Key_N)
    QTest.keyClick(window.canvas, Qt.Key.Key_G)
    assert window.canvas.renditions() == (RAW,)
    (menu := window.commands.menus["&File"]).popup(QPoint(500, 320))
    QTest.keyRelease(menu, Qt.Key.Key_N)
    menu.close()
    assert window.canvas.renditions() != (RAW,)


async def test_a_late_reply_after_a_pause_does_not_displace_the_final_picture(window, page):
    await show(window, page)
    [renderer], goal, replied = window.canvas.shown, window.state.navigator.goal, Event()
    renderer.show(goal.cropped(goal.frame_rect.moved(30, 0)))
    window.engine.submit("after", Priority.EXPORT, (replied.set() for _ in range(1)), bool, print)
    replied.wait()  # This holds up the GUI thread, so the renderer's reply is sent but not yet delivered.
    renderer.pause()
    renderer.show(goal)
    QGuiApplication.sendPostedEvents()
    assert window.canvas.is_final


async def test_the_window_repaints_while_the_engine_is_stalled(window, page):
    await show(window, page)
    with engine_stalled(window):
        window.state.navigator.zoom_by(1.7, (200, 100), glide=False)
        window.state.navigator.pan_by(400, 0)
        assert window.status.readiness.text() == "Sharpening…"
        assert np.abs(on_screen(window).astype(int) - fresh(window)).mean() < 8
    await settled(window)
    assert levels_apart(on_screen(window), fresh(window)) <= 2


async def test_an_engine_error_is_shown_and_the_next_view_works(window, page, monkeypatch):
    await show(window, page)
    with monkeypatch.context() as patch:
        patch.setattr(CpuPainter, "paint", lambda *_: (_ for _ in ()).throw(MemoryError))
        press(window, "+")
        assert "not enough memory" in await until(window.banner.text)
    press(window, "+")
    await settled(window)
    assert levels_apart(on_screen(window), fresh(window)) <= 2


async def test_the_status_bar_and_the_clipboard_get_the_source_colour(window, page):
    await show(window, page)
    QTest.mouseMove(window.canvas, QPoint(*map(round, window.state.navigator.view.to_frame((175.5, 25.5)))))
    await until(lambda: window.status.position.text() == "175, 25")
    press(window, "C")
    assert window.status.colour.text() == QGuiApplication.clipboard().text() == "#E04030"
    assert window.status.device.text() == "CPU"


async def test_the_colour_is_the_references_wherever_the_reference_is_showing(window):
    source, large = np.zeros((20, 20, 3), np.uint8), np.zeros((40, 40, 3), np.uint8)
    large[21, 11] = 1, 2, 3
    await show(window, source, Reference.matching(source.shape, large, "large"))
    QTest.mouseMove(window.canvas, QPoint(*map(round, window.state.navigator.view.to_frame((5.75, 10.75)))))
    await until(lambda: window.status.position.text() == "5, 10")

    def copied():
        QTest.keyClick(window.canvas, Qt.Key.Key_C)
        assert window.status.colour.text() == QGuiApplication.clipboard().text()
        return window.status.colour.text()

    QTest.keyPress(window.canvas, Qt.Key.Key_R)
    assert copied() == "#010203"
    QTest.keyRelease(window.canvas, Qt.Key.Key_R)
    assert copied() == "#000000"
    for share, colour in [(0.9, "#010203"), (0.1, "#000000")]:
        wipe = window.tools[WipeTool]
        wipe.active, wipe.chosen_left, wipe.position = True, REFERENCE, share
        assert copied() == colour


async def test_transparency_shows_a_checkerboard(window):
    await show(window, np.zeros((20, 20, 4), np.uint8))
    assert np.unique(on_screen(window)).tolist() == [205, 250]


async def test_a_tall_page_can_be_seen_at_its_end(window):
    pixels = np.zeros((40_000, 1440, 3), np.uint8)
    pixels[-150:, :200] = pictures.page(200, 150)
    await show(window, pixels)
    window.state.navigator.set_zoom(3, glide=False)
    window.state.navigator.centre_on((100, 39_930))
    assert on_screen(window).mean() > 60
    await settled(window)
    assert levels_apart(on_screen(window), fresh(window)) <= 2


async def test_open_drop_and_paste(window, page, tmp_path):
    await until(window.isActiveWindow)
    press(window, "Ctrl+O")
    choose_file(await dialog(QFileDialog), pictures.saved(tmp_path / "<b>first & [*].png", page))
    await until(lambda: window.windowHandle().title() == "<b>first & [*].png — CrispZoom")
    drop(window, pictures.saved(tmp_path / "second.png", page[:50]))
    await until(lambda: window.state.source.name == "second.png")
    QGuiApplication.clipboard().setImage(paintable_image(page[:33, :31].copy()))
    window.commands["paste"].trigger()
    await until(lambda: np.array_equal(window.state.source.pixels, page[:33, :31]))


async def test_what_cannot_be_opened_gets_a_message_and_the_image_stays(window, page, tmp_path):
    await show(window, page)
    (path := tmp_path / "<i>notes.png").write_text("not an image")
    drop(window, path)
    assert "<i>notes.png: not a readable" in await until(window.banner.text)
    assert window.banner.findChild(QLabel).textFormat() == Qt.TextFormat.PlainText
    (text := QMimeData()).setText("words")
    QGuiApplication.clipboard().setMimeData(text)
    press(window, "Ctrl+V")
    QGuiApplication.clipboard().clear()
    assert "neither an image" in window.banner.text()
    assert window.state.source.pixels is page


async def test_a_paste_survives_opening_files(window, page, tmp_path):
    await show(window, page)
    for name in ("a.png", "b.png", "c.png"):
        window.opener.open_file(pictures.saved(tmp_path / name, page[:20]))
        await settled(window)
    press(window, "Backspace")
    assert window.state.source.name == "b.png"
    press(window, "Backspace")
    assert window.state.source.pixels is page


async def test_stepping_through_a_folder_keeps_the_view_and_passes_a_bad_file(window, tmp_path):
    for number in (1, 10):
        pictures.saved(tmp_path / f"shot{number}.png", pictures.page(90, 90, number))
    (tmp_path / "shot2.png").touch()
    window.opener.open_file(tmp_path / "shot1.png")
    await settled(window)
    window.state.navigator.zoom_by(3, (50, 50), glide=False)
    view = window.state.navigator.view
    window.commands["next"].trigger()
    assert "shot2.png: the file is empty" in await until(window.banner.text)
    window.commands["next"].trigger()
    await until(lambda: window.state.source.name == "shot10.png")
    assert window.state.navigator.view == view


async def test_a_file_that_changes_is_reloaded(window, page, tmp_path):
    window.opener.open_file(path := pictures.saved(tmp_path / "a.png", page))
    await settled(window)
    for pixels in (255 - page, page // 2):
        pictures.saved(tmp_path / "draft.png", pixels).replace(path)
        await until(lambda: np.array_equal(window.state.source.pixels, pixels))  # noqa: B023
    assert not window.state.can_go_back
    await show(window, page)
    pictures.saved(path, page // 3)
    window.commands["back"].trigger()
    await until(lambda: np.array_equal(window.state.source.pixels, page // 3))


async def test_the_overview_map_appears_when_zoomed_in_and_goes_where_it_is_clicked(window, page):
    window.state.overview = True
    await show(window, page)
    [overview] = [child for child in window.canvas.children() if child.isWidgetType()]
    assert not overview.isVisible()
    window.state.navigator.set_zoom(20, glide=False)
    QTest.mouseClick(overview, Qt.MouseButton.LeftButton, pos=QPoint(overview.width() // 4, overview.height() // 2))
    view = window.state.navigator.view
    assert view.to_source(view.centre) == pytest.approx((50, 75), abs=1)


async def test_shift_drag_selects_source_pixels(window, page):
    await show(window, page)
    corners = [tuple(map(round, window.state.navigator.view.to_frame(point))) for point in ((60.5, 90.5), (20.5, 10.5))]
    drag(window.canvas, *corners, Qt.KeyboardModifier.ShiftModifier)
    assert window.tools[SelectTool].selection == Rect(20, 10, 61, 91)
    press(window, "Esc")
    assert window.tools[SelectTool].selection is None


async def test_the_toolbar_offers_three_looks_and_names_their_methods_in_tooltips(window, page):
    await show(window, page)
    buttons = [
        button for button in window.toolbar.findChildren(QToolButton) if button.isVisible() and button.icon().isNull()
    ]
    assert [button.text() for button in buttons] == ["Sharp", "Smooth", "Raw pixels"]
    assert buttons[0].toolTip() == "Sharp: ITSRN++ (3)"
    buttons[2].click()
    await settled(window)
    assert np.array_equal(on_screen(window), fresh(window, "nearest"))


@pytest.mark.parametrize("width", [200, 420, 640, 800])
async def test_the_status_bar_drops_whole_fields_and_cuts_none(window, page, width):
    await show(window, page)
    window.tools[SelectTool].selection = Rect(20, 10, 161, 121)
    window.resize(width, 400)
    await until(lambda: window.status.width() == width)
    fields = [label for label in window.status.findChildren(QLabel) if label.isVisible()]
    assert {window.status.zoom, window.status.readiness} <= set(fields)
    assert (window.status.detail in fields) == (width > 200)
    for label in fields:
        assert label.fontMetrics().horizontalAdvance(label.text()) <= label.contentsRect().width()
        assert window.status.rect().contains(label.geometry())
        assert not any(label.geometry().intersects(other.geometry()) for other in fields if other is not label)


async def test_an_unselected_radio_button_shows_in_the_dark_theme(window):
    window.theme.choose("dark")
    assert np.ptp(pixels_of(QRadioButton(window).grab().toImage()).mean(-1)) > 50


async def test_every_control_has_a_name_and_no_key_serves_twice(window):
    window.opener.open_sample()
    await until(lambda: window.panel.cells)
    for control in [
        found for kind in (QAbstractButton, QComboBox, QAbstractSpinBox) for found in window.findChildren(kind)
    ]:
        assert not control.isVisible() or control.accessibleName() or control.text()
    keys = [key.toString() for action in window.commands.values() for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
    window.commands["keys"].trigger()
    (await dialog(QDialog)).reject()


async def test_settings_of_format_1_are_read_and_kept(window, tmp_path):
    path = shutil.copy(Path(__file__).parent.parent / "data" / "format-1-settings.ini", tmp_path / "old.ini")
    for _ in range(2):
        other = Window(State("cpu"), settings := Settings(path))
        try:
            state = other.state
            assert (other.theme.name, state.panel_open, state.protocol.name) == ("dark", True, "natural")
            assert (state.pixel_grid, state.overview, other.width()) == (True, False, 900)
            assert [path.name for path in settings.recent] == ["b, снимок.png", "a.png"]
        finally:
            other.show()
            other.close()
            await other.shut_down()
            other.deleteLater()


async def test_a_pinch_zooms_about_the_fingers(window, page):
    await show(window, page)
    before, at = window.state.navigator.view, QPointF(200, 100)
    kind, device = Qt.NativeGestureType.ZoomNativeGesture, QPointingDevice.primaryPointingDevice()
    QGuiApplication.sendEvent(window.canvas, QNativeGestureEvent(kind, device, 2, at, at, at, 0.5, QPointF()))
    after = window.state.navigator.view
    assert (after.scale, *after.to_source((200, 100))) == pytest.approx(
        (1.5 * before.scale, *before.to_source((200, 100)))
    )
