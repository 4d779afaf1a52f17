"""Schedules the encoder and the query over the pool's threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import partial, reduce
from operator import or_

from engine.geometry import Rect
from engine.images import Pixels
from engine.models.itsrn import Itsrn
from engine.render import pool
from engine.render.fused.attention import WINDOW
from engine.render.fused.encoder import MAX_TILE, FusedEncoder
from engine.render.fused.layers import Floats
from engine.render.fused.query import MAX_WIDTH, FusedQuery
from engine.render.fused.store import CodeStore
from engine.render.painter import CACHE_BYTES, Tile, Work, network_strength, replicated_crop
from engine.viewport import Viewport

Encodings = dict[Rect, Future[None] | None]
"""For each source tile that a run has looked at, the job that encodes it, if it needed one."""


class FusedNetwork:
    """A network's weights as the kernels read them. Painters on any thread may share one."""

    def __init__(self, network: Itsrn, bf16: bool) -> None:
        self.encoder, self.query = FusedEncoder(network, bf16), FusedQuery(network, bf16)


class FusedPainter:
    def __init__(self, network: FusedNetwork, pixels: Pixels, work: Work, budget_bytes: int = CACHE_BYTES) -> None:
        self._encoder, self._query = network.encoder, network.query
        self._pixels, self._work = pixels, work
        # Its border repeats outward, so the points nearest to it have four neighbours like any others.
        self._extent = Rect.of_array(pixels.shape).grown(1)
        pixel_count = self._extent.coarsened(WINDOW).scaled(WINDOW).area
        self._store = CodeStore(pixel_count, self._encoder.code_width, self._encoder.dtype, budget_bytes)

    def tile_size(self, view: Viewport) -> tuple[int, int]:
        return MAX_WIDTH, 160

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        waiting = deque(frame_rects)
        while waiting:
            encodings: Encodings = {}
            try:
                with closing(pool.in_order(self._queries(view, waiting, encodings))) as results:
                    for tile, queried in results:
                        self._work.queried += queried
                        yield tile
            finally:
                pool.abandon(filter(None, encodings.values()))
            if waiting:
                self._store.clear()  # It is full. Starting again costs one view's encoding and needs no bookkeeping.

    def forget(self, source_rect: Rect) -> Rect:
        affected = source_rect.grown(self._encoder.radius)
        self._store.forget(affected & self._extent)
        return affected.grown(1)

    def _queries(
        self, view: Viewport, waiting: deque[Rect], encodings: Encodings
    ) -> Iterator[Callable[[], tuple[Tile, int]]]:
        """Take rectangles from `waiting` for as long as the store has room for their codes.

        A query is held back until the encodings for the next few are queued too, so that it seldom has to wait.
        """
        in_view = view.source_under(reduce(or_, waiting)) & self._extent
        paint = partial(self._paint_tile, view, self._query.scale_phase(view.scale_x, view.scale_y))
        held: deque[Callable[[], tuple[Tile, int]]] = deque()
        while waiting:
            cells = list((view.source_under(waiting[0]) & self._extent).grid_cells(MAX_TILE, MAX_TILE))
            unfinished = sum(not job.done() for job in encodings.values() if job)
            if not self._store.has_room((unfinished + len(cells)) * MAX_TILE**2):
                break
            for cell in cells:
                if cell not in encodings:
                    encodings[cell] = self._start_encoding(cell, cell & in_view)
            held.append(partial(paint, waiting.popleft(), [job for cell in cells if (job := encodings[cell])]))
            if len(held) > 2 * pool.THREADS:
                yield held.popleft()
        yield from held

    def _start_encoding(self, cell: Rect, wanted: Rect) -> Future[None] | None:
        missing = self._store.missing(cell, wanted)
        if missing.is_empty:
            return None
        self._work.encoded += missing.area
        return pool.POOL.submit(lambda: self._store.insert(cell, missing, *self._encoder.encode(self._pixels, missing)))

    def _paint_tile(
        self, view: Viewport, phase: Floats, frame_rect: Rect, needs: list[Future[None]]
    ) -> tuple[Tile, int]:
        for encoding in needs:
            encoding.result()
        source_rect = view.source_under(frame_rect) & self._extent
        xs, ys = view.source_centres(frame_rect)
        xs, ys = xs - (source_rect.left + 0.5), ys - (source_rect.top + 0.5)
        source = (replicated_crop(self._pixels, source_rect), self._store.rows(source_rect), self._store.codes)
        pixels, queried = self._query.paint(xs, ys, *source, phase, network_strength(view))
        return Tile(frame_rect, pixels), queried
