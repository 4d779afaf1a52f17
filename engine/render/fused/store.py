"""The cache of codes for one image: only active pixels take room in it."""

import threading
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from engine.geometry import EMPTY, Rect
from engine.render.fused.attention import WINDOW
from engine.render.fused.encoder import MAX_TILE
from engine.render.fused.simd import LANES, load, store
from engine.render.fused.weights import Values, aligned_empty
from engine.render.jit import kernel

_BLOCKS = MAX_TILE // WINDOW
_LEAST_TILES = 20
"""There is always room for more source tiles than one tile of the frame can touch."""


@dataclass
class _SourceTile:
    rows: NDArray[np.int32] = field(default_factory=lambda: np.zeros((MAX_TILE, MAX_TILE), np.int32))
    """Each pixel's row of codes. Zero is flat; so is a negative row, which the pixel keeps for when it changes back."""
    current: NDArray[np.bool_] = field(default_factory=lambda: np.zeros((_BLOCKS, _BLOCKS), np.bool_))
    """Which blocks, each the size of an attention window, are encoded and unchanged since."""


class CodeStore:
    """Tiles are the cells of a grid fixed to the image, and a rectangle given to `missing` or `insert` lies in one.

    `insert` and `rows` may be called from any thread; the rest only from the owner's.
    """

    def __init__(self, pixel_count: int, code_width: int, dtype: np.dtype[np.generic], budget_bytes: int) -> None:
        self._width, self._row_bytes = code_width, code_width * dtype.itemsize
        self._budget_bytes = max(budget_bytes, _LEAST_TILES * MAX_TILE**2 * self._row_bytes)
        self._capacity = min(pixel_count, self._budget_bytes // self._row_bytes)
        self._can_overflow = self._capacity < pixel_count
        self._lock = threading.Lock()
        self.codes = aligned_empty((1 + self._capacity) * code_width, dtype)  # Pages are only taken as they are used.
        self.codes[:code_width] = 0
        self.clear()

    def clear(self) -> None:
        self._tiles: dict[Rect, _SourceTile] = {}
        self._end = 1

    def has_room(self, pixel_count: int) -> bool:
        """Whether this many more pixels are sure to fit, even if all are active."""
        index_bytes = len(self._tiles) * MAX_TILE**2 * 4
        needed_bytes = (self._end + pixel_count) * self._row_bytes + index_bytes
        return not self._can_overflow or needed_bytes <= self._budget_bytes

    def missing(self, cell: Rect, source_rect: Rect) -> Rect:
        """The smallest rectangle of whole blocks to encode so that all of `source_rect` is current."""
        blocks = source_rect.within(cell).coarsened(WINDOW)
        if cell not in self._tiles:
            self._tiles[cell] = _SourceTile()
        else:
            current = self._tiles[cell].current[blocks.slices]
            if current.all():
                return EMPTY
            rows, columns = (np.flatnonzero(~current.all(axis)).tolist() for axis in (1, 0))
            blocks = Rect(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1).moved(blocks.left, blocks.top)
        return blocks.scaled(WINDOW).moved(cell.left, cell.top)

    def insert(self, cell: Rect, source_rect: Rect, rows: NDArray[np.int32], codes: Values) -> None:
        """Keep what the encoder made of a rectangle from `missing`."""
        tile, place = self._tiles[cell], source_rect.within(cell)
        with self._lock:
            corner = (place.left, place.top)
            self._end = _insert(
                rows.copy(), codes, tile.rows, tile.current, *corner, self.codes, self._width, self._end
            )
            tile.current[place.coarsened(WINDOW).slices] = True

    def rows(self, source_rect: Rect) -> NDArray[np.int32]:
        """The rows of a rectangle, all of which must be current."""
        rows = np.empty((source_rect.height, source_rect.width), np.int32)
        for cell in source_rect.grid_cells(MAX_TILE, MAX_TILE):
            part = cell & source_rect
            rows[part.within(source_rect).slices] = self._tiles[cell].rows[part.within(cell).slices]
        return rows

    def forget(self, source_rect: Rect) -> None:
        for cell in source_rect.grid_cells(MAX_TILE, MAX_TILE):
            if cell in self._tiles:
                self._tiles[cell].current[(cell & source_rect).within(cell).coarsened(WINDOW).slices] = False


@kernel
def _insert(
    new_rows: NDArray[np.int32],
    new_codes: Values,
    rows: NDArray[np.int32],
    current: NDArray[np.bool_],
    left: int,
    top: int,
    codes: Values,
    width: int,
    end: int,
) -> int:
    """Current blocks are left alone, since other threads may be reading them. Returns the new end of the rows."""
    for y in range(top, top + new_rows.shape[0]):
        for x in range(left, left + new_rows.shape[1]):
            if current[np.uint32(y) // WINDOW, np.uint32(x) // WINDOW]:
                continue
            new_row, row = new_rows[y - top, x - left], abs(rows[y, x])
            if new_row and not row:
                row, end = end, end + 1
            rows[y, x] = row if new_row else -row
            if new_row:
                for lane in range(0, width, LANES):
                    store(codes, row * width + lane, load(new_codes, new_row * width + lane))
    return end
