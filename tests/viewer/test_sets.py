"""Test sets in the window: folders of references and of results, the list, and saved comparisons."""

import gc
import json
import shutil
import warnings
import weakref

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QDoubleSpinBox, QFileDialog, QLineEdit

from engine.evaluation.protocols import PROTOCOLS
from engine.images import read_image
from tests import pictures
from tests.viewer.driving import choose_file, control, dialog, drop, on_screen, press, settled, show, until
from viewer import app
from viewer.compare import result_loader, set_scores
from viewer.qt_images import pixels_of
from viewer.tools.select import SelectTool

NAMES = ["a", "b2", "b10"]
SPOILED = np.s_[80:112, 128:176]
"""Here, the results in `theirs` are much worse than elsewhere."""


def noisy(pixels, levels, seed=0):
    return (pixels + np.random.default_rng(seed).integers(-levels, levels + 1, pixels.shape)).clip(0, 255).astype("u1")


@pytest.fixture
def study(tmp_path):
    """Three pairs at x2. The lead of `ours` over `theirs` is largest for b2, and least for a."""
    for seed, (name, levels) in enumerate(zip(NAMES, (8, 1, 4), strict=True)):
        large = pictures.page(96, 64, seed, scale=2)
        theirs = noisy(large, 10)
        theirs[SPOILED] = noisy(large, 60)[SPOILED]
        pictures.saved(tmp_path / "study" / "Set3" / "HR" / f"{name}.png", large)
        pictures.saved(tmp_path / "study" / "Set3" / "LR" / f"{name}x2.png", pictures.page(96, 64, seed))
        pictures.saved(tmp_path / "study" / "ours" / "x2" / f"{name}_mine_x2.png", noisy(large, levels))
        pictures.saved(tmp_path / "study" / "theirs" / f"{name}.png", theirs)
    return tmp_path / "study"


@pytest.fixture
def view(window, cli, monkeypatch, study):
    """Run the `view` command from the study's folder, in the test's window."""
    monkeypatch.chdir(study)
    monkeypatch.setattr(app, "run", lambda opening, *_: window.tasks.start(opening(window)))

    async def run(*words):
        assert cli(*words) == (0, "", "")
        window.state.overview = False
        await until(window.isActiveWindow)
        await settled(window)

    return run


METHODS = ["--method", "<b>Ours & co=ours/x2", "--method", "Theirs=theirs"]
PAIRED = ["Set3/LR", "--reference", "Set3/HR", *METHODS]


async def listed(window):
    """Wait for the list to fill, and return its texts."""
    model = window.set_list.model
    await until(
        lambda: not window.comparison.set_scores.missing_count and "to come" not in window.set_list.summary.text()
    )
    return [[model.index(row, at).data() for at in range(model.columnCount())] for row in range(model.rowCount())]


async def copied(window, form):
    window.commands[f"table-{form}"].trigger()
    await settled(window)
    return QApplication.clipboard().text() + "\n"


async def whole_psnr(window, method):
    return (await until(lambda: (record := window.panel.scores.by_method.get(method)) and record.whole)).psnr


@pytest.mark.parametrize("ready_made", [True, False])
async def test_the_list_and_its_tables_are_those_of_eval(window, view, cli, tmp_path, ready_made):
    shared = ["--scale", 2, "--method", "bicubic", *METHODS, "--method", "itsrn-fast", "--protocol", "natural"]
    await view(*(["Set3/LR"] if ready_made else ["--jpeg", 90]), "--reference", "Set3/HR", *shared)
    command = [
        "eval",
        "Set3/HR",
        *(["--lr-dir", "Set3/LR"] if ready_made else ["--jpeg", 90]),
        *shared,
        "--device",
        "cpu",
    ]
    lines, rows = await listed(window), json.loads(cli(*command, "--json")[1])
    assert [line[0] for line in lines] == ["Mean", "a.png", "b2.png", "b10.png"]
    for line in lines:
        assert line[2:] == [f"{row['psnr']:.2f}" for row in rows if (row["image"] or "Mean") == line[0]]
    assert [await whole_psnr(window, method) for method in window.state.columns] == [row["psnr"] for row in rows[:4]]
    assert await copied(window, "csv") == cli(*command, "--csv")[1]
    window.commands["table-save"].trigger()
    choose_file(await dialog(QFileDialog), tmp_path / "table.tex")
    await until(lambda: "Saved table.tex" in window.banner.text())
    assert (tmp_path / "table.tex").read_text("utf-8") == cli(*command, "--latex")[1]


