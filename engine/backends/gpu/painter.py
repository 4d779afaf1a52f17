"""Paints frames on the GPU, one piece at a time."""

from __future__ import annotations

import time
import weakref
from collections.abc import Callable, Generator, Sequence
from functools import partial, reduce
from operator import or_

import numpy as np

from engine.backends.gpu.device import Device
from engine.backends.gpu.encoder import GpuEncoder
from engine.backends.gpu.image import DeviceImage
from engine.backends.gpu.memory import memory_of
from engine.backends.gpu.query import GpuQuery
from engine.backends.lowered import LoweredItsrn
from engine.backends.painter import Tile, Work
from engine.geometry import EMPTY, Rect
from engine.images import Pixels
from engine.viewport import Viewport

_SMALLEST_PIECE, _LARGEST_PIECE = 128, 512
_PIECE_SECONDS = 0.04
"""A piece in which nothing is flat may take this long, and a usual one takes a third of it.

Quadrants holds the GIL while it waits for the device, so the window waits for each piece too.
"""
_QUERY_SCALE = 4.5
"""A piece of the frame is at most this many times as wide as a piece of the source, which keeps its query short."""


class GpuNetwork:
    """This holds a network's weights on the device, with its kernels compiled. Painters on any thread may share one."""

    def __init__(self, device: Device, network: LoweredItsrn, half: bool) -> None:
        self.device, self.memory = device, device.run(partial(memory_of, device, half))
        self.encoder = device.run(partial(GpuEncoder, device, self.memory, network))
        self.query = device.run(partial(GpuQuery, device, self.memory, network))
        weakref.finalize(self, device.release, self.encoder, self.query)
        self._seconds_for(4)  # This compiles the kernels.
        self.piece_side = measured_piece_side(self._seconds_for)
        """The device is given at most a square of this many source pixels a side at once."""

    def _seconds_for(self, side: int) -> float:
        """Time a square of noise with a flat border."""
        noise = np.random.default_rng(0).integers(0, 256, (side - 2, side - 2, 3), np.uint8)
        painter = GpuPainter(self, np.pad(noise, ((1, 1), (1, 1), (0, 0))), Work())
        view, start = Viewport.of(0, 0, 2, 2 * side, 2 * side), time.perf_counter()
        list(painter.paint(view, [view.frame_rect]))
        return time.perf_counter() - start


def measured_piece_side(seconds_for: Callable[[int], float]) -> int:
    """Time larger and larger pieces, less the launches, which the smallest shows and every piece pays alike.

    A piece gets a second try, since the first also waits for the device's memory to grow.
    """
    side, allowed = 16, seconds_for(4) + _PIECE_SECONDS / 4
    while side < _LARGEST_PIECE and any(seconds_for(side) < allowed for _ in range(2)):
        side *= 2
    return max(side, _SMALLEST_PIECE)


class GpuPainter:
    def __init__(self, network: GpuNetwork, pixels: Pixels, work: Work) -> None:
        self._network, self._work = network, work
        self._image = network.device.run(partial(DeviceImage, network.device, network.memory, pixels, work))
        # Its border repeats outward, so the points nearest to it have four neighbours like any others.
        self._extent = Rect.of_array(pixels.shape).grown(1)

    def tile_size(self, view: Viewport) -> tuple[int, int]:
        side = self._network.piece_side
        return round(side * min(view.scale_x, _QUERY_SCALE)), round(side * min(view.scale_y, _QUERY_SCALE))

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        for frame_rect in frame_rects:
            yield Tile(frame_rect, self._network.device.run(partial(self._paint_piece, view, frame_rect)))

    def forget(self, source_rect: Rect) -> Rect:
        affected = source_rect.grown(self._network.encoder.radius)
        self._image.changed(source_rect, affected)
        return affected.grown(1)

    def _paint_piece(self, view: Viewport, frame_rect: Rect) -> Pixels:
        image, encoder = self._image, self._network.encoder
        source_rect = view.source_under(frame_rect) & self._extent
        # Rounding to whole blocks widens a piece by up to three pixels.
        nearby = image.tiles(source_rect.grown(encoder.radius + 3))
        under = [tile for tile in nearby if not (tile.cell & source_rect).is_empty]
        piece = reduce(or_, (tile.missing(source_rect) for tile in under), EMPTY)
        needed = source_rect.grown(1) | (EMPTY if piece.is_empty else piece.grown(encoder.radius))
        used = [tile for tile in nearby if not (tile.cell & needed).is_empty]
        image.upload(used)
        if not piece.is_empty:
            encoder.encode(image, piece, [tile for tile in under if not (tile.cell & piece).is_empty])
            self._work.encoded += piece.area
        pixels = self._network.query.paint(image, view, frame_rect)
        image.keep(used)
        self._work.queried += frame_rect.area
        return pixels
