"""The encoder's layers, over active pixels only.

A feature map is a flat array with one row of channels for each active pixel, from row 1 on. Row 0 is zero and stands
for every flat pixel. `places[row]` is a pixel's position in a grid `pitch` wide, and `row_at[position]` is its row.
Each layer computes the rows from 1 up to `end`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu import products, simd
from engine.backends.cpu.products import ROWS
from engine.backends.cpu.simd import LANES, add, divide, fma, load, multiply, splat, store, subtract
from engine.backends.cpu.weights import Values
from engine.backends.lowered import NORM_EPSILON, Floats
from engine.jit import subroutine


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
            totals = products.repeat_rows(load(bias, lane))
            if radius == 0:
                offsets = products.strided_offsets(row * depth, depth)
                totals = products.accumulate_rows(totals, source, offsets, depth, weights, lane * depth)
            else:
                for dy in range(-radius, radius + 1):
                    for dx in range(-radius, radius + 1):
                        offsets = products.neighbour_offsets(grid.row_at, grid.places, row, dy * grid.pitch + dx, depth)
                        totals = products.accumulate_rows(totals, source, offsets, depth, weights, weights_at)
                        weights_at += depth * LANES
            products.store_rows(target, row * width + lane, width, totals, splat(floor))


@subroutine
def depthwise(
    source: Values, target: Values, width: int, end: int, grid: Grid, radius: int, weights: Floats, floor: float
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
            store(target, row * width + lane, simd.maximum(total, floor))


@subroutine
def layer_norm(source: Values, target: Values, width: int, end: int, gain_and_bias: Floats) -> None:
    for start in range(width, end * width, width):
        mean, inverse = moments(source, start, width)
        for lane in range(0, width, LANES):
            normed = multiply(subtract(load(source, start + lane), mean), inverse)
            store(target, start + lane, fma(normed, load(gain_and_bias, lane), load(gain_and_bias, width + lane)))


@subroutine
def moments(source: Values, start: int, width: int) -> tuple[simd.Vector, simd.Vector]:
    """The mean of a row, and one over its standard deviation."""
    share = splat(1 / width)
    total = squares = splat(0)
    for lane in range(0, width, LANES):
        value = load(source, start + lane)
        total, squares = add(total, value), fma(value, value, squares)
    mean = multiply(simd.lane_sum(total), share)
    variance = simd.maximum(subtract(multiply(simd.lane_sum(squares), share), multiply(mean, mean)), 0)
    return mean, divide(1, simd.sqrt(add(variance, NORM_EPSILON)))


@subroutine
def add_maps(first: Values, second: Values, target: Values, width: int, end: int) -> None:
    for at in range(width, end * width, LANES):
        store(target, at, add(load(first, at), load(second, at)))


@subroutine
def sigmoid_gate(source: Values, logits: Values, target: Values, width: int, end: int) -> None:
    for at in range(width, end * width, LANES):
        store(target, at, multiply(load(source, at), simd.sigmoid(load(logits, at))))
