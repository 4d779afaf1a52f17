"""A source tile's codes in the CPU's memory, as 16-bit integers. Only active pixels take room."""

import threading

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu import gate
from engine.backends.cpu.encoder import Encoding
from engine.backends.cpu.simd import LANES, load, multiply, store
from engine.backends.cpu.weights import Values, aligned_empty
from engine.backends.encoded_tile import TILE_SIDE, EncodedTile
from engine.backends.lowered import Floats
from engine.geometry import Rect
from engine.images import Pixels
from engine.jit import kernel

FLAT_CODE = aligned_empty(4096, np.int16)
"""Every flat pixel has this code, which is zero. Other codes are found by their distance from it in memory."""
FLAT_CODE[:] = 0
_FLAT_ADDRESS = FLAT_CODE.ctypes.data


class CpuTile(EncodedTile):
    def __init__(self, cell: Rect) -> None:
        super().__init__(cell)
        self._lock = threading.Lock()
        self.offsets = np.empty((TILE_SIDE, TILE_SIDE), np.int64)
        """These count values from FLAT_CODE to the code of each pixel that has been encoded."""
        self.address: int = self.offsets.ctypes.data

    @property
    def size_bytes(self) -> int:
        with self._lock:
            return self.offsets.nbytes + self.code_bytes

    def insert(self, part: Rect, encoding: Encoding, factors: Floats) -> None:
        """Keep the codes of some whole blocks, with each channel times its factor. Threads may insert side by side."""
        on_grid = encoding.row_at, encoding.grid_rect.width, *part.within(encoding.grid_rect)
        codes = aligned_empty(_count_active(*on_grid) * len(factors), np.int16)
        start, corner = (codes.ctypes.data - _FLAT_ADDRESS) // 2, part.within(self.cell)
        _copy_codes(*on_grid, encoding.contrast, encoding.codes, factors, codes, start, self.offsets, *corner[:2])
        with self._lock:
            self.record(part, codes)


@kernel
def _count_active(row_at: NDArray[np.int32], pitch: int, left: int, top: int, right: int, bottom: int) -> int:
    count = 0
    for y in range(top, bottom):
        for place in range(np.uint32(y * pitch + left), np.uint32(y * pitch + right)):
            count += row_at[place] != 0
    return count


@kernel
def _copy_codes(
    row_at: NDArray[np.int32],
    pitch: int,
    left: int,
    top: int,
    right: int,
    bottom: int,
    contrast: Pixels,
    source: Floats,
    factors: Floats,
    target: Values,
    target_offset: int,
    offsets: NDArray[np.int64],
    tile_left: int,
    tile_top: int,
) -> None:
    at, width = 0, len(factors)
    for y in range(bottom - top):
        line = offsets[tile_top + y][tile_left:]
        for x in range(right - left):
            place = (top + y) * pitch + left + x
            row = row_at[np.uint32(place)]
            line[x] = target_offset + at if row else 0
            if row:
                gain = gate.gain_at(contrast, place)
                for lane in range(0, width, LANES):
                    value = multiply(load(source, row * width + lane), load(factors, lane))
                    store(target, at + lane, value if 2 * lane < width else multiply(value, gain))
                at += width
