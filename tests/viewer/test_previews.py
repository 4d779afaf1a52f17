"""The fast network stands in while the best cannot keep up, and only the best is ever final."""

import pytest
from PySide6.QtWidgets import QMessageBox

from engine.models.checkpoint import Checkpoint
from engine.models.itsrn import FAST
from engine.viewport import Viewport
from tests import pictures
from tests.networks import random_network
from tests.pictures import levels_apart
from tests.viewer.driving import dialog, fresh, on_screen, settled, show, until
from viewer.canvas import previews
from viewer.canvas.pictures import PictureMaker, Request
from viewer.qt_images import pixels_of
from viewer.state.rendition import Rendition
from viewer.state.source import LiveFrame, LiveMonitor

PAGE = pictures.page(200, 150)


def watch(window):
    """Returns a list that gets the method of the newest picture, and whether that is final, at each change."""
    seen, [renderer] = [], window.canvas.shown
    window.canvas.changed.connect(lambda: seen.append((renderer.pictures[-1].method.name, window.canvas.is_final)))
    return seen


@pytest.mark.parametrize(("keep_up_seconds", "methods"), [(0, {"itsrn-fast", "itsrn-best"}), (99, {"itsrn-best"})])
async def test_a_zoom_step_is_previewed_only_if_it_is_slow(window, monkeypatch, keep_up_seconds, methods):
    monkeypatch.setattr(previews, "KEEP_UP_SECONDS", keep_up_seconds)
    window.state.overview = False
    await show(window, PAGE)
    seen = watch(window)
    window.state.navigator.set_zoom(5.3, glide=False)
    await settled(window)
    assert {method for method, _ in seen} == methods
    assert {method for method, final in seen if final} == {"itsrn-best"}
    assert levels_apart(on_screen(window), fresh(window, "itsrn-best")) <= 2


async def test_a_pan_keeps_the_best_picture_where_there_is_one(window, monkeypatch):
    window.state.overview = False
    await show(window, PAGE)
    window.state.navigator.set_zoom(6, glide=False)
    await settled(window)
    monkeypatch.setattr(previews, "KEEP_UP_SECONDS", 0)
    monkeypatch.setattr(previews, "_REST_SECONDS", 999)
    window.state.navigator.pan_by(100, 0)
    [renderer] = window.canvas.shown
    await until(lambda: renderer.pictures[-1].stage.name == "PREVIEW")
    shown = on_screen(window)
    assert not window.canvas.is_final
    assert levels_apart(shown[:, :-101], fresh(window, "itsrn-best")[:, :-101]) <= 2
    assert levels_apart(shown[:, -99:], fresh(window, "itsrn-fast")[:, -99:]) <= 2


@pytest.mark.parametrize("remove_first", [False, True])
async def test_a_checkpoint_that_is_overwritten_and_added_again_shows_its_new_weights(window, tmp_path, remove_first):
    window.state.overview = False
    await show(window, PAGE[:40, :60])
    for seed in (1, 2):
        Checkpoint(random_network(FAST, seed)).save(path := tmp_path / "mine.safetensors")
        await window.comparison.own_methods.add_file(path)
        window.state.method = str(path)
        await settled(window)
        assert levels_apart(on_screen(window), fresh(window, str(path))) <= 2
        if remove_first:
            window.state.remove_column(str(path))


async def test_about_has_the_reason_for_the_cpu_and_the_status_bar_only_the_device(window):
    await show(window, PAGE)
    window.commands["about"].trigger()
    box = await dialog(QMessageBox)
    assert "ITSRN++ best runs on: CPU kernels. No GPU is used. The CPU was asked for." in box.text()
    assert window.status.device.text() == "CPU"
    box.reject()


@pytest.mark.parametrize("scale", [2, 2.52])
def test_the_preview_of_a_scrolled_live_frame_reuses_most_of_the_last(scale):
    page, monitor, view = pictures.page(200, 400), LiveMonitor(200, 300), Viewport.of(0, 50, scale, 400, 400)
    scrolling, afresh = (PictureMaker(Rendition("itsrn-fast"), "cpu", follows) for follows in (True, False))
    first, second = (Request(LiveFrame(page[top : top + 300], monitor, (0, 0), 0), view) for top in (0, 16))
    list(scrolling.pictures(first, None))
    assert scrolling.share_to_paint(second) < 0.25
    shown, exact = (pixels_of(list(maker.pictures(second, None))[-1].image) for maker in (scrolling, afresh))
    assert abs(shown.astype(int) - exact).mean() < (0.1 if scale == 2 else 5)  # That is half a device pixel.
