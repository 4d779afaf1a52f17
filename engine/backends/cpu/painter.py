"""Schedules the encoder and the query over the pool's threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import partial, reduce
from operator import or_
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from engine import pool
from engine.backends.cpu import fixed_point
from engine.backends.cpu.encoder import CpuEncoder
from engine.backends.cpu.pieces import Pieces
from engine.backends.cpu.processor import HAS_INT8
from engine.backends.cpu.query import BAND_WIDTH, CpuQuery, TileTable
from engine.backends.cpu.store import CpuTile
from engine.backends.encoded_tile import TILE_SIDE
from engine.backends.feature_cache import CacheSection
from engine.backends.lowered import WINDOW, LoweredItsrn
from engine.backends.painter import Tile, Work
from engine.geometry import EMPTY, Rect
from engine.images import Pixels, frozen
from engine.viewport import Viewport


class CpuNetwork:
    """This holds a network's weights as the kernels read them. Painters on any thread may share one."""

    def __init__(self, network: LoweredItsrn, quick: bool) -> None:
        """If `quick`, the encoder multiplies bytes where the processor is faster at that."""
        network = network.widened(fixed_point.LANES)
        self.encoder, self.query = CpuEncoder(network, quick and HAS_INT8), CpuQuery(network)


class CpuPainter:
    def __init__(self, network: CpuNetwork, pixels: Pixels, work: Work) -> None:
        self.network, self.pixels, self.work = network, frozen(pixels.view()), work
        # Its border repeats outward, so the points nearest to it have four neighbours like any others.
        self.extent = Rect.of_array(pixels.shape).grown(1)
        self.tiles = CacheSection[CpuTile](work)

    def tile_size(self, view: Viewport) -> tuple[int, int]:
        return BAND_WIDTH, 216

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        if not frame_rects:
            return
        with closing(_Frame(self, view, frame_rects)) as frame, closing(pool.in_order(frame.queries())) as results:
            for tile, queried in results:
                self.work.queried += queried
                yield tile

    def forget(self, source_rect: Rect) -> Rect:
        affected = source_rect.grown(self.network.encoder.radius)
        for cell in (affected & self.extent).grid_cells(TILE_SIDE, TILE_SIDE):
            if tile := self.tiles.get(cell):
                tile.forget(affected)
        return affected.grown(1)


class _Piece(NamedTuple):
    """Whoever holds this keeps the tiles alive, even if the cache drops them."""

    tiles: list[CpuTile]
    encoding: Future[None] | None


class _Frame:
    """This does the work of one call to `paint`."""

    def __init__(self, painter: CpuPainter, view: Viewport, frame_rects: Sequence[Rect]) -> None:
        self._painter, self._frame_rects = painter, frame_rects
        self._sampling = painter.network.query.sampling(view)
        self._sources = [view.source_under(rect) & painter.extent for rect in frame_rects]
        self._in_view = reduce(or_, self._sources)
        cells = self._in_view.coarsened(TILE_SIDE)
        self._table = TileTable(np.empty((cells.height, cells.width), np.int64), *cells.scaled(TILE_SIDE)[:2])
        self._table_address: int = self._table.distances.ctypes.data
        self._tiles = WeakValueDictionary[Rect, CpuTile]()
        self._encodings: list[Future[None]] = []

    def queries(self) -> Iterator[Callable[[], tuple[Tile, int]]]:
        """A query is held back until the encodings for the next few are queued too, so that it seldom has to wait."""
        pieces = Pieces(self._in_view, self._painter.network.encoder.row_bytes)
        needs = [pieces.touching(source_rect) for source_rect in self._sources]
        last_need = {rect: number for number, rects in enumerate(needs) for rect in rects}
        started, held = dict[Rect, _Piece](), deque[Callable[[], tuple[Tile, int]]]()
        for number, (frame_rect, rects) in enumerate(zip(self._frame_rects, needs, strict=True)):
            started |= {rect: self._start(rect) for rect in rects if rect not in started}
            needed = [started.pop(rect) if last_need[rect] == number else started[rect] for rect in rects]
            held.append(partial(self._query, frame_rect, needed))
            if not self._encodings or len(held) > 2 * pool.THREADS:
                yield held.popleft()
        yield from held

    def close(self) -> None:
        pool.abandon(self._encodings)

    def _start(self, rect: Rect) -> _Piece:
        tiles = [self._tiles.get(cell) or self._tile(cell) for cell in rect.grid_cells(TILE_SIDE, TILE_SIDE)]
        if not (parts := _parts_to_encode(rect, tiles)):
            return _Piece(tiles, None)
        self._painter.work.encoded += sum(part.area for part in parts)
        self._encodings.append(pool.POOL.submit(self._encode, parts, tiles))
        return _Piece(tiles, self._encodings[-1])

    def _tile(self, cell: Rect) -> CpuTile:
        self._tiles[cell] = tile = self._painter.tiles.get(cell) or CpuTile(cell)
        distances, left, top = self._table
        distances[(cell.top - top) // TILE_SIDE, (cell.left - left) // TILE_SIDE] = (
            tile.address - self._table_address
        ) // 8
        return tile

    def _encode(self, rects: list[Rect], tiles: list[CpuTile]) -> None:
        painter = self._painter
        for rect in rects:
            encoding = painter.network.encoder.encode(painter.pixels, rect)
            for tile in tiles:
                if not (part := tile.cell & rect).is_empty:
                    tile.insert(part, encoding, painter.network.query.weights.code_factors)
                    painter.tiles.put(tile.cell, tile, tile.size_bytes)

    def _query(self, frame_rect: Rect, pieces: list[_Piece]) -> tuple[Tile, int]:
        for piece in pieces:
            if piece.encoding:
                piece.encoding.result()
        query, pixels = self._painter.network.query, self._painter.pixels
        painted, queried = query.paint(pixels, self._table, self._sampling, frame_rect)
        return Tile(frame_rect, painted), queried


def _parts_to_encode(piece: Rect, tiles: list[CpuTile]) -> list[Rect]:
    """Find what a piece lacks, as one rectangle. A page that scrolls under a fixed header lacks two, far apart."""

    def missing_in(part: Rect) -> Rect:
        return reduce(or_, (tile.missing(part) for tile in tiles), EMPTY)

    parts = [missing := missing_in(piece)]
    if missing.height > 8 * WINDOW and missing != piece:
        middle = (missing.top + missing.bottom) // (2 * WINDOW) * WINDOW
        ends = [missing_in(missing._replace(bottom=middle)), missing_in(missing._replace(top=middle))]
        parts = ends if 2 * sum(end.area for end in ends) < missing.area else parts
    return [part for part in parts if not part.is_empty]
