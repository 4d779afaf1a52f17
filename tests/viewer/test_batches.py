"""A technical writer's job: a folder of screenshots, enlarged from the window."""

import pytest
from PySide6.QtWidgets import QFileDialog

from engine.images import read_image
from tests.pictures import noise, saved
from tests.viewer.driving import choose_file, control, dialog, drop, engine_stalled, settled, until
from viewer.files.batch_dialog import BatchDialog


@pytest.fixture
def shots(window, tmp_path):
    window.state.method = "bicubic"
    for name, width in (("a.png", 40), ("b.png", 20), ("de/a.png", 40)):
        saved(tmp_path / "shots" / name, noise(width, 30))
    return tmp_path / "shots"


async def enlarge(window, asked):
    await until(control(asked, "Enlarge").isEnabled)
    control(asked, "Enlarge").click()
    await until(lambda: not window.tasks.is_running())


def results(folder):
    return {path.relative_to(folder).as_posix(): read_image(path).shape[1] for path in folder.rglob("*.*")}


async def test_a_dropped_folder_is_enlarged_with_its_tree_and_the_choices_are_kept(window, shots):
    drop(window, shots)
    asked = await dialog(BatchDialog)
    assert (
        await until(asked.summary.text) == "2 images to enlarge: a.png becomes enlarged/a.png. Subfolders left out: de."
    )
    control(asked, "Take subfolders").click()
    control(asked, "Width").click()
    asked._width.setValue(100)
    control(asked, "Suffix").setText("@2x")
    control(asked, "Format").setCurrentText("WebP")
    await enlarge(window, asked)
    assert results(shots / "enlarged") == {"a@2x.webp": 100, "b@2x.webp": 100, "de/a@2x.webp": 100}
    assert window.banner.text().startswith("3 images enlarged")

    window.commands["batch"].trigger()
    choose_file(await dialog(QFileDialog), shots)
    asked = await dialog(BatchDialog)
    assert (await until(asked.summary.text)).startswith("There is nothing to enlarge. 2 existing results will be kept.")
    assert (control(asked, "Enlarge").isEnabled(), asked.options().width) == (False, 100)
    asked.reject()


@pytest.mark.parametrize(("replacing", "width"), [(False, 7), (True, 80)])
async def test_a_bad_file_is_named_and_a_result_is_replaced_only_if_asked(window, shots, replacing, width):
    saved(shots / "enlarged" / "a.png", noise(7, 7))
    (shots / "bad.png").write_text("nonsense")
    drop(window, *shots.glob("*.png"))
    control(asked := await dialog(BatchDialog), "Replace").setChecked(replacing)
    await enlarge(window, asked)
    assert results(shots / "enlarged") == {"a.png": width, "b.png": 40}
    assert "enlarged, 1 failed" in window.banner.text()
    assert "bad.png: not a readable" in window.banner.text()


async def test_two_unlike_files_are_a_batch_that_spares_its_inputs_and_can_be_compared(window, shots):
    drop(window, shots / "a.png", shots / "b.png")
    control(asked := await dialog(BatchDialog), "Folder").setText(str(shots))
    control(asked, "Replace").click()
    await until(lambda: "is an input" in asked.summary.text())
    assert not control(asked, "Enlarge").isEnabled()
    control(asked, "Compare the two").click()
    await settled(window)
    assert [version.name for version in window.state.versions] == ["a.png", "b.png"]


async def test_an_image_that_is_dropped_with_its_notes_just_opens(window, shots):
    (shots / "notes.txt").write_text("words")
    drop(window, shots / "notes.txt", shots / "a.png")
    await settled(window)
    assert window.state.path == shots / "a.png"


async def test_closing_waits_for_a_batch_and_esc_cancels_it(window, shots):
    drop(window, shots)
    start = control(await dialog(BatchDialog), "Enlarge")
    await until(start.isEnabled)
    with engine_stalled(window):
        start.click()
        await until(lambda: window.exporter.under_way)
        assert control(window, "Export progress").isVisible()
        assert not window.close()
        window.commands["cancel"].trigger()
        await until(lambda: not window.tasks.is_running())
    assert (window.isVisible(), (shots / "enlarged").exists()) == (True, False)
