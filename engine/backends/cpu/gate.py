"""The contrast gate of `engine.models.gate`, on 8-bit pixels: which are active, and their descriptions."""

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu.layers import Grid
from engine.backends.cpu.simd import LANES, fma, load, multiply, repeat_second_colour, splat, store, subtract
from engine.backends.cpu.weights import Values
from engine.images import Pixels
from engine.jit import subroutine
from engine.models.gate_settings import CONTRAST_FLOOR, DESCRIPTION_CHANNELS, FLAT_LEVELS


@subroutine
def find_active(pixels: Pixels, margin: int, reach: int, contrast: Pixels, grid: Grid, ends: NDArray[np.intp]) -> None:
    """Give a row to each active pixel within `reach` of the tile, which lies `margin` inside the flat `pixels`.

    Rows go outward ring by ring, so a layer that is needed only r pixels out computes the rows up to `ends[r]`.
    """
    pitch, line = grid.pitch, 3 * grid.pitch
    height = len(pixels) // line
    above, middle, below, spans = pixels, pixels[line:], pixels[2 * line :], contrast[line + 3 :]
    for at in range(np.uint64((height - 2) * line - 6)):
        high = low = middle[at]
        for column in (at, at + np.uint64(3), at + np.uint64(6)):
            high = max(high, above[column], middle[column], below[column])
            low = min(low, above[column], middle[column], below[column])
        spans[at] = high - low
    for position in range(len(grid.row_at)):
        grid.row_at[position] = 0

    end = 1
    for ring in range(reach + 1):
        left, right, top, bottom = margin - ring, pitch - margin + ring, margin - ring, height - margin + ring
        for y in range(top, bottom):
            whole_line = ring == 0 or y == top or y == bottom - 1
            for place in range(y * pitch + left, y * pitch + right, 1 if whole_line else right - left - 1):
                active = _contrast_at(contrast, place) > FLAT_LEVELS
                grid.places[np.uint32(end)], grid.row_at[np.uint32(place)] = place, end * active
                end += active
        ends[ring] = end
    for spare in range(end, end + LANES):  # Rows that a convolution overruns need a place with neighbours.
        grid.places[spare] = margin * pitch + margin


@subroutine
def describe(pixels: Pixels, contrast: Pixels, target: Values, end: int, grid: Grid) -> None:
    """Do as `describe_neighbourhoods` does. Each vector is stored over the end of the one before."""
    for row in range(1, end):
        place, at = grid.places[row], row * DESCRIPTION_CHANNELS
        gain, centre = gain_at(contrast, place), repeat_second_colour(load(pixels, 3 * place - 3))
        for line in range(3):
            neighbours = load(pixels, 3 * (place + (line - 1) * grid.pitch) - 3)
            store(target, at + 9 * line, multiply(subtract(neighbours, centre), 2 / 255 / gain))
        store(target, at + 27, fma(centre, 2 / 255, -1))
        store(target, at + 30, splat(2 * (gain - CONTRAST_FLOOR) - 1))
        store(target, at + 31, splat(2 * CONTRAST_FLOOR / gain - 1))


@subroutine
def gain_at(contrast: Pixels, place: int) -> float:
    return _contrast_at(contrast, place) * (1 / 255) + CONTRAST_FLOOR


@subroutine
def _contrast_at(contrast: Pixels, place: int) -> int:
    return max(contrast[np.uint32(3 * place)], contrast[np.uint32(3 * place + 1)], contrast[np.uint32(3 * place + 2)])
