"""The painters that need no network: raw pixels, Pillow's bicubic, and area averaging for scales up to 1."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine import pool
from engine.backends.painter import Tile
from engine.geometry import Rect
from engine.images import Pixels, frozen
from engine.jit import kernel
from engine.viewport import Viewport

_BITS = 22
"""Pillow's fixed point. With its rounding between the two passes too, our bicubic is Pillow's."""

Coordinates = NDArray[np.float64]


class Taps(NamedTuple):
    """Each output column or row sums these source pixels, with these weights."""

    indices: NDArray[np.uint32]
    weights: NDArray[np.int32]

    @classmethod
    def of(cls, indices: NDArray[np.intp], weights: Coordinates, size: int) -> Taps:
        """Taps outside the image are dropped, and the rest are made to sum to one."""
        weights = weights * ((indices >= 0) & (indices < size))
        fixed = np.rint(weights / weights.sum(1, keepdims=True) * (1 << _BITS))
        return cls(indices.clip(0, size - 1).astype(np.uint32), fixed.astype(np.int32))


def bicubic_taps(centres: Coordinates, scale: float, size: int) -> Taps:
    centres, widening = centres.clip(0, size), max(1.0, 1 / scale)
    indices = np.floor(centres - 2 * widening + 0.5).astype(np.intp)[:, None] + np.arange(math.ceil(4 * widening))
    return Taps.of(indices, cubic((indices + 0.5 - centres[:, None]) / widening), size)


def cubic(offset: Coordinates) -> Coordinates:
    """Evaluate Keys' kernel with a = -0.5."""
    x = np.abs(offset)
    return np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, np.where(x < 2, ((-0.5 * x + 2.5) * x - 4) * x + 2, 0.0))


def _area_taps(centres: Coordinates, scale: float, size: int) -> Taps:
    half = min(0.5 / min(scale, 1.0), size)
    starts, ends = centres[:, None] - half, centres[:, None] + half
    indices = np.floor(starts).astype(np.intp) + np.arange(math.ceil(2 * half) + 1)
    return Taps.of(indices, np.maximum(0, np.minimum(ends, indices + 1) - np.maximum(starts, indices)), size)


def resample(pixels: Pixels, columns: Taps, rows: Taps) -> Pixels:
    """Resample contiguous RGB pixels across, and then down."""
    top, line = int(rows.indices.min()), 3 * len(columns.indices)
    band = frozen(pixels[top : int(rows.indices.max()) + 1])
    across, target = np.empty((len(band), line), np.uint8), np.empty((len(rows.indices), line), np.uint8)
    _resample(band, *columns, rows.indices - top, rows.weights, across, np.empty(line, np.int32), target)
    return target.reshape(len(target), -1, 3)


def bicubic_tile(pixels: Pixels, view: Viewport, frame_rect: Rect) -> Pixels:
    (xs, ys), (height, width, _) = view.source_centres(frame_rect), pixels.shape
    return resample(pixels, bicubic_taps(xs, view.scale_x, width), bicubic_taps(ys, view.scale_y, height))


class _PlainPainter(ABC):
    def __init__(self, pixels: Pixels) -> None:
        self._pixels = pixels

    def tile_size(self, view: Viewport) -> tuple[int, int]:
        return 1024, 256

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        return pool.in_order(partial(self._paint_tile, view, frame_rect) for frame_rect in frame_rects)

    def forget(self, source_rect: Rect) -> Rect:
        return source_rect.grown(2)

    @abstractmethod
    def _paint_tile(self, view: Viewport, frame_rect: Rect) -> Tile: ...


class NearestPainter(_PlainPainter):
    def _paint_tile(self, view: Viewport, frame_rect: Rect) -> Tile:
        # Rounded first, so that a centre exactly between two pixels falls the same way in every view.
        xs, ys = (centres.round(7).astype(np.intp) for centres in view.source_centres(frame_rect))
        xs, ys = xs.clip(0, self._pixels.shape[1] - 1), ys.clip(0, len(self._pixels) - 1)
        crop = self._pixels[ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1]
        return Tile(frame_rect, crop.take(xs - xs[0], axis=1).take(ys - ys[0], axis=0))


