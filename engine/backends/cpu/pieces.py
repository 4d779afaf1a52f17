"""Divides the source pixels in view into the pieces that threads encode."""

import math
from bisect import bisect_left, bisect_right

from engine import pool
from engine.backends.lowered import WINDOW
from engine.geometry import Rect

_WORKING_BYTES = 120 * 10**6 // min(max(pool.THREADS, 2), 4)
"""Larger pieces waste less on their margins. But a thread would need this much for one in which nothing is flat."""
_SMALLEST_AREA, _LARGEST_AREA = 2500, 40_000


class Pieces:
    """The pieces are as large as will still give every thread two, and are all of about one size."""

    def __init__(self, source_rect: Rect, row_bytes: int) -> None:
        blocks = source_rect.coarsened(WINDOW)
        area = max(
            min(source_rect.area / (2 * pool.THREADS), _WORKING_BYTES / row_bytes, _LARGEST_AREA), _SMALLEST_AREA
        )
        count = max(1, round(source_rect.area / area))
        rows = min(max(round(math.sqrt(count * blocks.height / blocks.width)), 1), count)
        self._xs = _cuts(blocks.left, blocks.width, -(-count // rows))
        self._ys = _cuts(blocks.top, blocks.height, rows)

    def touching(self, source_rect: Rect) -> list[Rect]:
        xs, ys = self._xs, self._ys
        columns = range(bisect_right(xs, source_rect.left) - 1, bisect_left(xs, source_rect.right))
        rows = range(bisect_right(ys, source_rect.top) - 1, bisect_left(ys, source_rect.bottom))
        return [Rect(xs[column], ys[row], xs[column + 1], ys[row + 1]) for row in rows for column in columns]


def _cuts(first_block: int, blocks: int, parts: int) -> list[int]:
    return sorted({(first_block + blocks * part // parts) * WINDOW for part in range(parts + 1)})
