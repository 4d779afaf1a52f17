"""The upsampler (Eq. 4 and 5), the bilinear image under it and the rounding to 8 bits, in one pass over each line.

The network's part is worked out in 16-bit integers, which are precise to a fraction of a level.
"""

import math
import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu import fixed_point as fixed
from engine.backends.cpu import products, simd
from engine.backends.cpu.products import COLUMNS, ROWS
from engine.backends.cpu.query_weights import QueryWeights, query_weights, scale_phase
from engine.backends.cpu.simd import LANES, add, fma, load, load_colour, splat, store, store_colour, subtract
from engine.backends.cpu.store import FLAT_CODE
from engine.backends.cpu.weights import Values, aligned_empty
from engine.backends.encoded_tile import TILE_SIDE
from engine.backends.lowered import Floats, LoweredItsrn
from engine.backends.painter import network_strength
from engine.geometry import Rect
from engine.images import Pixels
from engine.jit import kernel, subroutine
from engine.viewport import Viewport

BAND_WIDTH = 640
"""A frame is painted in bands of at most this many columns."""
_BATCH = 96
"""This many points go through the MLP together: few enough to stay in the nearest cache."""
_COUNT = BAND_WIDTH + 2 * LANES


class TileTable(NamedTuple):
    """Says where the `offsets` of each source tile in view lie in memory, in elements from the table's own start."""

    distances: NDArray[np.int64]
    left: int
    """The table's first tile starts at this source pixel."""
    top: int


class Sampling(NamedTuple):
    """This is what the kernel needs to know of a view."""

    x: float
    y: float
    scale_x: float
    scale_y: float
    strength: float
    phase: Values


class _Memory(NamedTuple):
    """Each thread has this working memory for one band. Its first four arrays have an entry for each column."""

    lefts: NDArray[np.uint32]
    """The column lies between this source pixel and the next."""
    fractions: Floats
    """It lies this far from the left one."""
    fixed_fractions: NDArray[np.int16]
    busy: NDArray[np.uint32]
    """These are the columns that have an active pixel among their four."""
    offsets: NDArray[np.int64]
    """Two source lines have the offsets of their codes here, and their stretched colours in `lines`."""
    lines: Floats
    source_line: Floats
    corrections: Floats
    hidden: Values


class CpuQuery:
    """Any thread may call `paint`: each has its own working memory."""

    def __init__(self, network: LoweredItsrn) -> None:
        self._network, self._threads = network, threading.local()
        self.weights = query_weights(network)

    def sampling(self, view: Viewport) -> Sampling:
        phase = scale_phase(self._network, view.scale_x, view.scale_y)
        x, y, scale_x, scale_y = map(float, (view.x, view.y, view.scale_x, view.scale_y))
        return Sampling(x, y, scale_x, scale_y, network_strength(view), phase)

    def paint(self, pixels: Pixels, tiles: TileTable, sampling: Sampling, frame_rect: Rect) -> tuple[Pixels, int]:
        """Return part of a frame, and how many of its pixels went through the network.

        The view enlarges, and the source pixels under the rectangle have been encoded.
        """
        if frame_rect.width > BAND_WIDTH:
            lefts = range(frame_rect.left, frame_rect.right, BAND_WIDTH)
            bands = (frame_rect._replace(left=left, right=min(left + BAND_WIDTH, frame_rect.right)) for left in lefts)
            parts = [self.paint(pixels, tiles, sampling, band) for band in bands]
            return np.hstack([part for part, _ in parts]), sum(queried for _, queried in parts)
        target = np.empty(3 * frame_rect.area + LANES, np.uint8)  # The last vector may overrun.
        queried = _paint(target, frame_rect, sampling, pixels, tiles, FLAT_CODE, self.weights, self._memory())
        return target[:-LANES].reshape(frame_rect.height, frame_rect.width, 3), queried

    def _memory(self) -> _Memory:
        if not hasattr(self._threads, "memory"):
            by_column = [np.empty(_COUNT, dtype) for dtype in (np.uint32, np.float32, np.int16, np.uint32)]
            lines = aligned_empty(4 * 3 * _COUNT, np.float32).reshape(4, -1)
            hidden = aligned_empty(2 * _BATCH * self.weights.layers[:, 2].max(), np.int16).reshape(2, -1)
            arrays = *by_column, np.empty((2, _COUNT), np.int64), lines[:2], lines[2], lines[3], hidden
            self._threads.memory = _Memory._make(arrays)
        return self._threads.memory


