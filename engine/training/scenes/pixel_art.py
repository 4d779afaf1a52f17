"""Content whose truth is its own pixels enlarged: dithering, bevels, dotted lines and sprites.

Without it a network takes such patterns for a reduced image, and drives them to black and white.
"""

from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.training.scenes import colours
from engine.training.scenes.canvas import Box, Canvas, Colour

_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) / 16
_CLASSIC: list[Colour] = [(0, 0, 0), (128, 128, 128), (192, 192, 192), (223, 223, 223), (255, 255, 255)]


def draw_pixel_art(canvas: Canvas, rng: Random, box: Box, behind: Colour) -> None:
    for _ in range(rng.randint(5, 10)):
        x, y = box.x + rng.randint(-8, box.width), box.y + rng.randint(-8, box.height)
        place = Box(x, y, rng.randint(8, 40), rng.randint(8, 30))
        shades = [behind, colours.near(rng, behind), colours.ink(rng, behind), colours.background(rng)]
        palette = [*rng.choice([_CLASSIC, shades]), *(colours.accent(rng) for _ in range(rng.randint(0, 3)))]
        rng.shuffle(palette)
        indices = rng.choice([_dither, _bevel, _bevel, _stripes, _sprite])(rng, place.height, place.width)
        pixels = np.array(palette, np.uint8)[indices % len(palette)]
        canvas.paste(place, Image.fromarray(pixels), Image.Resampling.NEAREST)


def draw_dithering(canvas: Canvas, rng: Random, box: Box, behind: Colour) -> None:
    """Draw a background for text."""
    palette = np.array([behind, colours.near(rng, behind)], np.uint8)
    canvas.paste(box, Image.fromarray(palette[_dither(rng, box.height, box.width)]), Image.Resampling.NEAREST)


def draw_bevelled(canvas: Canvas, rng: Random, box: Box, face: Colour) -> None:
    """Draw a raised or sunken control in the classic style."""
    for depth in range(rng.randint(1, 3)):
        ring = box.inset(depth)
        light, dark = rng.sample([*_CLASSIC, face, colours.near(rng, face)], 2)
        canvas.fill(ring, dark)
        canvas.fill(ring._replace(width=ring.width - 1, height=ring.height - 1), light)
    canvas.fill(ring.inset(1), face)


def _dither(rng: Random, height: int, width: int) -> NDArray[np.int64]:
    rows, columns = np.mgrid[:height, :width]
    tone = rng.choice([0.5, 0.5, 0.25, rng.random(), columns / width])
    return np.asarray(tone > _BAYER[rows % 4, columns % 4], np.int64)


def _bevel(rng: Random, height: int, width: int) -> NDArray[np.int64]:
    indices = np.zeros((height, width), np.int64)
    for depth in range(rng.randint(1, 3)):
        ring = indices[depth : height - depth, depth : width - depth]
        ring[0] = ring[:, 0] = rng.randint(1, 5)
        ring[-1] = ring[:, -1] = rng.randint(1, 5)
    return indices


def _stripes(rng: Random, height: int, width: int) -> NDArray[np.int64]:
    """Draw the one-pixel lines, solid or dashed, of grips, focus rectangles and rulers."""
    rows, columns = np.mgrid[:height, :width]
    across, along = rng.choice([(rows, columns), (columns, rows)])
    dash = rng.choice([1, 1, 2, 3, 99, 99])
    lines = across % rng.randint(2, 8)
    return np.asarray(np.where((lines < rng.randint(1, 2)) & (along // dash % 2 == 0), lines + 1, 0), np.int64)


def _sprite(rng: Random, height: int, width: int) -> NDArray[np.int64]:
    indices = np.zeros((height, width), np.int64)
    for _ in range(rng.randint(6, 24)):
        y, x = rng.randrange(height), rng.randrange(width)
        indices[y : y + rng.choice([1, 1, 2, 5, 9]), x : x + rng.choice([1, 1, 2, 5, 9])] = rng.randint(0, 7)
    return indices
