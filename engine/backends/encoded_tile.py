"""Keeps track of which parts of a source tile have codes, for the kernels of any device."""

from typing import Protocol

import numpy as np

from engine.backends.lowered import WINDOW
from engine.geometry import EMPTY, Rect

TILE_SIDE = 128


class Storage(Protocol):
    @property
    def nbytes(self) -> int: ...


class EncodedTile:
    """A tile is a cell of a grid fixed to the image, and is encoded in blocks the size of an attention window.

    Each encoding leaves its codes in storage of its own, which is let go once no block has its codes there.
    """

    def __init__(self, cell: Rect) -> None:
        self.cell = cell
        self._encoding_of_block = np.zeros((TILE_SIDE // WINDOW,) * 2, np.int64)  # Zero is none.
        self._storage: dict[int, Storage] = {}
        self._encodings = 0

    @property
    def code_bytes(self) -> int:
        return sum(storage.nbytes for storage in self._storage.values())

    def missing(self, source_rect: Rect) -> Rect:
        """Return the smallest rectangle of whole blocks to encode so that its part of `source_rect` has codes."""
        blocks = self._blocks(source_rect)
        if (count := np.count_nonzero(encoded := self._encoding_of_block[blocks.slices])) == encoded.size:
            return EMPTY
        if not count:
            return blocks.scaled(WINDOW).moved(self.cell.left, self.cell.top)
        rows, columns = (np.flatnonzero(~encoded.all(axis)).tolist() for axis in (1, 0))
        blocks = Rect(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1).moved(blocks.left, blocks.top)
        return blocks.scaled(WINDOW).moved(self.cell.left, self.cell.top)

    def record(self, source_rect: Rect, storage: Storage) -> None:
        """Note that the blocks of this rectangle now have their codes in `storage`."""
        self._encodings += 1
        self._storage[self._encodings] = storage
        self._assign(source_rect, self._encodings)

    def forget(self, source_rect: Rect) -> None:
        self._assign(source_rect, 0)

    def _assign(self, source_rect: Rect, encoding: int) -> None:
        blocks = self._encoding_of_block[self._blocks(source_rect).slices]
        had_codes, blocks[:] = np.count_nonzero(blocks), encoding
        if had_codes:
            self._storage = {
                number: storage for number, storage in self._storage.items() if number in self._encoding_of_block
            }

    def _blocks(self, source_rect: Rect) -> Rect:
        part = source_rect & self.cell
        return EMPTY if part.is_empty else part.within(self.cell).coarsened(WINDOW)