async def test_page_down_keeps_the_view_the_reference_and_the_methods_and_lets_go_of_the_rest(window, view, study):
    await view(*PAIRED, "--zoom", 2)
    state, columns, goal = window.state, window.state.columns, window.state.navigator.goal
    await whole_psnr(window, state.method)
    first = weakref.ref(state.results[state.method].pixels)
    press(window, "PgDown")
    await until(lambda: state.source.name == "b2x2.png")
    await settled(window)
    assert (state.columns, state.navigator.goal) == (columns, goal)
    assert np.array_equal(state.reference.pixels, read_image(study / "Set3/HR/b2.png"))
    assert np.array_equal(on_screen(window), read_image(study / "ours/x2/b2_mine_x2.png"))
    press(window, "W")
    label = "<b>Ours & co"
    assert window.status.method.text() == window.panel.cells[state.method].title.text() == label
    assert control(window, "Right of the wipe").currentText() == control(window, "Leader").currentText() == label
    await until(lambda: gc.collect() >= 0 and first() is None, seconds=5)


async def test_one_pair_brings_its_neighbours_references(window, view):
    await view("Set3/LR/ax2.png", "--reference", "Set3/HR/a.png", "--method", "bicubic")
    press(window, "PgUp")
    await until(lambda: "Against b10.png, x2" in window.panel.note.text())
    assert not window.set_list.isVisible()


async def test_the_list_sorts_by_a_lead_a_row_opens_its_image_and_a_key_finds_the_place(window, view):
    await view(*PAIRED)
    await listed(window)
    (rival := control(window, "Rival")).setCurrentText("Theirs")
    rival.activated.emit(rival.currentIndex())
    lines, table = await listed(window), window.set_list.table
    assert [line[0] for line in lines[1:]] == ["b2.png", "b10.png", "a.png"]
    assert float(lines[1][1]) == pytest.approx(float(lines[1][3]) - float(lines[1][4]), abs=0.011)
    table.scrollTo(index := table.model().index(1, 0))
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(index).center())
    await until(lambda: window.state.source.name == "b2x2.png")
    await settled(window)
    press(window, "K")
    await until(lambda: "ahead of Theirs here (place 1 of" in window.banner.text())
    box, goal = window.tools[SelectTool].selection, window.state.navigator.goal
    assert box.left <= 64 and box.top <= 40 and box.right >= 88 and box.bottom >= 56
    assert box.contains(*goal.to_source(goal.centre))
    press(window, "Shift+K")
    await until(lambda: "nowhere behind Theirs" in window.banner.text())
    press(window, "PgDown")
    await until(lambda: window.state.source.name == "b10x2.png")


async def test_a_bad_match_is_named_and_stops_nothing_else(window, view, study, monkeypatch):
    monkeypatch.setattr(set_scores, "_SURVEY_SECONDS", 0.1)
    monkeypatch.setattr(result_loader, "_POLL_MS", 100)
    (study / "ours/x2/a_mine_x2.png").rename(study / "a.png")
    shutil.copy(study / "theirs/b2.png", study / "theirs/b2_again.png")
    pictures.saved(study / "theirs/b10.png", pictures.noise(288, 192))
    pictures.saved(study / "Set3/LR/stray.png", pictures.noise(9, 9))
    await view(*PAIRED)
    lines, model = await listed(window), window.set_list.model
    assert [[text[0].isdigit() for text in line[2:]] for line in lines] == [
        [True, False, False],
        [True, False, True],
        [True, True, False],
        [True, True, False],
        [False, False, False],
    ]
    for place, words in {
        (1, 3): "no result",
        (2, 4): "b2_again.png",
        (3, 4): "288x192",
        (4, 2): "no reference",
    }.items():
        assert words in model.index(*place).data(Qt.ItemDataRole.ToolTipRole)
    assert "a.png: no result for it" in window.canvas.shown[0].problem
    assert window.panel.cells[window.state.method].whole_score.text() == "Image: no score"
    assert "Ours" not in await copied(window, "markdown") and "no mean for <b>Ours & co, Theirs" in window.banner.text()

    (study / "a.png").rename(study / "ours/x2/a.png")
    assert await until(lambda: window.canvas.shown[0].final)
    await until(lambda: model.index(0, 3).data()[0].isdigit())


