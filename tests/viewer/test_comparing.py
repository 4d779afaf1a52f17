import json

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QDialog, QDoubleSpinBox, QFileDialog

from engine.evaluation import heat
from engine.images import read_image
from engine.reference import Reference
from tests import pictures
from tests.networks import TINY_PAPER, saved_network
from tests.pictures import levels_apart
from tests.viewer.driving import choose_file, dialog, drag, drop, fresh, on_screen, press, settled, show, until
from viewer.qt_images import pixels_of

SMALL, LARGE = pictures.page(96, 64), pictures.page(96, 64, scale=2)


async def with_reference(window):
    window.state.overview = False
    await show(window, SMALL, Reference.matching(SMALL.shape, LARGE, "large.png"))
    await until(lambda: window.panel.cells)
    await settled(window)


async def scored(window):
    def done():
        by_method = window.panel.scores.by_method
        return tuple(by_method) == window.state.columns and all(t.whole and t.shown for t in by_method.values())

    await until(done)
    return window.panel.scores.by_method


async def test_the_panel_and_the_commands_give_the_same_numbers(window, cli, tmp_path):
    await with_reference(window)
    by_method = await scored(window)
    small, large = pictures.saved(tmp_path / "lr" / "ax2.png", SMALL), pictures.saved(tmp_path / "hr" / "a.png", LARGE)
    compared = json.loads(cli("compare", small, "--reference", large, "--json", "--device", "cpu")[1])
    evaluated = json.loads(
        cli("eval", large.parent, "--lr-dir", small.parent, "--scale", 2, "--json", "--device", "cpu")[1]
    )
    for rows in (compared, evaluated[:3]):
        assert [(row["psnr"], row["ssim"]) for row in rows] == [
            (t.whole.psnr, t.whole.ssim) for t in by_method.values()
        ]
    best = max(by_method, key=lambda method: by_method[method].whole.psnr)
    assert [method for method, cell in window.panel.cells.items() if cell.whole_score.font().bold()] == [best]
    assert f"{compared[2]['gain']:+.2f}" in window.panel.cells["itsrn"].whole_score.text()
    assert "not the authors" in await until(window.panel.cells["lnfsr"].weights.text)


async def test_a_cell_shows_the_middle_of_the_main_view_and_a_click_makes_it_the_main_view(window):
    await with_reference(window)
    window.state.navigator.zoom_by(6.3 / window.state.navigator.view.scale, (77, 120), glide=False)
    view, cell = window.state.navigator.view, window.panel.cells["lnfsr"]
    QTest.mouseClick(cell.sample, Qt.MouseButton.LeftButton)
    await settled(window)
    await until(lambda: cell.renderer.final and cell.renderer.request.view == cell.view())
    assert (window.state.method, window.state.navigator.view) == ("lnfsr", view)
    assert "x4, resampled to x6.3" in cell.timing.text()
    (left, top), shown = view.whole_pixel_shift(cell.view()), pixels_of(cell.sample.grab().toImage())[1:-1, 1:-1]
    main = pixels_of(window.canvas.grab().toImage())[top + 1 :, left + 1 :]
    assert levels_apart(shown, main[: len(shown), : shown.shape[1]]) <= 1


async def test_without_a_reference_there_is_a_hint_and_when_hidden_there_is_no_work(window, monkeypatch):
    await show(window, SMALL)
    press(window, "P")
    await until(lambda: window.panel.cells and all(cell.renderer.final for cell in window.panel.cells.values()))
    assert "Scores need a reference" in window.panel.note.text()
    assert not any(cell.whole_score.isVisible() for cell in window.panel.cells.values())
    press(window, "P")
    keys, submit = [], window.engine.submit
    monkeypatch.setattr(window.engine, "submit", lambda key, *rest: keys.append(key) or submit(key, *rest))
    press(window, "+")
    await settled(window)
    assert set(keys) == set(window.canvas.shown)