@kernel
def _paint(
    target: Pixels,
    rect: Rect,
    view: Sampling,
    pixels: Pixels,
    tiles: TileTable,
    codes: Values,
    weights: QueryWeights,
    memory: _Memory,
) -> int:
    width, lines, offsets = rect.right - rect.left, memory.lines, memory.offsets
    left = math.floor(view.x + (rect.left + 0.5) / view.scale_x - 0.5)
    for column in range(width):
        x = view.x + (rect.left + column + 0.5) / view.scale_x - 0.5
        memory.lefts[column], memory.fractions[column] = math.floor(x) - left, x - math.floor(x)
        memory.fixed_fractions[column] = _fraction(memory.fractions[column])
    right = left + int(memory.lefts[width - 1]) + 2

    gains = simd.multiply(load_colour(weights.colour_units, 0), view.strength)
    unread, busy_count, queried = -2, 0, 0
    for v in range(rect.bottom - rect.top):
        y = view.y + (rect.top + v + 0.5) / view.scale_y - 0.5
        above = math.floor(y)
        down, upper, lower = y - above, above & 1, ~above & 1
        if unread < above + 2:  # Source lines alternate between two buffers, so each is read once.
            for line in range(max(above, unread), above + 2):
                _stretch(pixels, left, right, line, memory, width, lines[line & 1])
                _read_offsets(tiles, left, right, line, pixels, offsets[line & 1])
            unread, busy_count = above + 2, _find_busy(offsets[upper], offsets[lower], memory, width)
            for at in range(0, 3 * width, LANES):
                store(memory.corrections, at, splat(0))

        for start in range(0, busy_count, _BATCH):
            busy = memory.busy[start : min(start + _BATCH, busy_count)]
            _modulate(codes, offsets[upper], offsets[lower], memory, busy, down, weights, view.phase)
            _mlp(memory.hidden, busy, weights.layers, weights.matrices, gains, memory.corrections)
        queried += busy_count
        for at in range(0, 3 * width, LANES):
            bilinear = _between(load(lines[upper], at), load(lines[lower], at), down)
            store(target, 3 * width * v + at, add(bilinear, load(memory.corrections, at)))
    return queried


@subroutine
def _between(first: simd.Vector, second: simd.Vector, share: float) -> simd.Vector:
    return fma(subtract(second, first), share, first)


@subroutine
def _stretch(pixels: Pixels, left: int, right: int, y: int, memory: _Memory, width: int, line: Floats) -> None:
    """Interpolate one source line at each column. The image's border repeats outward."""
    given, source, x = pixels[min(max(y, 0), len(pixels) - 1)], memory.source_line, left
    while x < right:
        if 0 <= x < len(given) - LANES // 3:
            store(source, 3 * (x - left), load(given, 3 * x))
            x += LANES // 3
        else:
            for channel in range(3):
                source[3 * (x - left) + channel] = given[min(max(x, 0), len(given) - 1), channel]
            x += 1
    for column in range(width):
        at, share = 3 * memory.lefts[column], memory.fractions[column]
        store_colour(line, 3 * column, _between(load_colour(source, at), load_colour(source, at + 3), share))


