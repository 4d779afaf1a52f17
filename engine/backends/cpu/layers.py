"""The encoder's layers, over active pixels only.

A feature map is a flat array with one row of channels for each active pixel, from row 1 on. Row 0 is zero and stands
for every flat pixel. `places[row]` is a pixel's position in a grid `pitch` wide, and `row_at[position]` is its row.
Each layer computes the rows from 1 up to `end`, and may overrun that by fewer than LANES rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu import products, simd
from engine.backends.cpu.products import COLUMNS, ROWS
from engine.backends.cpu.simd import LANES, add, divide, fma, load, multiply, splat, store, subtract
from engine.backends.cpu.weights import Values
from engine.backends.lowered import NORM_EPSILON, Floats
from engine.jit import subroutine

_CACHE_LINE = 64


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
    constants: Floats,
    floor: float,
    upcoming: Values,
    upcoming_width: int,
) -> None:
    """Run a convolution from `depth` to `width` channels, which is a linear layer if `radius` is 0.

    It leaves the memory bus idle, so meanwhile it fetches as many rows of a map that later steps will need.
    """
    pitch = depth * (2 * radius + 1) ** 2
    for row in range(1, end, ROWS):
        for at in range(row * upcoming_width, (row + ROWS) * upcoming_width, _CACHE_LINE // upcoming.itemsize):
            simd.prefetch(upcoming, at)
        for lane in range(0, width, COLUMNS * LANES):
            block, lanes, at = products.empty_block(source), products.block_lanes(lane, width), 0
            if radius == 0:
                offsets = products.strided_offsets(row * depth, depth)
                block = products.add_products(block, source, offsets, depth, weights, at, pitch, lanes)
            else:
                for dy in range(-radius, radius + 1):
                    for dx in range(-radius, radius + 1):
                        offsets = products.neighbour_offsets(grid.row_at, grid.places, row, dy * grid.pitch + dx, depth)
                        block = products.add_products(block, source, offsets, depth, weights, at, pitch, lanes)
                        at += depth * LANES
            products.store_block(target, row * width, width, block, lanes, constants, splat(floor))


@subroutine
def depthwise(
    source: Values, target: Values, width: int, end: int, grid: Grid, radius: int, constants: Floats, floor: float
) -> None:
    """`constants` holds the bias, then the channels of each tap."""
    for row in range(1, end, ROWS):
        for lane in range(0, width, COLUMNS * LANES):
            block, lanes, at = products.empty_block(constants), products.block_lanes(lane, width), width
            for dy in range(-radius, radius + 1):
                for dx in range(-radius, radius + 1):
                    step, weights = dy * grid.pitch + dx, constants[np.uint32(at) :]
                    block = products.add_scaled(
                        block, source, grid.row_at, grid.places, row, step, width, weights, lanes
                    )
                    at += width
            products.store_block(target, row * width, width, block, lanes, constants, splat(floor))


@subroutine
def scale(source: Floats, target: Values, width: int, end: int, bias_and_gain: Floats) -> None:
    for lane in range(0, width, LANES):
        bias, gain = load(bias_and_gain, lane), load(bias_and_gain, width + lane)
        for at in range(width + lane, end * width, width):
            store(target, at, fma(load(source, at), gain, bias))


@subroutine
def layer_norm(source: Values, target: Values, width: int, end: int, bias_and_gain: Floats, scratch: Floats) -> None:
    for first in range(1, end, LANES):
        find_moments(source, first, width, scratch)
        for lane in range(0, width, LANES):
            bias, gain = load(bias_and_gain, lane), load(bias_and_gain, width + lane)
            for row in range(LANES):
                at = (first + row) * width + lane
                store(target, at, fma(fma(load(source, at), scratch[row], scratch[LANES + row]), gain, bias))


@subroutine
def find_moments(source: Values, first: int, width: int, scratch: Floats) -> None:
    """Find what normalises each of LANES rows: `scratch` gets their factors, and then what to add afterwards."""
    for row in range(LANES):
        total = squares = splat(0)
        for at in range((first + row) * width, (first + row + 1) * width, LANES):
            value = load(source, at)
            total, squares = add(total, value), fma(value, value, squares)
        store(scratch, row * LANES, total)
        store(scratch, (LANES + row) * LANES, squares)
    # Each round halves the number of vectors, by adding neighbouring lanes, until every row has one lane.
    for count in (LANES, LANES // 2, LANES // 4, LANES // 8):
        for at in range(0, count * LANES, LANES):
            left, right = load(scratch, 2 * at), load(scratch, 2 * at + LANES)
            store(scratch, at, add(simd.even_lanes(left, right), simd.odd_lanes(left, right)))
    mean = multiply(load(scratch, 0), 1 / width)
    variance = simd.maximum(subtract(multiply(load(scratch, LANES), 1 / width), multiply(mean, mean)), 0)
    factor = divide(1, simd.sqrt(add(variance, NORM_EPSILON)))
    store(scratch, 0, factor)
    store(scratch, LANES, multiply(subtract(0, mean), factor))


@subroutine
def add_maps(first: Values, second: Values, target: Values, width: int, end: int) -> None:
    for at in range(width, end * width, LANES):
        store(target, at, add(load(first, at), load(second, at)))


@subroutine
def sigmoid_gate(source: Values, logits: Values, target: Values, width: int, end: int) -> None:
    for at in range(width, end * width, LANES):
        store(target, at, multiply(load(source, at), simd.sigmoid(load(logits, at))))
