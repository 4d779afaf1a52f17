"""A source tile's codes in the CPU's memory. Only active pixels take room."""

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu.weights import Values, aligned_empty
from engine.backends.encoded_tile import TILE_SIDE, EncodedTile
from engine.backends.lowered import WINDOW
from engine.geometry import Rect


class CpuTile(EncodedTile):
    """The query reads codes from several tiles, so each is found by its distance in memory from one `flat_code`."""

    def __init__(self, cell: Rect, flat_code: Values) -> None:
        super().__init__(cell)
        self._flat_code = flat_code
        self.offsets = np.zeros((TILE_SIDE, TILE_SIDE), np.int64)
        """These count values from `flat_code` to each pixel's code, and hold for as long as the tile is not changed."""

    @property
    def size_bytes(self) -> int:
        return self.offsets.nbytes + self.code_bytes

    def insert(self, source_rect: Rect, rows: NDArray[np.int32], codes: Values) -> None:
        """Keep what the encoder made of a rectangle from `missing`. Blocks that already had codes keep theirs."""
        width = len(self._flat_code)
        kept = aligned_empty(int(rows.max()) * width, codes.dtype)
        kept[:] = codes[width : width + len(kept)]
        row_zero = (kept.ctypes.data - self._flat_code.ctypes.data) // codes.itemsize - width
        new = self.record(source_rect, kept).repeat(WINDOW, 0).repeat(WINDOW, 1)
        offsets = np.where(rows, rows * np.int64(width) + row_zero, 0)
        np.copyto(self.offsets[source_rect.within(self.cell).slices], offsets, where=new)
