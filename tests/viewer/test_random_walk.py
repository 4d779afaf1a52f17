"""Hundreds of actions in a seeded random order. `--walk` and `--walk-seed` change how many and which."""

import asyncio
import gc
from random import Random

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine import Zoom
from engine.geometry import Rect
from engine.images import flatten
from engine.viewport import Viewport
from tests import pictures
from tests.pictures import levels_apart
from tests.viewer.driving import canvas_point, drag, drop, fresh, settled, until, wheel
from viewer.canvas.renderer import Renderer
from viewer.files.batch_dialog import BatchDialog
from viewer.files.export_dialog import ExportDialog
from viewer.qt_images import pixels_of
from viewer.state.source import LiveFrame, Still
from viewer.tools.select import SelectTool
from viewer.tools.wipe import WipeTool

COMMANDS = """zoom-in zoom-out fit actual pan-left pan-down bicubic lnfsr itsrn itsrn itsrn-best raw truth wipe
wipe-left errors panel pixel_grid overview next previous back select cancel cancel copy colour reference-clear
freeze move-right resize-down compact theme-dark theme-light nearest ruler ruler-copy colour-rgb deselect
selection-move-left selection-resize-up flip flip errors difference-next difference-previous version-last
version-close lead lead-lost set-list table-csv"""


async def test_a_random_walk(window, tmp_path, pytestconfig):
    rng, state, canvas = Random(pytestconfig.getoption("walk_seed")), window.state, window.canvas
    comparer, widgets_at_start = window.comparison.comparer, len(QApplication.allWidgets())
    images = [pictures.page(96, 64), pictures.page(300, 210), pictures.noise(1, 1), pictures.noise(40, 30, channels=4)]
    paths = [pictures.saved(tmp_path / f"{number}.png", pixels) for number, pixels in enumerate(images)]
    paths += [reference := pictures.saved(tmp_path / "big.png", pictures.page(96, 64, scale=2)), tmp_path / "gone.png"]

    for folder in ("references", "results"):
        for number in (0, 1):
            pictures.saved(tmp_path / folder / f"{number}.png", images[number].repeat(2, 0).repeat(2, 1))

    def point():
        return rng.randrange(canvas.width()), rng.randrange(canvas.height())

    def export():
        source, view = state.source, Viewport.enlarging(state.source.rect, rng.uniform(0.5, 5))
        work = window.exporter.deliver(lambda: window.exporter.enlarged(source, view), tmp_path / "out" / "export.png")
        window.tasks.start(work, key=window.exporter)

    async def answer_dialog():
        """Copy an inset or run a batch. The dialog does not open if another export is running."""
        rng.choice([window.commands["inset"].trigger, lambda: drop(window, *rng.sample(paths[2:], 3))])()
        await asyncio.sleep(0.02)
        if isinstance(asked := QApplication.activeModalWidget(), BatchDialog):
            await until(asked.summary.text)
            asked.accept()
        elif asked:
            asked.done(ExportDialog.COPY)

    def drag_selection():
        if selection := window.tools[SelectTool].selection:
            drag(
                canvas,
                canvas_point(window, selection.left + rng.choice([0, 0.5]) * selection.width, selection.top),
                point(),
            )

    def live():
        region = Rect.of_size(
            rng.randint(1, 200), rng.randint(1, 200), rng.randrange(-50, 700), rng.randrange(-50, 400)
        )
        window.capturer.start(window.capturer.live(region, follow=rng.random() < 0.3))

    actions = {
        lambda: window.commands[rng.choice(COMMANDS.split())].trigger(): 50,
        lambda: wheel(canvas, *point(), rng.randint(-4, 4)): 18,
        lambda: drag(canvas, point(), point()): 10,
        lambda: drag(canvas, point(), point(), Qt.KeyboardModifier.ShiftModifier): 4,
        lambda: drag(canvas, point(), point(), Qt.KeyboardModifier.ControlModifier): 2,
        drag_selection: 2,
        lambda: window.opener.open_versions(*rng.sample(paths, 2)): 4,
        answer_dialog: 2,
        lambda: window.resize(rng.randint(500, 800), rng.randint(300, 500)): 4,
        lambda: window.opener.open_file(rng.choice(paths)): 5,
        lambda: comparer.start(comparer.load_reference(reference)): 3,
        lambda: state.is_live or comparer.start(comparer.reduce(state.source, rng.choice([2, 2.5]), 80)): 2,
        lambda: comparer.start(comparer.load_references(tmp_path / "references")): 2,
        lambda: window.tasks.start(window.comparison.own_methods.add_folder(tmp_path / "results")): 1,
        lambda: state.choose_method(rng.choice(state.columns)): 3,
        lambda: window.comparison.ranking.sort_by(rng.choice(window.set_list.model.keys or ["name"])): 1,
        export: 2,
        live: 0.6,
    }

    window.opener.open_file(paths[0])
    await settled(window)
    for step in range(1, pytestconfig.getoption("walk") + 1):
        if asyncio.iscoroutine(result := rng.choices(list(actions), list(actions.values()))[0]()):
            await result
        await asyncio.sleep(rng.choice([0, 0, 0, 0.002, 0.02]))
        if step % 100 == 0:
            await settled(window)
            window.capturer.freeze()
            window.tools[WipeTool].active = False
            state.held, state.errors, state.method = None, False, rng.choice(["itsrn", "bicubic"])
            await settled(window)
            if not (rect := canvas.snapshot_rect(state.source.rect)).is_empty:  # The other version may fill the view.
                shown = pixels_of(canvas.snapshot(state.source.rect))
                expected = fresh(window, state.method)[rect.within(canvas.image_rect()).slices]
                assert levels_apart(flatten(shown), flatten(expected)) <= 3, f"after {step} actions"
                del shown, expected

    gc.collect()
    alive = {
        kind: sum(type(thing) is kind for thing in gc.get_objects()) for kind in (Zoom, Renderer, Still, LiveFrame)
    }
    # A renderer that previews has two Zooms, and each of two versions has its own renderers.
    assert alive[Zoom] <= 24 and alive[Renderer] <= 12 and alive[Still] + alive[LiveFrame] <= 50, alive
    assert len(QApplication.allWidgets()) < widgets_at_start + 100  # The panel may have eight cells, of nine widgets.
