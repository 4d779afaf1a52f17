"""Panels of lines and shapes: charts, diagrams and gradients."""

import math
from random import Random

import numpy as np
from PIL import Image

from engine.training.scenes import colours
from engine.training.scenes.canvas import MASTER_SCALE, Box, Canvas, Colour, Rasteriser


def draw_gradient(canvas: Canvas, rng: Random, box: Box, start: Colour) -> None:
    end = colours.near(rng, start) if rng.random() < 0.7 else colours.accent(rng)
    angle = rng.choice([0, math.pi / 2, rng.uniform(0, math.pi / 2)])
    rows, columns = np.mgrid[: box.height, : box.width]
    along = rows * math.sin(angle) + columns * math.cos(angle)
    pixels = start + along[..., None] / max(1, along.max()) * np.subtract(end, start)
    canvas.paste(box, Image.fromarray(pixels.round().astype(np.uint8)), Image.Resampling.BILINEAR)


def draw_shape(canvas: Canvas, rng: Random, box: Box, ink: Colour) -> None:
    """Draw one filled or outlined shape somewhere in `box`."""
    width, height = box.master_size
    left, top = rng.uniform(0, width * 0.4), rng.uniform(0, height * 0.4)
    bounds = (left, top, rng.uniform(width * 0.6, width - 1), rng.uniform(height * 0.6, height - 1))
    fill, stroke = rng.choice([None, 255]), _stroke(rng)
    with canvas.shape(box, ink) as draw:
        match rng.choice(["ellipse", "ellipse", "rounded", "polygon", "pie"]):
            case "ellipse":
                draw.ellipse(bounds, fill, 255, stroke)
            case "rounded":
                draw.rounded_rectangle(bounds, rng.uniform(0, min(width, height) / 6), fill, 255, stroke)
            case "pie":
                draw.pieslice(bounds, rng.uniform(0, 360), rng.uniform(0, 360), 255)
            case _:
                corners = [(rng.uniform(0, width), rng.uniform(0, height)) for _ in range(rng.randint(3, 5))]
                if fill:
                    draw.polygon(corners, 255)
                else:
                    draw.line([*corners, *corners[:2]], 255, stroke, joint="curve")


def draw_diagram(canvas: Canvas, rng: Random, box: Box, behind: Colour) -> None:
    for _ in range(rng.randint(4, 10)):
        size = rng.randint(6, 48)
        place = Box(box.x + rng.randint(-8, box.width), box.y + rng.randint(-8, box.height), size, size)
        draw_shape(canvas, rng, place, colours.ink(rng, behind, accent_share=0.7))
    _draw_curve(canvas, rng, box, colours.ink(rng, behind))


def draw_chart(canvas: Canvas, rng: Random, box: Box, behind: Colour) -> None:
    grid, step = colours.near(rng, behind), rng.randint(10, 40)
    for y in range(box.y + rng.randrange(step), box.y + box.height, step):
        canvas.fill(Box(box.x, y, box.width, 1), grid)
    if rng.random() < 0.3:
        bar, ink = rng.randint(1, 9), colours.ink(rng, behind, accent_share=0.9)
        for x in range(box.x, box.x + box.width, bar + rng.randint(1, 5)):
            height = rng.randint(1, box.height)
            canvas.fill(Box(x, box.y + box.height - height, bar, height), ink)
    for _ in range(rng.randint(2, 4)):
        _draw_curve(canvas, rng, box, colours.ink(rng, behind, accent_share=0.8))


def _draw_curve(canvas: Canvas, rng: Random, box: Box, ink: Colour) -> None:
    """Draw a wave at any angle, smooth or as a few straight pieces."""
    width, height = box.master_size
    along = np.linspace(-0.7, 0.7, rng.choice([2, 7, 16, 64, 64, 64]))
    across = sum(rng.uniform(0, 0.3) / k * np.sin(along * rng.uniform(2, 7) * k + rng.uniform(0, 7)) for k in (1, 2, 3))
    points = (along + 1j * (across + rng.uniform(-0.3, 0.3))) * np.exp(1j * rng.choice([0, rng.uniform(0, math.pi)]))
    aliased = rng.random() < 0.12
    with canvas.shape(box, ink, Rasteriser(aliased=aliased)) as draw:
        path = [((point.real + 0.5) * width, (point.imag + 0.5) * height) for point in points]
        draw.line(path, 255, MASTER_SCALE if aliased else _stroke(rng), joint="curve")


def _stroke(rng: Random) -> int:
    return round(MASTER_SCALE * rng.choice([0.75, 1, 1, 1, 1.25, 1.5, 2, 3]))
