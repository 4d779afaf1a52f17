"""Schedules the encoder and the query over the pool's threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import partial, reduce
from operator import or_
from weakref import WeakKeyDictionary

import numpy as np

from engine import pool
from engine.backends.cpu.encoder import CpuEncoder
from engine.backends.cpu.query import MAX_WIDTH, CpuQuery
from engine.backends.cpu.store import CpuTile
from engine.backends.encoded_tile import TILE_SIDE
from engine.backends.feature_cache import CacheSection
from engine.backends.lowered import Floats, LoweredItsrn
from engine.backends.painter import Tile, Work, network_strength, replicated_crop
from engine.geometry import Rect
from engine.images import Pixels
from engine.viewport import Viewport

Encodings = WeakKeyDictionary[CpuTile, Future[None] | None]
"""For each source tile that a run has looked at and still holds, the job that encodes it, if it needed one."""


class CpuNetwork:
    """A network's weights as the kernels read them. Painters on any thread may share one."""

    def __init__(self, network: LoweredItsrn, bf16: bool) -> None:
        self.encoder, self.query = CpuEncoder(network, bf16), CpuQuery(network, bf16)
        self.flat_code = np.zeros(self.encoder.code_width, self.encoder.dtype)


class CpuPainter:
    def __init__(self, network: CpuNetwork, pixels: Pixels, work: Work) -> None:
        self._network, self._pixels, self._work = network, pixels, work
        # Its border repeats outward, so the points nearest to it have four neighbours like any others.
        self._extent = Rect.of_array(pixels.shape).grown(1)
        self._tiles = CacheSection[CpuTile]()

    def tile_size(self, view: Viewport) -> tuple[int, int]:
        return MAX_WIDTH, 160

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        if not frame_rects:
            return
        encodings = Encodings()
        try:
            with closing(pool.in_order(self._queries(view, frame_rects, encodings))) as results:
                for tile, queried in results:
                    self._work.queried += queried
                    yield tile
        finally:
            pool.abandon(filter(None, list(encodings.values())))

    def forget(self, source_rect: Rect) -> Rect:
        affected = source_rect.grown(self._network.encoder.radius)
        for cell in (affected & self._extent).grid_cells(TILE_SIDE, TILE_SIDE):
            if tile := self._tiles.get(cell):
                tile.forget(affected)
        return affected.grown(1)

    def _queries(
        self, view: Viewport, frame_rects: Sequence[Rect], encodings: Encodings
    ) -> Iterator[Callable[[], tuple[Tile, int]]]:
        """A query is held back until the encodings for the next few are queued too, so that it seldom has to wait."""
        in_view = view.source_under(reduce(or_, frame_rects)) & self._extent
        paint = partial(self._paint_tile, view, self._network.query.scale_phase(view.scale_x, view.scale_y))
        held: deque[Callable[[], tuple[Tile, int]]] = deque()
        for frame_rect in frame_rects:
            cells = (view.source_under(frame_rect) & self._extent).grid_cells(TILE_SIDE, TILE_SIDE)
            tiles = [self._tile(cell) for cell in cells]
            for tile in tiles:
                if tile not in encodings:
                    encodings[tile] = self._start_encoding(tile, tile.missing(in_view))
            held.append(partial(paint, frame_rect, {tile: encodings[tile] for tile in tiles}))
            if len(held) > 2 * pool.THREADS:
                yield held.popleft()
        yield from held

    def _tile(self, cell: Rect) -> CpuTile:
        if (tile := self._tiles.get(cell)) is None:
            tile = CpuTile(cell, self._network.flat_code)
            self._tiles.put(cell, tile, tile.size_bytes)
        return tile

    def _start_encoding(self, tile: CpuTile, missing: Rect) -> Future[None] | None:
        def encode() -> None:
            tile.insert(missing, *self._network.encoder.encode(self._pixels, missing))
            self._tiles.put(tile.cell, tile, tile.size_bytes)

        self._work.encoded += missing.area
        return None if missing.is_empty else pool.POOL.submit(encode)

    def _paint_tile(
        self, view: Viewport, phase: Floats, frame_rect: Rect, tiles: dict[CpuTile, Future[None] | None]
    ) -> tuple[Tile, int]:
        source_rect = view.source_under(frame_rect) & self._extent
        offsets = np.empty((source_rect.height, source_rect.width), np.int64)
        for tile, encoding in tiles.items():
            if encoding:
                encoding.result()
            part = tile.cell & source_rect
            offsets[part.within(source_rect).slices] = tile.offsets[part.within(tile.cell).slices]
        xs, ys = view.source_centres(frame_rect)
        xs, ys = xs - (source_rect.left + 0.5), ys - (source_rect.top + 0.5)
        source = (replicated_crop(self._pixels, source_rect), offsets, self._network.flat_code)
        pixels, queried = self._network.query.paint(xs, ys, *source, phase, network_strength(view))
        return Tile(frame_rect, pixels), queried
