"""Finds what differs between two versions of a screen. Their top left corners coincide, and nothing is resampled."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from engine.geometry import EMPTY, Rect
from engine.images import Pixels, flatten
from engine.images.pixels import strips

_SMALLEST_CELL = 16
"""Differences in touching cells of this side are one place, so that a changed sentence is not one for each letter."""
_MOST_CELLS = 40_000


@dataclass(frozen=True, eq=False)
class Differences:
    levels: NDArray[np.uint8]
    """Each pixel that both versions have holds here the largest difference in any of its channels."""
    count: int
    """This many of those pixels differ."""
    places: tuple[Rect, ...]
    """These rectangles hold the pixels that differ, from the top of the image down."""


def find_differences(first: Pixels, second: Pixels) -> Differences:
    """Compare the part that both images have. Colour that is hidden under zero alpha does not count."""
    shared = Rect.of_array(first.shape) & Rect.of_array(second.shape)
    first, second = first[shared.slices], second[shared.slices]
    levels = np.zeros((shared.height, shared.width), np.uint8)
    backgrounds = (0, 255) if 4 in (first.shape[2], second.shape[2]) else (255,)
    for rows, background in product(strips(shared.width, shared.height), backgrounds):
        one, other = flatten(first[rows], background), flatten(second[rows], background)
        distance = np.maximum(one, other) - np.minimum(one, other)
        for channel in range(3):
            np.maximum(levels[rows], distance[..., channel], out=levels[rows])
    return Differences(levels, int(np.count_nonzero(levels)), _places(levels))


def _places(levels: NDArray[np.uint8]) -> tuple[Rect, ...]:
    """Group the cells that hold a difference with their neighbours, and box the differences in each group."""
    side = max(_SMALLEST_CELL, math.ceil(math.sqrt(levels.size / _MOST_CELLS)))
    by_row = np.maximum.reduceat(levels, np.arange(0, levels.shape[0], side), axis=0)
    by_cell = np.maximum.reduceat(by_row, np.arange(0, levels.shape[1], side), axis=1)
    unvisited, places = {(row, column) for row, column in np.argwhere(by_cell).tolist()}, []
    while unvisited:
        waiting, cells = [unvisited.pop()], EMPTY
        while waiting:
            row, column = waiting.pop()
            cells |= Rect.of_size(1, 1, column, row)
            neighbours = unvisited.intersection(product(range(row - 1, row + 2), range(column - 1, column + 2)))
            unvisited -= neighbours
            waiting += neighbours
        places.append(_tightened(cells.scaled(side), levels))
    return tuple(sorted(set(places), key=lambda place: (place.top, place.left)))


def _tightened(rect: Rect, levels: NDArray[np.uint8]) -> Rect:
    columns, rows = (np.flatnonzero(levels[rect.slices].any(axis)).tolist() for axis in (0, 1))
    return Rect(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1).moved(rect.left, rect.top)