async def test_a_replaced_result_or_another_protocol_leaves_no_stale_score(window, view, cli, study):
    await view("--reference", "Set3/HR", "--scale", 2, *METHODS)
    await listed(window)
    shutil.copy(study / "Set3/HR/a.png", study / "theirs/a.png")
    window.commands["table-csv"].trigger()
    await until(lambda: "still lacks 1 score" in window.banner.text())
    window.state.protocol = PROTOCOLS["natural"]
    command = "eval Set3/HR --scale 2 --method bicubic --protocol natural --json"
    expected = json.loads(cli(*command.split())[1])[0]["psnr"]
    assert (await listed(window))[1][2::2] == [f"{expected:.2f}", "inf"]
    assert await whole_psnr(window, "bicubic") == expected


async def test_folders_come_by_drop_and_by_menu_and_take_labels(window, study):
    state = window.state
    state.method, state.columns, state.panel_open = "bicubic", ("bicubic",), True
    window.opener.open_file(study / "Set3/LR/b2x2.png")
    await until(lambda: window.panel.cells and window.isActiveWindow())
    drop(window, study / "Set3/HR", at=(700, 250))
    await until(lambda: "Against b2.png" in window.panel.note.text() and window.set_list.isVisible())
    drop(window, study / "ours/x2", at=(700, 250))
    await settled(window)
    window.commands["add-folder"].trigger()
    choose_file(await dialog(QFileDialog), study / "theirs")
    await settled(window)
    assert list(map(state.title_of, state.columns)) == ["Bicubic", "ours", "theirs"]
    state.method = state.columns[1]
    for label in ("theirs", "Ours"):
        window.commands["label"].trigger()
        (asked := await dialog(QDialog)).findChild(QLineEdit).setText(label)
        asked.accept()
        await settled(window)
    assert "called theirs already" in window.banner.text() and state.title_of(state.method) == "Ours"

    window.commands["reduce-folder"].trigger()
    choose_file(await dialog(QFileDialog), study / "Set3/HR")
    (asked := await until(lambda: type(found := QApplication.activeModalWidget()) is QDialog and found)).findChild(
        QDoubleSpinBox
    ).setValue(2)
    asked.accept()
    await until(lambda: state.source.name == "a.png reduced by 2")
    assert await whole_psnr(window, state.method) > 30
    await show(window, pictures.page(96, 64))
    assert state.method == "itsrn" and "found by name" in state.problem_of(state.columns[1])


async def test_eight_methods_and_the_reference_make_a_grid(window, view, study):
    window.setGeometry(0, 0, 1280, 800)
    folders = [shutil.copytree(study / "theirs", study / f"method{number}") for number in range(7)]
    await view("Set3/LR", "--reference", "Set3/HR", *(f"--method={folder}" for folder in folders))
    await until(
        lambda: window.panel.grid.column_count == 3 and all(c.renderer.final for c in window.panel.cells.values())
    )
    cells = [window.panel.reference_cell, *window.panel.cells.values()]
    assert len(cells) == 9 and len({cell.x() for cell in cells}) == len({cell.y() for cell in cells}) == 3
    assert all(cell.visibleRegion().boundingRect() == cell.rect() for cell in cells)


async def test_a_pth_file_is_added_and_gets_a_hint_if_it_is_below_bicubic(window, view, study):
    import torch

    from engine.methods.spandrel_model import import_spandrel

    with warnings.catch_warnings(action="ignore"):
        network = import_spandrel().architectures.Compact.Compact(num_feat=8, num_conv=2, upscale=2)
    torch.save(network.state_dict(), study / "net_g.pth")
    await view(*PAIRED)
    drop(window, study / "net_g.pth")
    await until(lambda: "below bicubic. Check its value range" in window.banner.text())
    assert window.banner.text().startswith("net_g.pth scores")


