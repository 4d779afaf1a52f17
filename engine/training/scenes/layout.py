"""Divides a scene into panels and chooses what each one shows."""

import io
from collections.abc import Generator, Iterator
from random import Random

from engine.training.scenes import colours, graphics, pixel_art, widgets
from engine.training.scenes.canvas import MASTER_SCALE, Box, Canvas
from engine.training.scenes.fonts import FontLibrary
from engine.training.scenes.soft import soften_something

_TEXT_PANELS = {
    widgets.draw_prose: 44,
    widgets.draw_code: 18,
    widgets.draw_list: 16,
    widgets.draw_table: 9,
    widgets.draw_form: 20,
}
_PICTURE_PANELS = {graphics.draw_chart: 30, graphics.draw_diagram: 30, pixel_art.draw_pixel_art: 50}
_TEXT_SHARE = 0.82
_SOFTENED_SHARE = 0.16
_SMALLEST_PANEL = 28


def draw_scene(rng: Random, fonts: FontLibrary, size: int) -> Canvas:
    """Draw a random square of an imaginary screen. The same state of `rng` and the same fonts give the same one."""
    canvas = Canvas(size)
    for box in _panels(rng, Box(0, 0, size, size)):
        behind = colours.background(rng)
        if rng.random() < 0.11:
            rng.choices([graphics.draw_gradient, pixel_art.draw_dithering], [8, 3])[0](canvas, rng, box, behind)
        else:
            canvas.fill(box, behind)
        if rng.random() < 0.4:
            border = colours.near(rng, behind) if rng.random() < 0.6 else colours.ink(rng, behind)
            canvas.fill(box._replace(height=1), border)
            canvas.fill(box._replace(width=1), border)
        if rng.random() < _TEXT_SHARE:
            rng.choices(list(_TEXT_PANELS), list(_TEXT_PANELS.values()))[0](canvas, rng, fonts, box, behind)
        else:
            rng.choices(list(_PICTURE_PANELS), list(_PICTURE_PANELS.values()))[0](canvas, rng, box, behind)
    if rng.random() < _SOFTENED_SHARE:
        soften_something(canvas, rng)
    return canvas


def draw_rules(rng: Random, size: int) -> Canvas:
    """Draw a square of plain panels, borders and rules."""
    canvas, behind = Canvas(size), colours.background(rng)
    canvas.fill(Box(0, 0, size, size), behind)
    upright_share, at = rng.choice([0, 0, 1, 1, 0.5]), rng.randint(1, 8)
    while at < size:
        ink = colours.near(rng, behind) if rng.random() < 0.6 else colours.ink(rng, behind)
        if rng.random() < 0.5:
            ink = colours.bluish(rng, ink)
        thickness, start = rng.choice([1, 1, 1, 2, 2, 3, 4, 9]), rng.choice([0, 0, 0, rng.randrange(size // 2)])
        upright = rng.random() < upright_share
        canvas.fill(Box(at, start, thickness, size) if upright else Box(start, at, size, thickness), ink)
        at += thickness + rng.randint(3, 24)
    return canvas


def scene_pairs(rng: Random, fonts: FontLibrary, count: int) -> Generator[dict[int, bytes], None, None]:
    """Yield each scene's PNG files by scale."""
    for _ in range(count):
        scene, files = draw_scene(rng, fonts, 128), (io.BytesIO(), io.BytesIO())
        for image, file in zip((scene.screen, scene.master), files, strict=True):
            image.save(file, "PNG")
        yield {1: files[0].getvalue(), MASTER_SCALE: files[1].getvalue()}


def _panels(rng: Random, box: Box) -> Iterator[Box]:
    """Panels come in order from the top left, so that each panel's background covers what its neighbours spilled."""
    x, y, width, height = box
    if height >= 2 * _SMALLEST_PANEL and rng.random() < 0.6:
        cut = rng.randint(_SMALLEST_PANEL, height - _SMALLEST_PANEL)
        parts = [Box(x, y, width, cut), Box(x, y + cut, width, height - cut)]
    elif width >= 3 * _SMALLEST_PANEL and rng.random() < 0.25:
        cut = rng.randint(_SMALLEST_PANEL, width - _SMALLEST_PANEL)
        parts = [Box(x, y, cut, height), Box(x + cut, y, width - cut, height)]
    else:
        yield box
        return
    for part in parts:
        yield from _panels(rng, part)
