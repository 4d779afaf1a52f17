"""The upsampler (Eq. 4 and 5), the bilinear image under it and the rounding to 8 bits, in one pass over each row."""

import math
import threading

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu import products, simd
from engine.backends.cpu.products import ROWS
from engine.backends.cpu.simd import LANES, fma, load, multiply, splat, store, subtract
from engine.backends.cpu.weights import Values, WeightPacker, aligned_empty
from engine.backends.lowered import Floats, LoweredItsrn
from engine.images import Pixels
from engine.jit import kernel, subroutine

MAX_WIDTH = 512
"""The working memory holds this many columns."""
_FLOAT = np.dtype(np.float32)


class CpuQuery:
    """Any thread may call `paint`: each has its own working memory."""

    def __init__(self, network: LoweredItsrn, bf16: bool) -> None:
        self._network, packer = network, WeightPacker(bf16)
        packer.constants(network.query / math.tau)
        self._layers = np.array([(packer.matrix(matrix), *matrix.shape) for matrix in network.mlp])
        self._matrices, self._query_weights = packer.arrays()
        self._memory = threading.local()

    def scale_phase(self, scale_x: float, scale_y: float) -> Floats:
        """Return Linear(S) of Eq. 4, in turns."""
        per_x, per_y, bias = self._network.scale_phase
        phase = per_x * self._network.scale_token(scale_x) + per_y * self._network.scale_token(scale_y) + bias
        return (phase / math.tau).astype(np.float32)

    def paint(
        self,
        xs: NDArray[np.float64],
        ys: NDArray[np.float64],
        pixels: Pixels,
        offsets: NDArray[np.int64],
        codes: Values,
        scale_phase: Floats,
        strength: float,
    ) -> tuple[Pixels, int]:
        """Return the image at the points `xs` by `ys`, and how many of them went through the network.

        `pixels` covers the four source pixels nearest to each point, and the points are measured from the centre of
        its first pixel. Each pixel's code lies at its offset from the start of `codes`, and flat pixels have offset 0.
        """
        if len(xs) > MAX_WIDTH:
            bands = (xs[start : start + MAX_WIDTH] for start in range(0, len(xs), MAX_WIDTH))
            parts = [self.paint(band, ys, pixels, offsets, codes, scale_phase, strength) for band in bands]
            return np.hstack([part for part, _ in parts]), sum(queried for _, queried in parts)
        weights = (self._query_weights, scale_phase, self._layers, self._matrices)
        target = np.empty(len(ys) * len(xs) * 3 + LANES, np.uint8)  # The last vector may overrun.
        queried = _paint(target, xs, ys, pixels, offsets, codes, *weights, strength, *self._working_memory())
        return target[:-LANES].reshape(len(ys), len(xs), 3), queried

    def _working_memory(self) -> tuple[Values, ...]:
        if not hasattr(self._memory, "arrays"):
            count, channels = MAX_WIDTH + LANES, self._layers[0, 2]
            self._memory.arrays = (
                np.empty((2, count), np.uint32),
                np.empty(count, np.float32),
                aligned_empty(3 * 3 * count, _FLOAT).reshape(3, -1),
                aligned_empty(2 * count * 2 * channels, _FLOAT).reshape(2, -1),
                aligned_empty(2 * count * self._layers[:, 2].max(), self._matrices.dtype).reshape(2, -1),
                aligned_empty(count * LANES, _FLOAT),
            )
            self._memory.arrays[4].fill(0)
        return self._memory.arrays


@kernel
def _paint(
    target: Pixels,
    xs: NDArray[np.float64],
    ys: NDArray[np.float64],
    pixels: Pixels,
    offsets: NDArray[np.int64],
    codes: Values,
    query_weights: Floats,
    scale_phase: Floats,
    layers: NDArray[np.intp],
    matrices: Values,
    strength: float,
    indices: NDArray[np.uint32],
    fractions: Floats,
    lines: Floats,
    line_codes: Floats,
    hidden: Values,
    colours: Floats,
) -> int:
    lefts, busy, line = indices[0], indices[1], lines[2]
    width, channels, gain = len(xs), len(scale_phase), np.float32(255 * strength)
    first = min(int(xs[0]), offsets.shape[1] - 2)
    for column in range(width):
        lefts[column] = min(int(xs[column]), offsets.shape[1] - 2) - first
        fractions[column] = xs[column] - first - lefts[column]
    end = first + lefts[width - 1] + 2

    unpacked, busy_count, queried = -1, 0, 0
    for v in range(len(ys)):
        top = min(int(ys[v]), len(offsets) - 2)
        down = np.float32(ys[v] - top)
        if unpacked != top + 1:  # Source lines alternate between two buffers, so each is unpacked once.
            for y in range(max(top, unpacked + 1), top + 2):
                _stretch(pixels[y][first:], lefts, fractions, width, lines[y & 1])
                _unpack(offsets[y][first:end], codes, 2 * channels, line_codes[y & 1])
            unpacked = top + 1
            busy_count = _find_busy(offsets[top][first:], offsets[top + 1][first:], lefts, width, busy)

        upper, lower = lines[top & 1], lines[~top & 1]
        for at in range(0, 3 * width, LANES):
            store(line, at, fma(subtract(load(lower, at), load(upper, at)), down, load(upper, at)))
        if busy_count:
            upper, lower = line_codes[top & 1], line_codes[~top & 1]
            _modulate(upper, lower, lefts, fractions, down, busy[:busy_count], query_weights, scale_phase, hidden[0])
            _mlp(hidden, busy_count, layers, matrices, colours)
            for index in range(busy_count):
                for channel in range(3):
                    line[np.uint32(3 * busy[index] + channel)] += gain * colours[np.uint32(index * LANES + channel)]
            queried += busy_count
        for at in range(0, 3 * width, LANES):
            simd.store_levels(target, 3 * width * v + at, load(line, at))
    return queried