async def test_the_wipe_is_dragged(window):
    await with_reference(window)
    press(window, "W")
    drag(window.canvas, (window.canvas.width() // 2, 90), (120, 90))
    await settled(window)
    rows, cut = slice(60, 100), 120 - window.canvas.image_rect().left
    assert levels_apart(on_screen(window)[rows, : cut - 20], fresh(window, "bicubic")[rows, : cut - 20]) <= 1
    assert levels_apart(on_screen(window)[rows, cut + 20 :], fresh(window)[rows, cut + 20 :]) <= 2


async def test_the_reference_and_the_error_map_line_up_with_the_source(window):
    await with_reference(window)
    press(window, "1")
    window.state.navigator.set_zoom(2, glide=False)
    QTest.keyPress(window.canvas, Qt.Key.Key_R)
    await settled(window)
    assert np.array_equal(on_screen(window), LARGE)
    QTest.keyRelease(window.canvas, Qt.Key.Key_R)
    press(window, "D")
    await settled(window)
    error = np.abs((fresh(window, "bicubic").astype(float) - LARGE) @ [65.481, 128.553, 24.966] / 255)
    assert levels_apart(on_screen(window), heat.COLOURS[np.minimum(error.round().astype(int), 64)]) <= 12


async def test_a_reference_is_dropped_on_the_panel_cropped_or_refused(window, tmp_path):
    await show(window, SMALL)
    press(window, "P")
    await until(lambda: window.panel.cells)
    drop(window, pictures.saved(tmp_path / "wrong.png", pictures.noise(100, 100)), at=(700, 250))
    assert "100x100 cannot correspond to a 96x64" in await until(window.banner.text)
    drop(window, pictures.saved(tmp_path / "odd.png", pictures.noise(290, 193)), at=(700, 250))
    await until(lambda: "x3, cropped from 290x193 to 288x192" in window.panel.note.text())
    window.commands["reference-scale"].trigger()
    (asked := await dialog(QDialog)).findChild(QDoubleSpinBox).setValue(3.02)
    asked.accept()
    await until(lambda: window.panel.note.text().endswith("x3.02"))


async def test_any_image_can_be_its_own_reference(window):
    await show(window, LARGE)
    for factor, size in ((2.5, (51, 77)), (4, (32, 48))):
        window.commands["reduce"].trigger()
        (asked := await dialog(QDialog)).findChild(QDoubleSpinBox).setValue(factor)
        asked.findChild(QCheckBox).setChecked(True)
        asked.accept()
        await until(lambda: window.state.source.pixels.shape[:2] == size)  # noqa: B023
    assert np.array_equal(window.state.reference.pixels, LARGE)
    assert 10 < (await scored(window))["bicubic"].whole.psnr < 30
    window.commands["back"].trigger()
    assert window.state.source.pixels is LARGE


async def test_users_methods_become_columns_and_a_bad_one_does_not(window, tmp_path):
    await with_reference(window)
    drop(window, checkpoint := saved_network(tmp_path / "mine.safetensors", TINY_PAPER))
    await until(lambda: checkpoint in window.panel.cells)
    for name, pixels in (("result.png", LARGE), ("wrong.png", LARGE[:50])):
        window.commands["add-method"].trigger()
        choose_file(await dialog(QFileDialog), pictures.saved(tmp_path / name, pixels))
        await settled(window)
    assert "cannot correspond" in window.banner.text()
    assert [entry.whole.psnr for entry in (await scored(window)).values()][4:] == [np.inf]
    await window.comparison.own_methods.add_file(result := pictures.saved(tmp_path / "result.png", 255 - LARGE))
    await until(lambda: (whole := window.panel.scores.by_method[str(result)].whole) and whole.psnr < 10)
    await show(window, LARGE)
    assert window.state.columns[3:] == (checkpoint,)


@pytest.mark.parametrize(("select", "name"), [(False, "figure.png"), (True, "figure.pdf")])
async def test_a_figure_is_saved(window, tmp_path, select, name):
    await with_reference(window)
    if select:
        press(window, "Ctrl+A")
    window.commands["figure"].trigger()
    choose_file(await dialog(QFileDialog), path := tmp_path / name)
    await until(lambda: f"Saved {name}" in window.banner.text())
    assert path.read_bytes().startswith(b"%PDF") if select else read_image(path).shape[1] > 5 * 300
