"""Groups the pixels that changed into spots, as a reader would: a typed word is one spot, and a clock is another.

This needs no compiled kernel, so the screen is watched from the first moment even while those are being compiled.
"""

import numpy as np
from numpy.typing import NDArray

from engine.geometry import Rect
from engine.images import Pixels

_ROW_GAP = 4
_COLUMN_GAP = 32


def changed_spots(before: Pixels, after: Pixels) -> list[Rect]:
    """Return tight rectangles around the differences between two RGB pictures, parted where they lie well apart."""
    differs = (before != after).reshape(len(before), -1)
    spots = []
    for top, bottom in _runs(differs.any(1), _ROW_GAP):
        for first, end in _runs(differs[top:bottom].any(0), 3 * _COLUMN_GAP):
            for upper, lower in _runs(differs[top:bottom, first:end].any(1), _ROW_GAP):
                columns = first + np.flatnonzero(differs[top + upper : top + lower, first:end].any(0))
                spots.append(Rect(int(columns[0]) // 3, top + upper, int(columns[-1]) // 3 + 1, top + lower))
    return spots


def _runs(flags: NDArray[np.bool_] | np.bool_, gap: int) -> list[tuple[int, int]]:
    """Return the start and the end of each run of true flags. A run goes on over as many as `gap` false ones."""
    if not (places := np.flatnonzero(flags)).size:
        return []
    breaks = np.flatnonzero(np.diff(places) > gap + 1)
    starts, lasts = [places[0], *places[breaks + 1]], [*places[breaks], places[-1]]
    return [(int(start), int(last) + 1) for start, last in zip(starts, lasts, strict=True)]
