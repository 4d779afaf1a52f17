import numpy as np
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QDoubleSpinBox, QFileDialog, QLabel, QRadioButton

from engine import Zoom
from engine.geometry import Rect
from engine.images import read_image
from tests import pictures
from tests.pictures import levels_apart
from tests.viewer.driving import choose_file, dialog, engine_stalled, fresh, press, settled, show, until
from viewer.export_dialog import ExportDialog, Extent
from viewer.qt_images import pixels_of


async def ask(window, extent, scale=2):
    window.commands["save"].trigger()
    asked = await dialog(ExportDialog)
    asked.findChildren(QRadioButton)[list(Extent).index(extent)].click()
    asked.findChild(QDoubleSpinBox).setValue(scale)
    return asked, next(label for label in asked.findChildren(QLabel) if label.accessibleName() == "Output size").text()


async def save(window, asked, path):
    asked.accept()
    choose_file(await dialog(QFileDialog), path)
    await settled(window)


async def test_the_view_is_copied_once_it_is_sharp_and_without_overlays(window, page):
    await show(window, page)
    window.state.choose(pixel_grid=True, selection=Rect(90, 60, 110, 80))
    window.state.navigator.set_zoom(12)
    press(window, "Ctrl+C")
    await until(lambda: "Copied" in window.banner.text())
    assert levels_apart(pixels_of(QGuiApplication.clipboard().image()), fresh(window)) <= 2


async def test_a_selection_is_saved_at_any_scale(window, page, tmp_path):
    await show(window, page)
    window.state.choose(selection=Rect(10, 20, 50, 40))
    asked, size = await ask(window, Extent.ENLARGED, 7.25)
    assert size == "290 × 145 pixels"
    await save(window, asked, tmp_path / "out")
    assert levels_apart(read_image(tmp_path / "out.png"), Zoom(page, device="cpu").render(10, 20, 7.25, 290, 145)) <= 2


async def test_source_pixels_keep_their_alpha(window, tmp_path):
    await show(window, pixels := pictures.noise(30, 20, channels=4))
    await save(window, (await ask(window, Extent.SOURCE))[0], tmp_path / "out.png")
    assert np.array_equal(read_image(tmp_path / "out.png"), pixels)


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


async def test_closing_waits_for_an_export(window, page, tmp_path):
    await show(window, page)
    with engine_stalled(window):
        (await ask(window, Extent.ENLARGED))[0].accept()
        choose_file(await dialog(QFileDialog), tmp_path / "out.png")
        await until(lambda: window.exporter.under_way)
        assert not window.close()
    await until(window.isHidden)
    assert read_image(tmp_path / "out.png").shape == (300, 400, 3)
