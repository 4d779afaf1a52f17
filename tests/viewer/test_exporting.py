from contextlib import asynccontextmanager

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QDoubleSpinBox, QFileDialog, QRadioButton

from engine import Zoom
from engine.geometry import Rect
from engine.images import decode_file, read_image
from engine.inset import BOX_COLOUR
from engine.saving import write_image
from tests import pictures
from tests.pictures import levels_apart
from tests.viewer.driving import choose_file, control, dialog, engine_stalled, fresh, press, settled, show, until
from viewer.files.export_dialog import ExportDialog, Extent
from viewer.qt_images import paintable_image, pixels_of
from viewer.settings import Settings
from viewer.tools.select import SelectTool
from viewer.tools.wipe import WipeTool


async def ask(window, extent, scale=2):
    window.commands["save"].trigger()
    asked = await dialog(ExportDialog)
    asked.findChildren(QRadioButton)[list(Extent).index(extent)].click()
    asked.findChild(QDoubleSpinBox).setValue(scale)
    return asked, control(asked, "Output size").text()


async def save(window, asked, path):
    asked.accept()
    choose_file(await dialog(QFileDialog), path)
    await settled(window)


async def test_the_view_is_copied_once_it_is_sharp_and_without_overlays(window, page):
    await show(window, page)
    window.state.pixel_grid = True
    window.state.navigator.set_zoom(12)
    press(window, "Ctrl+C")
    await until(lambda: "Copied" in window.banner.text() and not window.tasks.is_running())
    assert levels_apart(pixels_of(QGuiApplication.clipboard().image()), fresh(window)) <= 2


async def copied(window):
    window.banner.notify("")
    press(window, "Ctrl+C")
    await until(lambda: "Copied" in window.banner.text() and not window.tasks.is_running())
    return pixels_of(QGuiApplication.clipboard().image())


@pytest.mark.parametrize(("zoom", "scale"), [(0.5, 1), (3, 3), (12, 12)])
async def test_a_selection_is_copied_whole_and_alone(window, page, zoom, scale):
    await show(window, page)
    window.state.pixel_grid = True
    window.tools[SelectTool].selection = Rect(10, 20, 90, 70)
    window.state.navigator.set_zoom(zoom)
    expected = Zoom(page, device="cpu").render(10, 20, scale, 80 * scale, 50 * scale)
    assert levels_apart(await copied(window), expected) <= 2


async def test_a_wipe_is_copied_only_within_the_selection(window, page):
    await show(window, page)
    window.state.method = "nearest"
    window.tools[WipeTool].active, window.tools[WipeTool].position = True, 0.0
    window.tools[SelectTool].selection = Rect(90, 60, 110, 80)
    window.state.navigator.set_zoom(4)
    assert np.array_equal(await copied(window), page[60:80, 90:110].repeat(4, 0).repeat(4, 1))
    window.tools[SelectTool].selection = Rect(0, 0, 5, 5)
    press(window, "Ctrl+C")
    await until(lambda: not window.tasks.is_running())
    assert "out of view" in window.banner.text()


async def test_a_selection_is_saved_at_any_scale(window, page, tmp_path):
    await show(window, page)
    window.tools[SelectTool].selection = Rect(10, 20, 50, 40)
    asked, size = await ask(window, Extent.ENLARGED, 7.25)
    assert size == "290 × 145 pixels"
    await save(window, asked, tmp_path / "out")
    assert levels_apart(read_image(tmp_path / "out.png"), Zoom(page, device="cpu").render(10, 20, 7.25, 290, 145)) <= 2


async def test_an_export_takes_a_method_and_the_next_begins_with_its_scale_and_format(window, page, tmp_path):
    await show(window, page)
    asked, _ = await ask(window, Extent.ENLARGED, 3)
    control(asked, "Method").setCurrentText("Raw pixels: nearest neighbour")
    await save(window, asked, tmp_path / "out.webp")
    assert np.array_equal(read_image(tmp_path / "out.webp"), page.repeat(3, 0).repeat(3, 1))
    assert (window.state.method, Settings(tmp_path / "settings.ini").number("export_scale", 0)) == ("itsrn", 3)
    window.commands["save"].trigger()
    (await dialog(ExportDialog)).accept()
    (await dialog(QFileDialog)).accept()
    await settled(window)
    assert read_image(tmp_path / "test-x3.webp").shape == (450, 600, 3)


