"""Panels that are mostly text: prose, code, lists, tables and forms."""

from random import Random

from engine.training.scenes import colours
from engine.training.scenes.canvas import MASTER_SCALE, Box, Canvas, Colour
from engine.training.scenes.fonts import FontLibrary
from engine.training.scenes.graphics import draw_shape
from engine.training.scenes.pixel_art import draw_bevelled
from engine.training.scenes.scripts import ICONS
from engine.training.scenes.text import Pen, icon_pen, text_pen


def draw_prose(canvas: Canvas, rng: Random, fonts: FontLibrary, box: Box, behind: Colour) -> None:
    pen, ink = text_pen(rng, fonts), colours.ink(rng, behind, accent_share=0.2)
    for baseline in _baselines(rng, box, pen, spacing=(1.1, 1.6)):
        if rng.random() < 0.15:
            ink = colours.ink(rng, behind)
        start = box.x + rng.uniform(0, 3)
        end = pen.write(canvas, start, baseline, _words(rng, pen, 12), ink, box.x + box.width)
        if rng.random() < 0.1:
            canvas.fill(Box(int(start), baseline + rng.randint(1, 2), int(end - start), 1), ink)


def draw_code(canvas: Canvas, rng: Random, fonts: FontLibrary, box: Box, behind: Colour) -> None:
    """Draw each word in its own colour, with some of them selected."""
    pen, right = text_pen(rng, fonts), box.x + box.width
    inks = [colours.ink(rng, behind, accent_share=0.7) for _ in range(4)]
    for baseline in _baselines(rng, box, pen, spacing=(1.15, 1.5)):
        x = box.x + rng.uniform(0, 8)
        if rng.random() < 0.2:
            selection = Box(rng.randint(box.x, right), baseline - round(pen.size), 40, round(pen.size * 1.25))
            canvas.fill(selection, colours.near(rng, behind))
        for _ in range(8):
            if x < right:
                x = pen.write(canvas, x, baseline, _words(rng, pen, 1) + " ", rng.choice(inks), right)


def draw_list(canvas: Canvas, rng: Random, fonts: FontLibrary, box: Box, behind: Colour) -> None:
    """Draw a menu, a tree or a toolbar, in which icons come before each label."""
    pen, ink = text_pen(rng, fonts), colours.ink(rng, behind)
    icon_size = rng.choice([12, 14, 16, 16, 18, 20, 24])
    for baseline in _baselines(rng, box, pen, spacing=(1.5, 2.0)):
        x = box.x + rng.randint(1, 6)
        for _ in range(rng.choice([1, 1, 2, 4])):
            _draw_icon(canvas, rng, fonts, Box(x, baseline - icon_size + 3, icon_size, icon_size), behind)
            x += icon_size + rng.randint(3, 7)
        pen.write(canvas, x, baseline, _words(rng, pen, 3), ink, box.x + box.width)


def draw_table(canvas: Canvas, rng: Random, fonts: FontLibrary, box: Box, behind: Colour) -> None:
    pen, ink = text_pen(rng, fonts), colours.ink(rng, behind)
    rule = colours.near(rng, behind) if rng.random() < 0.6 else colours.ink(rng, behind)
    columns = range(box.x + rng.randint(0, 10), box.x + box.width, rng.randint(28, 60))
    for baseline in _baselines(rng, box, pen, spacing=(1.4, 1.9)):
        bottom, height = baseline + round(pen.size * 0.35), round(pen.size * 1.4) - 1
        if rng.random() < 0.3:
            canvas.fill(Box(box.x, bottom - height, box.width, height), colours.near(rng, behind, most=22))
        canvas.fill(Box(box.x, bottom, box.width, 1), rule)
        for x in columns:
            pen.write(canvas, x + 3, baseline, _words(rng, pen, 1), ink, x + columns.step - round(pen.size))
    for x in columns:
        canvas.fill(Box(x, box.y, 1, box.height), rule)


def draw_form(canvas: Canvas, rng: Random, fonts: FontLibrary, box: Box, behind: Colour) -> None:
    """Draw buttons, fields and badges, which are rounded or bevelled boxes with a label."""
    pen, classic = text_pen(rng, fonts), rng.random() < 0.45
    for baseline in _baselines(rng, box, pen, spacing=(1.9, 2.4)):
        x = box.x + rng.randint(-8, 6)
        while x < box.x + box.width:
            control = Box(x, baseline - round(pen.size * 1.15), rng.randint(14, 70), round(pen.size * 1.65))
            face = rng.choice([behind, colours.near(rng, behind), colours.background(rng), colours.accent(rng)])
            border = rng.choice([face, colours.near(rng, face), colours.ink(rng, behind)])
            radius, thickness = rng.choice([0, 2, 3, 4, 6, 8, 30]), rng.choice([1, 1, 1, 2])
            if classic:
                draw_bevelled(canvas, rng, control, face)
            else:
                _draw_rounded(canvas, control, radius, border)
                _draw_rounded(canvas, control.inset(thickness), max(0, radius - thickness), face)
            right = x + control.width - round(pen.size)
            pen.write(canvas, x + 5, baseline, _words(rng, pen, 2), colours.ink(rng, face), right)
            x += control.width + rng.randint(2, 9)


def _draw_rounded(canvas: Canvas, box: Box, radius: int, colour: Colour) -> None:
    width, height = box.master_size
    with canvas.shape(box, colour) as draw:
        draw.rounded_rectangle((0, 0, width - 1, height - 1), radius * MASTER_SCALE, fill=255)


def _draw_icon(canvas: Canvas, rng: Random, fonts: FontLibrary, box: Box, behind: Colour) -> None:
    if rng.random() < 0.35 or not fonts.writes(ICONS):
        for _ in range(rng.randint(1, 3)):
            draw_shape(canvas, rng, box, colours.accent(rng))
    else:
        ink, baseline = colours.ink(rng, behind, accent_share=0.5), box.y + round(box.height * 0.85)
        icon_pen(rng, fonts, box.width).write(canvas, box.x, baseline, rng.choice(ICONS.letters), ink, box.x + 1)


def _baselines(rng: Random, box: Box, pen: Pen, spacing: tuple[float, float]) -> range:
    first = box.y + round(pen.size * rng.uniform(0.8, 1.2))
    return range(first, box.y + box.height + round(pen.size / 2), round(pen.size * rng.uniform(*spacing)))


def _words(rng: Random, pen: Pen, count: int) -> str:
    return " ".join(pen.script.word(rng) for _ in range(count))