class BicubicPainter(_PlainPainter):
    def _paint_tile(self, view: Viewport, frame_rect: Rect) -> Tile:
        return Tile(frame_rect, bicubic_tile(self._pixels, view, frame_rect))


class AreaPainter(_PlainPainter):
    """This painter averages from the smallest of the image's repeated halvings that is no smaller than the view."""

    def __init__(self, pixels: Pixels) -> None:
        super().__init__(pixels)
        self._pyramid = [pixels]

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        while len(self._pyramid) <= _level(view):
            height, width, _ = self._pyramid[-1].shape
            self._pyramid.append(np.empty((-(-height // 2), -(-width // 2), 3), np.uint8))
            self._refresh(len(self._pyramid) - 1, Rect.of_array(self._pixels.shape))
        return super().paint(view, frame_rects)

    def forget(self, source_rect: Rect) -> Rect:
        for level in range(1, len(self._pyramid)):
            self._refresh(level, source_rect)
        return source_rect.grown(2 ** len(self._pyramid))

    def _refresh(self, level: int, source_rect: Rect) -> None:
        _halve(frozen(self._pyramid[level - 1].view()), self._pyramid[level], *source_rect.coarsened(2**level))

    def _paint_tile(self, view: Viewport, frame_rect: Rect) -> Tile:
        (xs, ys), pixels, step = view.source_centres(frame_rect), self._pyramid[_level(view)], 2 ** _level(view)
        columns = _area_taps(xs / step, view.scale_x * step, pixels.shape[1])
        return Tile(frame_rect, resample(pixels, columns, _area_taps(ys / step, view.scale_y * step, len(pixels))))


def _level(view: Viewport) -> int:
    return max(0, math.floor(-math.log2(view.scale)))


@kernel
def _resample(
    pixels: Pixels,
    columns: NDArray[np.uint32],
    column_weights: NDArray[np.int32],
    rows: NDArray[np.uint32],
    row_weights: NDArray[np.int32],
    across: Pixels,
    totals: NDArray[np.int32],
    target: Pixels,
) -> None:
    half = 1 << (_BITS - 1)
    for y in range(len(pixels)):
        for u in range(len(columns)):
            red = green = blue = half
            for tap in range(columns.shape[1]):
                x, weight = columns[u, tap], column_weights[u, tap]
                red += pixels[y, x, 0] * weight
                green += pixels[y, x, 1] * weight
                blue += pixels[y, x, 2] * weight
            for channel, total in enumerate((red, green, blue)):
                across[y, 3 * u + channel] = min(max(total >> _BITS, 0), 255)
    for v in range(len(rows)):
        for at in range(len(totals)):
            totals[at] = half
        for tap in range(rows.shape[1]):
            line, weight = across[rows[v, tap]], row_weights[v, tap]
            for at in range(len(totals)):
                totals[at] += line[at] * weight
        for at in range(len(totals)):
            target[v, at] = min(max(np.int32(totals[at] >> _BITS), np.int32(0)), np.int32(255))


@kernel
def _halve(pixels: Pixels, target: Pixels, left: int, top: int, right: int, bottom: int) -> None:
    for v in range(top, bottom):
        upper, lower, line = pixels[2 * v], pixels[min(2 * v + 1, len(pixels) - 1)], target[v]
        for u in range(np.uint32(left), np.uint32(right)):
            first, second = np.uint32(2 * u), np.uint32(min(2 * u + 1, len(upper) - 1))
            for channel in range(3):
                total = upper[first, channel] + upper[second, channel] + lower[first, channel] + lower[second, channel]
                line[u, channel] = (total + 2) >> 2
