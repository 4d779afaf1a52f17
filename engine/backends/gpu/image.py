"""An image's tiles on the device.

A tile's page holds each pixel's colour as one integer, and then each pixel's position in the arena of codes, which is 0
if the pixel is flat. The image's `table` holds its width, its height, and the start of each cell's page. The cells
begin one before the image, since the pixels just outside it have codes too.
"""

import weakref

import numpy as np
import quadrants as qd

from engine.backends.encoded_tile import TILE_SIDE, EncodedTile
from engine.backends.feature_cache import CacheSection
from engine.backends.gpu.device import Device
from engine.backends.gpu.memory import TILE_AREA, Memory, Pages
from engine.backends.gpu.types import Integers
from engine.geometry import EMPTY, Rect
from engine.images import Pixels

_CELLS_AT = 2
_UPLOAD_FIELDS = 6


class GpuTile(EncodedTile):
    def __init__(self, cell: Rect, page: Pages) -> None:
        super().__init__(cell)
        self.page = page
        self.listed = False
        """Whether the image's table has its page yet."""
        self.stale = cell
        """The pixels in this rectangle have yet to be uploaded."""

    @property
    def size_bytes(self) -> int:
        return self.page.nbytes + self.code_bytes


class DeviceImage:
    """Only `changed` may be called from outside the device's thread."""

    def __init__(self, device: Device, memory: Memory, pixels: Pixels, owner: object) -> None:
        self._device, self._memory, self._pixels = device, memory, pixels
        self._rect = Rect.of_array(pixels.shape)
        self._cells = self._rect.grown(1).coarsened(TILE_SIDE)
        self._tiles = CacheSection[GpuTile](owner)
        self.table = device.upload(np.array([self._rect.width, self._rect.height, *[0] * self._cells.area], np.int32))
        weakref.finalize(self, device.release, self.table)

    def tiles(self, source_rect: Rect) -> list[GpuTile]:
        """Return the tiles of a rectangle. Their pages are theirs while they are held, even if the cache drops them."""
        cells = list((source_rect & self._rect.grown(1)).grid_cells(TILE_SIDE, TILE_SIDE))
        kept = [self._tiles.get(cell) for cell in cells]
        return [tile or GpuTile(cell, self._memory.tiles.take(1)) for cell, tile in zip(cells, kept, strict=True)]

    def keep(self, tiles: list[GpuTile]) -> None:
        for tile in tiles:
            self._tiles.put(tile.cell, tile, tile.size_bytes)

    def upload(self, tiles: list[GpuTile]) -> None:
        """Bring the pixels of these tiles up to date, and enter their pages in the table, all in one launch."""
        pending = [tile for tile in tiles if not (tile.listed and tile.stale.is_empty)]
        if not pending:
            return
        parts, fields, byte_count = [], [], 0
        for tile in pending:
            rect, [page] = tile.stale & self._rect, tile.page.starts
            cell, corner = tile.cell.coarsened(TILE_SIDE).within(self._cells), rect.within(tile.cell)
            entry = _CELLS_AT + cell.top * self._cells.width + cell.left
            fields += [entry, page, corner.top * TILE_SIDE + corner.left, rect.width, rect.area, byte_count]
            parts.append(self._pixels[rect.slices].ravel())
            byte_count += 3 * rect.area
        words = np.concatenate([*parts, np.zeros(4 - byte_count % 4, np.uint8)]).view(np.int32)
        arrays = np.array(fields, np.int32), words, self.table, self._memory.tiles.array
        self._device.launch(_upload, *arrays, len(pending), touching=byte_count * 7 // 3)
        for tile in pending:
            tile.listed, tile.stale = True, EMPTY

    def changed(self, source_rect: Rect, affected: Rect) -> None:
        """The pixels of `source_rect` have changed, and with them the codes of `affected`."""
        for cell in (affected & self._rect.grown(1)).grid_cells(TILE_SIDE, TILE_SIDE):
            if tile := self._tiles.get(cell):
                tile.forget(affected)
                if not (part := source_rect & cell).is_empty:
                    tile.stale |= part


@qd.func
def position_of(table: Integers, x: qd.i32, y: qd.i32) -> qd.i32:
    """Find a pixel's colour in the arena of tiles. The position of its code is TILE_AREA further on."""
    columns = table[0] // TILE_SIDE + 2
    across, down = x + TILE_SIDE, y + TILE_SIDE
    page = table[_CELLS_AT + down // TILE_SIDE * columns + across // TILE_SIDE]
    return page + down % TILE_SIDE * TILE_SIDE + across % TILE_SIDE


@qd.func
def colour_at(table: Integers, tiles: Integers, x: qd.i32, y: qd.i32) -> qd.math.vec3:
    """Return a pixel's levels. The image's border repeats outward."""
    word = tiles[position_of(table, min(max(x, 0), table[0] - 1), min(max(y, 0), table[1] - 1))]
    return qd.math.vec3(word & 255, (word >> 8) & 255, word >> 16)


@qd.kernel
def _upload(fields: Integers, words: Integers, table: Integers, tiles: Integers, count: qd.i32) -> None:
    for thread in range(count * TILE_AREA):
        at, pixel = thread // TILE_AREA * _UPLOAD_FIELDS, thread % TILE_AREA
        entry, page, corner = fields[at], fields[at + 1], fields[at + 2]
        width, area, first_byte = fields[at + 3], fields[at + 4], fields[at + 5]
        if pixel == 0:
            table[entry] = page
        if pixel < area:
            colour = 0
            for channel in qd.static(range(3)):
                byte = first_byte + 3 * pixel + channel
                colour |= ((words[byte >> 2] >> (8 * (byte & 3))) & 255) << (8 * channel)
            tiles[page + corner + pixel // width * TILE_SIDE + pixel % width] = colour