@subroutine
def _read_offsets(tiles: TileTable, left: int, right: int, y: int, pixels: Pixels, line: NDArray[np.int64]) -> None:
    """Gather from the tiles where the codes of one source line lie. They reach one pixel outside the image."""
    down = np.uint32(min(max(y, -1), len(pixels)) - tiles.top)
    for index in range(right - left):
        across = np.uint32(min(max(left + index, -1), pixels.shape[1]) - tiles.left)
        tile = tiles.distances[down // TILE_SIDE, across // TILE_SIDE]
        line[index] = simd.element(tiles.distances, tile + down % TILE_SIDE * TILE_SIDE + across % TILE_SIDE)


@subroutine
def _find_busy(upper: NDArray[np.int64], lower: NDArray[np.int64], memory: _Memory, width: int) -> int:
    count = 0
    for column in range(width):
        left, right = memory.lefts[column], np.uint32(memory.lefts[column] + 1)
        memory.busy[np.uint32(count)] = column
        count += (upper[left] | upper[right] | lower[left] | lower[right]) != 0
    return count


@subroutine
def _modulate(
    codes: Values,
    upper: NDArray[np.int64],
    lower: NDArray[np.int64],
    memory: _Memory,
    busy: NDArray[np.uint32],
    down: float,
    weights: QueryWeights,
    phases: Values,
) -> None:
    """Compute sin(K ⊙ Q + Linear(S)) ⊙ V for the four neighbours of each point, and blend them bilinearly."""
    query, shift, target = weights.query, weights.phase_shift, memory.hidden[0]
    width, below = len(phases), _fraction(down)
    for lane in range(0, width, fixed.LANES):
        per_x, per_y = fixed.load(query, lane), fixed.load(query, width + lane)
        phase = fixed.load(phases, lane)
        from_upper = fixed.add(fixed.multiply(per_y, below), fixed.load(query, 2 * width + lane))
        from_lower = fixed.subtract(from_upper, per_y)
        for index in range(len(busy)):
            left, across = memory.lefts[busy[index]], memory.fixed_fractions[busy[index]]
            right, from_left = np.uint32(left + 1), fixed.multiply(per_x, across)
            from_right = fixed.subtract(from_left, per_x)
            upper_left = _wave(codes, upper[left] + lane, width, fixed.add(from_upper, from_left), phase, shift)
            upper_right = _wave(codes, upper[right] + lane, width, fixed.add(from_upper, from_right), phase, shift)
            lower_left = _wave(codes, lower[left] + lane, width, fixed.add(from_lower, from_left), phase, shift)
            lower_right = _wave(codes, lower[right] + lane, width, fixed.add(from_lower, from_right), phase, shift)
            blended = _blend(_blend(upper_left, upper_right, across), _blend(lower_left, lower_right, across), below)
            fixed.store(target, index * width + lane, blended)


@subroutine
def _fraction(share: float) -> int:
    return int(np.float32(share) * np.float32(fixed.ONE - 1))


@subroutine
def _wave(codes: Values, at: int, width: int, query: fixed.Shorts, phase: fixed.Shorts, shift: int) -> fixed.Shorts:
    angle = fixed.shift_left(fixed.multiply(fixed.load(codes, at), query), shift)
    return fixed.cosine_times(fixed.add(angle, phase), fixed.load(codes, at + width))


@subroutine
def _blend(first: fixed.Shorts, second: fixed.Shorts, share: int) -> fixed.Shorts:
    return fixed.add(first, fixed.multiply(fixed.subtract(second, first), share))


@subroutine
def _mlp(
    hidden: Values,
    busy: NDArray[np.uint32],
    layers: NDArray[np.intp],
    matrices: Values,
    gains: simd.Vector,
    corrections: Floats,
) -> None:
    """Take the points from `hidden[0]` to their places in a line of corrections."""
    last = len(layers) - 1
    for number in range(last):
        matrix_at, width, depth = layers[number, 0], layers[number, 1], layers[number, 2]
        source, target = hidden[number & 1], hidden[~number & 1]
        for row in range(0, len(busy), ROWS):
            for lane in range(0, width, COLUMNS * LANES):
                offsets, lanes = products.strided_offsets(row * depth, depth), products.block_lanes(lane, width)
                block = products.empty_block(source)
                block = products.add_products(block, source, offsets, depth, matrices, matrix_at, depth, lanes)
                products.store_hidden_block(target, row * width + lane, width, block)
    source, matrix_at, depth = hidden[last & 1], layers[last, 0], layers[last, 2]
    for index in range(len(busy)):
        colour = products.colour_product(source, index * depth, depth, matrices, matrix_at)
        store_colour(corrections, 3 * busy[index], simd.multiply(colour, gains))
