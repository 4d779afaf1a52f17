"""The encoder's layers, over active pixels only.

A feature map is a flat array with one row of channels for each active pixel, from row 1 on. Row 0 is zero and stands
for every flat pixel. `places[row]` is a pixel's position in a grid `pitch` wide, and `row_at[position]` is its row.
Each layer computes the rows from 1 up to `end`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.render.fused import simd
from engine.render.fused.simd import LANES, ROWS, add, divide, fma, load, multiply, splat, store, subtract
from engine.render.fused.weights import Values
from engine.render.jit import subroutine

WINDOW = 4
"""The tokens of such a window fill one vector. So do the channels of one head."""

Floats = NDArray[np.float32]


class Grid(NamedTuple):
    row_at: NDArray[np.int32]
    places: NDArray[np.int32]
    pitch: int


@subroutine
def convolve(
    source: Values,
    depth: int,
    target: Values,
    width: int,
    end: int,
    grid: Grid,
    radius: int,
    weights: Values,
    bias: Floats,
    floor: float,
) -> None:
    """A convolution from `depth` to `width` channels, or a linear layer if `radius` is 0. May overrun `end` by ROWS."""
    for row in range(1, end, ROWS):
        weights_at = 0
        for lane in range(0, width, LANES):
            totals = simd.repeat_rows(load(bias, lane))
            if radius == 0:
                offsets = simd.strided_offsets(row * depth, depth)
                totals = simd.accumulate_rows(totals, source, offsets, depth, weights, lane * depth)
            else:
                for dy in range(-radius, radius + 1):
                    for dx in range(-radius, radius + 1):
                        offsets = simd.neighbour_offsets(grid.row_at, grid.places, row, dy * grid.pitch + dx, depth)
                        totals = simd.accumulate_rows(totals, source, offsets, depth, weights, weights_at)
                        weights_at += depth * LANES
            simd.store_rows(target, row * width + lane, width, totals, splat(floor))


@subroutine
def depthwise_relu(
    source: Values, target: Values, width: int, end: int, grid: Grid, radius: int, weights: Floats
) -> None:
    """`weights` holds the bias, then the channels of each tap."""
    for row in range(1, end):
        for lane in range(0, width, LANES):
            total, weights_at = load(weights, lane), width + lane
            for dy in range(-radius, radius + 1):
                line, position = splat(0), np.uint32(grid.places[row] + dy * grid.pitch - radius)
                for dx in range(np.uint32(2 * radius + 1)):
                    neighbour = grid.row_at[np.uint32(position + dx)]
                    line = fma(load(source, neighbour * width + lane), load(weights, weights_at), line)
                    weights_at += width
                total = add(total, line)
            store(target, row * width + lane, simd.maximum(total, 0))


@subroutine
def layer_norm(source: Values, target: Values, width: int, end: int, gain_and_bias: Floats) -> None:
    share = splat(1 / width)
    for start in range(width, end * width, width):
        total = squares = splat(0)
        for lane in range(0, width, LANES):
            value = load(source, start + lane)
            total, squares = add(total, value), fma(value, value, squares)
        mean = multiply(simd.lane_sum(total), share)
        variance = simd.maximum(subtract(multiply(simd.lane_sum(squares), share), multiply(mean, mean)), 0)
        inverse = divide(1, simd.sqrt(add(variance, 1e-5)))
        for lane in range(0, width, LANES):
            normed = multiply(subtract(load(source, start + lane), mean), inverse)
            store(target, start + lane, fma(normed, load(gain_and_bias, lane), load(gain_and_bias, width + lane)))


@subroutine
def add_maps(first: Values, second: Values, target: Values, width: int, end: int) -> None:
    for at in range(width, end * width, LANES):
        store(target, at, add(load(first, at), load(second, at)))


@subroutine
def sigmoid_gate(source: Values, logits: Values, target: Values, width: int, end: int) -> None:
    for at in range(width, end * width, LANES):
        store(target, at, multiply(load(source, at), simd.sigmoid(load(logits, at))))


@subroutine
def window_attention(
    query: Values,
    key: Values,
    value: Values,
    target: Values,
    width: int,
    end: int,
    grid: Grid,
    shift: int,
    bias: Floats,
    scratch: Floats,
) -> None:
    """Eq. 8, with the queries already divided by √D. Windows start at multiples of WINDOW in the grid, plus `shift`."""
    keys_at, values_at = LANES, LANES + LANES * LANES  # The first vector of the scratch is for taking lanes apart.
    for top in range(shift, len(grid.row_at) // grid.pitch - WINDOW + 1, WINDOW):
        for left in range(shift, grid.pitch - WINDOW + 1, WINDOW):
            corner, wanted = top * grid.pitch + left, False
            for token in range(LANES):
                wanted |= bool(0 < _token_row(grid, corner, token) < end)
            for head in range(0, width * wanted, LANES):
                for token in range(LANES):
                    at = _token_row(grid, corner, token) * width + head
                    store(scratch, values_at + token * LANES, load(value, at))
                    store(scratch, 0, load(key, at))
                    for channel in range(LANES):
                        scratch[keys_at + channel * LANES + token] = scratch[channel]
                for token in range(LANES):
                    row = _token_row(grid, corner, token)
                    if 0 < row < end:
                        logits = _mix(load(query, row * width + head), scratch, keys_at)
                        logits = add(logits, load(bias, (head + token) * LANES))
                        shares = simd.exp(subtract(logits, simd.lane_maximum(logits)))
                        store(
                            target, row * width + head, divide(_mix(shares, scratch, values_at), simd.lane_sum(shares))
                        )


@subroutine
def _token_row(grid: Grid, corner: int, token: int) -> np.int32:
    return grid.row_at[np.uint32(corner + (token >> 2) * grid.pitch + (token & 3))]


@subroutine
def _mix(shares: simd.Vector, scratch: Floats, at: int) -> simd.Vector:
    """The sum of the LANES vectors from `at`, each times one lane of `shares`."""
    store(scratch, 0, shares)
    even = odd = splat(0)
    for lane in range(0, LANES, 2):
        even = fma(scratch[lane], load(scratch, at + lane * LANES), even)
        odd = fma(scratch[lane + 1], load(scratch, at + (lane + 1) * LANES), odd)
    return add(even, odd)