@subroutine
def _stretch(pixels: Pixels, lefts: NDArray[np.uint32], fractions: Floats, width: int, line: Floats) -> None:
    """One source line, interpolated at each column."""
    for column in range(width):
        left = lefts[column]
        for channel in range(3):
            first, second = np.float32(pixels[left, channel]), np.float32(pixels[np.uint32(left + 1), channel])
            line[np.uint32(3 * column + channel)] = first + (second - first) * fractions[column]


@subroutine
def _unpack(offsets: NDArray[np.int64], codes: Values, width: int, line_codes: Floats) -> None:
    for x in range(len(offsets)):
        for lane in range(0, width, LANES):
            store(line_codes, x * width + lane, load(codes, offsets[x] + lane))


@subroutine
def _find_busy(
    upper: NDArray[np.int64], lower: NDArray[np.int64], lefts: NDArray[np.uint32], width: int, busy: NDArray[np.uint32]
) -> int:
    """List the columns with an active pixel among their four, and return how many there are."""
    count = 0
    for column in range(width):
        left, right = lefts[column], np.uint32(lefts[column] + 1)
        busy[np.uint32(count)] = column
        count += (upper[left] | upper[right] | lower[left] | lower[right]) != 0
    return count


@subroutine
def _modulate(
    upper: Floats,
    lower: Floats,
    lefts: NDArray[np.uint32],
    fractions: Floats,
    down: np.float32,
    busy: NDArray[np.uint32],
    query_weights: Floats,
    scale_phase: Floats,
    target: Values,
) -> None:
    """sin(K ⊙ Q + Linear(S)) ⊙ V for the four neighbours, blended bilinearly."""
    channels = len(scale_phase)
    for lane in range(0, channels, LANES):
        per_x, per_y, phase = load(query_weights, lane), load(query_weights, channels + lane), load(scale_phase, lane)
        upper_query = fma(per_y, down, load(query_weights, 2 * channels + lane))
        lower_query = subtract(upper_query, per_y)
        for index in range(len(busy)):
            across, at = splat(fractions[busy[index]]), lefts[busy[index]] * 2 * channels + lane
            above = _blend_pair(upper, at, channels, fma(per_x, across, upper_query), per_x, phase, across)
            below = _blend_pair(lower, at, channels, fma(per_x, across, lower_query), per_x, phase, across)
            store(target, index * channels + lane, fma(subtract(below, above), down, above))


@subroutine
def _blend_pair(
    codes: Floats,
    at: int,
    channels: int,
    query: simd.Vector,
    per_x: simd.Vector,
    phase: simd.Vector,
    across: simd.Vector,
) -> simd.Vector:
    left = multiply(simd.sin_turns(fma(load(codes, at), query, phase)), load(codes, at + channels))
    right_sine = simd.sin_turns(fma(load(codes, at + 2 * channels), subtract(query, per_x), phase))
    return fma(subtract(multiply(right_sine, load(codes, at + 3 * channels)), left), across, left)


@subroutine
def _mlp(hidden: Values, count: int, layers: NDArray[np.intp], matrices: Values, colours: Floats) -> None:
    """From `hidden[0]` to the first three lanes of each vector of `colours`."""
    for number in range(len(layers)):
        matrix_at, width, depth = layers[number, 0], layers[number, 1], layers[number, 2]
        source, target = hidden[number & 1], hidden[~number & 1]
        for row in range(0, count, ROWS):
            for lane in range(0, width, LANES):
                zeros, offsets = products.repeat_rows(splat(0)), products.strided_offsets(row * depth, depth)
                totals = products.accumulate_rows(zeros, source, offsets, depth, matrices, matrix_at + lane * depth)
                if number + 1 < len(layers):
                    products.store_rows(target, row * width + lane, width, totals, splat(0))
                else:
                    products.store_rows(colours, row * LANES, LANES, totals, splat(-np.inf))
