"""Where two frames of the same size differ."""

import numpy as np
from numpy.typing import NDArray

from engine.geometry import Rect
from engine.images import Pixels, frozen
from engine.jit import kernel

_CELL = 64


def changed_rects(before: Pixels, after: Pixels) -> list[Rect]:
    """Find rectangles that hold every changed pixel: a tight one for each run of changed cells of a coarse grid."""
    cells = Rect.of_array(before.shape).coarsened(_CELL)
    bounds = np.zeros((cells.height, cells.width, 4), np.int32)
    old, new = (frozen(np.ascontiguousarray(pixels).reshape(len(pixels), -1)) for pixels in (before, after))
    _find_bounds(old, new, before.shape[2], bounds)
    rects: list[Rect] = []
    previous = None
    for row, column in np.argwhere(bounds[..., 3]).tolist():
        rect = Rect(*bounds[row, column].tolist())
        rects.append(rects.pop() | rect if previous == (row, column - 1) else rect)
        previous = row, column
    return rects


@kernel
def _find_bounds(before: Pixels, after: Pixels, channels: int, bounds: NDArray[np.int32]) -> None:
    for y in range(len(before)):
        old, new, difference = before[y], after[y], np.uint8(0)
        for at in range(len(old)):
            difference = np.uint8(difference | (old[at] ^ new[at]))
        if not difference:
            continue
        for column in range(bounds.shape[1]):
            first, last = column * _CELL * channels, min((column + 1) * _CELL * channels, len(old)) - 1
            while first <= last and old[first] == new[first]:
                first += 1
            if first <= last:
                while old[last] == new[last]:
                    last -= 1
                box = bounds[y // _CELL, column]
                if not box[3]:
                    box[0], box[1] = first // channels, y
                box[0], box[2], box[3] = min(box[0], first // channels), max(box[2], last // channels + 1), y + 1