async def test_a_comparison_is_saved_moved_and_opened_again(window, view, study, tmp_path):
    await view(*PAIRED, "--protocol", "rgb", "--zoom", 7)
    state, ranking = window.state, window.comparison.ranking
    ranking.sort_by_lead(*state.columns[:0:-1])
    press(window, "PgUp")
    await settled(window)
    state.navigator.centre_on((30, 20))
    lines, name, goal = await listed(window), state.source.name, state.navigator.goal
    press(window, "Ctrl+Shift+S")
    choose_file(await dialog(QFileDialog), study / "saved")
    await until(lambda: "Saved saved.json" in window.banner.text())
    assert str(tmp_path) not in (study / "saved.json").read_text()

    await view("Set3/HR/a.png", "--protocol", "screen", "--method", "nearest")
    drop(window, (moved := shutil.copytree(study, tmp_path / "moved")) / "saved.json")
    await until(lambda: state.path == moved / "Set3/LR" / name)
    assert await listed(window) == lines
    assert (state.title_of(state.method), state.protocol.name) == ("<b>Ours & co", "rgb")
    now = state.navigator.goal
    assert now.scale == 7 and now.to_source(now.centre) == pytest.approx(goal.to_source(goal.centre), abs=0.3)

    shutil.rmtree(study / "theirs")
    await view("saved.json")
    assert f"Cannot find Theirs at {study / 'theirs'}" in window.banner.text() and len(state.columns) == 2


@pytest.mark.parametrize("words", ["ax2.png --reference Set3/HR/a.png --scale 2.01", "--reference ax2.png --scale 3"])
async def test_a_single_pair_is_saved_and_opened_again(window, view, study, words):
    shutil.copy(study / "Set3/LR/ax2.png", study)
    await view(*words.split(), "--method", "bicubic")
    state, before = window.state, window.state.reference
    window.commands["comparison-save"].trigger()
    choose_file(await dialog(QFileDialog), study / "pair.json")
    await until(lambda: "Saved pair.json" in window.banner.text())
    window.opener.open_file(study / "pair.json")
    await until(lambda: state.reference is not before)
    assert state.reference.grid == before.grid and np.array_equal(state.reference.pixels, before.pixels)


async def test_a_figure_and_a_copy_take_the_folders_own_result(window, view, study):
    (study / "theirs/a.png").unlink()
    await view(*PAIRED, "--zoom", 2)
    press(window, "Ctrl+A")
    press(window, "Ctrl+C")
    await until(lambda: "Copied" in window.banner.text())
    assert np.array_equal(
        pixels_of(QApplication.clipboard().image())[..., :3], read_image(study / "ours/x2/a_mine_x2.png")
    )
    await until(lambda: not window.tasks.is_running(window.exporter))
    window.commands["figure"].trigger()
    choose_file(await dialog(QFileDialog), study / "figure.svg")
    await until(lambda: "Saved figure.svg" in window.banner.text())
    assert "&lt;b&gt;Ours &amp; co" in (text := (study / "figure.svg").read_text("utf-8")) and "Theirs" not in text


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ('{"crispzoom_comparison": 1, "ima', "it is not JSON"),
        ("[1]", "not a comparison"),
        ({"crispzoom_comparison": 2}, "by a newer CrispZoom"),
        ({"references": "gone"}, "cannot find its references at"),
        ({"scale": None}, "names neither"),
        ({"scale": float("nan")}, '"scale" must be a number'),
        ({"methods": [{"name": "os.system"}]}, 'a method needs a "path"'),
        ({"methods": "bicubic"}, '"methods" must be a list'),
        ({"shown": 3}, "no method number 3"),
        ({"view": {"x": 1}}, '"view" needs'),
    ],
)
def test_a_comparison_that_cannot_be_opened_names_the_cause(cli, tmp_path, contents, cause):
    whole = {"crispzoom_comparison": 1, "references": ".", "scale": 2}
    (path := tmp_path / "saved.json").write_text(
        contents if isinstance(contents, str) else json.dumps(whole | contents)
    )
    status, _, error = cli(path)
    assert status == 1 and error.count("\n") == 1 and "saved.json: " in error and cause in error