async def test_an_inset_has_the_image_whole_the_selection_boxed_and_its_enlargement(window, page):
    await show(window, page)
    press(window, "Ctrl+I")
    assert "select the part" in window.banner.text()
    window.tools[SelectTool].selection = box = Rect(0, 20, 50, 60)
    press(window, "Ctrl+I")
    asked = await dialog(ExportDialog)
    layout = asked.chosen().inset
    assert control(asked, "Preview of the inset").isVisible()
    control(asked, "Copy").click()
    await settled(window)
    sheet = pixels_of(QGuiApplication.clipboard().image())
    is_line = (sheet == BOX_COLOUR).all(-1)
    assert np.array_equal(sheet[layout.box.slices], page[box.slices])
    assert is_line[layout.box.grown(2).slices].sum() == box.grown(2).area - box.area
    assert ((sheet[layout.image.slices] == page).all(-1) | is_line[layout.image.slices]).all()
    assert layout.enlargement.left > layout.image.right
    assert levels_apart(sheet[layout.enlargement.slices], Zoom(page, device="cpu").render(0, 20, 3, 150, 120)) <= 2


async def test_source_pixels_keep_their_alpha(window, tmp_path):
    await show(window, pixels := pictures.noise(30, 20, channels=4))
    await save(window, (await ask(window, Extent.SOURCE))[0], tmp_path / "out.png")
    assert np.array_equal(read_image(tmp_path / "out.png"), pixels)


@pytest.mark.parametrize(("extent", "dpi"), [(Extent.VIEW, 300), (Extent.ENLARGED, 200), (Extent.SOURCE, 100)])
async def test_the_resolution_scales_with_what_is_saved(window, page, tmp_path, extent, dpi):
    window.state.method = "bicubic"
    write_image(tmp_path / "in.png", page, dpi=(100, 100))
    window.opener.open_file(tmp_path / "in.png")
    await settled(window)
    window.state.navigator.set_zoom(3, glide=False)
    await save(window, (await ask(window, extent))[0], tmp_path / "out.png")
    assert decode_file(tmp_path / "out.png").dpi == pytest.approx((dpi, dpi), abs=0.05)


async def test_too_large_an_export_is_refused_in_the_dialog(window, page):
    await show(window, page)
    asked, size = await ask(window, Extent.ENLARGED, 256)
    assert "past the limit" in size
    asked.reject()


async def test_a_cancelled_export_leaves_no_file_and_the_window_usable(window, page, tmp_path):
    await show(window, page)
    folder = tmp_path / "exports"
    folder.mkdir()
    with engine_stalled(window):
        (await ask(window, Extent.ENLARGED, 30))[0].accept()
        progress = []
        window.exporter.progressed.connect(progress.append)
        choose_file(await dialog(QFileDialog), folder / "out.png")
        await until(lambda: progress)
        window.commands["cancel"].trigger()
        await until(lambda: progress[-1] is None)
    window.commands["zoom-in"].trigger()
    await settled(window)
    assert not list(folder.iterdir())


async def test_a_name_with_dots_gets_its_suffix_and_replaces_nothing_unasked(window, page, tmp_path):
    await show(window, page)
    await save(window, (await ask(window, Extent.SOURCE))[0], tmp_path / "Screenshot at 10.15.30")
    (saved := tmp_path / "Screenshot at 10.15.30.png").write_bytes(saved.read_bytes()[:4] + b" mine")
    (await ask(window, Extent.SOURCE))[0].accept()
    choose_file(first := await dialog(QFileDialog), tmp_path / "Screenshot at 10.15.30")
    await until(lambda: QApplication.activeModalWidget() not in (first, None))
    QApplication.activeModalWidget().reject()
    await settled(window)
    assert saved.read_bytes() == b"\x89PNG mine"


@asynccontextmanager
async def closed_during_export(window, path):
    """The export goes on when the block ends."""
    with engine_stalled(window):
        (await ask(window, Extent.ENLARGED))[0].accept()
        choose_file(await dialog(QFileDialog), path)
        await until(lambda: window.exporter.under_way)
        assert not window.close()
        yield
    await until(lambda: not window.tasks.is_running())


async def test_closing_waits_for_an_export(window, page, tmp_path):
    await show(window, page)
    async with closed_during_export(window, tmp_path / "out.png"):
        assert window.isVisible()
    assert window.isHidden()
    assert read_image(tmp_path / "out.png").shape == (300, 400, 3)


@pytest.mark.parametrize("retried", [False, True])
async def test_a_failed_export_calls_the_closing_off(window, page, tmp_path, retried):
    await show(window, page)
    async with closed_during_export(window, tmp_path / "taken.png"):
        (tmp_path / "taken.png").mkdir()
    assert window.banner.text().startswith(str(tmp_path / "taken.png"))
    if retried:
        async with closed_during_export(window, tmp_path / "out.png"):
            assert window.isVisible()
        assert (tmp_path / "out.png").exists()
    else:
        await until(window.isActiveWindow)
        await copied(window)
        assert window.isVisible()


async def test_a_paste_during_the_export_calls_the_closing_off(window, page, tmp_path):
    await show(window, page)
    async with closed_during_export(window, tmp_path / "out.png"):
        QGuiApplication.clipboard().setImage(paintable_image(pictures.noise(30, 20)))
        window.commands["paste"].trigger()
    assert (window.isVisible(), window.state.source.name) == (True, "Pasted image")
    assert (tmp_path / "out.png").exists()
