"""The derivatives of the renderer's layers, over the same feature maps.

`gradient` is that of a layer's output. `totals` is where the gradients of its weights are added up.
"""

import numpy as np

from engine.backends.cpu import attention, simd
from engine.backends.cpu.attention import SQUARE, mix, token_row
from engine.backends.cpu.layers import Grid, find_moments
from engine.backends.cpu.simd import LANES, add, divide, fma, load, multiply, splat, store, subtract
from engine.backends.cpu.weights import Values
from engine.backends.lowered import WINDOW, Floats
from engine.jit import subroutine
from engine.training.fused.outer_products import accumulate_outer, store_pair

CHUNK = 96
"""Rows that go into a matrix's gradient at once: few enough to stay in the nearest cache."""


@subroutine
def add_to(totals: Floats, at: int, value: simd.Vector) -> None:
    store(totals, at, add(load(totals, at), value))


@subroutine
def matrix_gradient(
    source: Values,
    depth: int,
    gradient: Values,
    width: int,
    end: int,
    grid: Grid,
    radius: int,
    totals: Floats,
    pairs: Values,
) -> None:
    side, sources, gradients = 2 * radius + 1, pairs[0], pairs[1]
    for first in range(1, end, CHUNK):
        count = _pair_up(gradient, width, first, end, grid, 0, gradients)
        for tap in range(side * side):
            _pair_up(
                source, depth, first, end, grid, (tap // side - radius) * grid.pitch + tap % side - radius, sources
            )
            for lane in range(0, width, LANES):
                for channel in range(0, depth, LANES):
                    at = lane * side * side * depth + (tap * depth + channel) * LANES
                    accumulate_outer(totals[at:], sources[channel * CHUNK :], gradients[lane * CHUNK :], count)


@subroutine
def _pair_up(source: Values, width: int, first: int, end: int, grid: Grid, step: int, target: Values) -> int:
    """Copy a chunk of rows, or of their neighbours `step` away, by group of lanes. Returns its length, made even."""
    count = min(CHUNK, end - first)
    for index in range(0, count, 2):
        upper = _neighbour(grid, first + index, step)
        lower = _neighbour(grid, first + index + 1, step) if index + 1 < count else 0
        for lane in range(0, width, LANES):
            vectors = load(source, upper * width + lane), load(source, lower * width + lane)
            store_pair(target, lane * CHUNK + index * LANES, *vectors)
    return count + (count & 1)


@subroutine
def _neighbour(grid: Grid, row: int, step: int) -> int:
    return int(grid.row_at[np.uint32(grid.places[np.uint32(row)] + step)]) if step else row


@subroutine
def bias_gradient(gradient: Values, width: int, end: int, totals: Floats) -> None:
    for lane in range(0, width, LANES):
        total = splat(0)
        for row in range(1, end):
            total = add(total, load(gradient, row * width + lane))
        add_to(totals, lane, total)


@subroutine
def depthwise_gradient(
    source: Values, gradient: Values, width: int, end: int, grid: Grid, radius: int, totals: Floats
) -> None:
    side = 2 * radius + 1
    for tap in range(side * side):
        step = (tap // side - radius) * grid.pitch + tap % side - radius
        for lane in range(0, width, LANES):
            total = splat(0)
            for row in range(1, end):
                neighbour = load(source, _neighbour(grid, row, step) * width + lane)
                total = fma(neighbour, load(gradient, row * width + lane), total)
            add_to(totals, tap * width + lane, total)


@subroutine
def relu_back(output: Values, gradient: Values, target: Values, width: int, end: int) -> None:
    for at in range(width, end * width, LANES):
        store(target, at, simd.where_positive(load(output, at), load(gradient, at)))


@subroutine
def logits_back(source: Values, logits: Values, gated_gradient: Values, target: Values, width: int, end: int) -> None:
    """`gated_gradient` is the gradient times the sigmoid."""
    for at in range(width, end * width, LANES):
        shut = simd.sigmoid(subtract(0, load(logits, at)))
        store(target, at, multiply(multiply(load(source, at), load(gated_gradient, at)), shut))


@subroutine
def norm_back(
    source: Values,
    gradient: Values,
    target: Values,
    width: int,
    end: int,
    gain: Floats,
    totals: Floats,
    scratch: Floats,
) -> None:
    for row in range(1, end):
        if (row - 1) % LANES == 0:
            find_moments(source, row, width, scratch)
        start, inverse, shift = row * width, scratch[(row - 1) % LANES], scratch[LANES + (row - 1) % LANES]
        total = along = splat(0)
        for lane in range(0, width, LANES):
            normed, given = fma(load(source, start + lane), inverse, shift), load(gradient, start + lane)
            add_to(totals, lane, given)
            add_to(totals, width + lane, multiply(given, normed))
            scaled = multiply(given, load(gain, lane))
            total, along = add(total, scaled), fma(scaled, normed, along)
        total, along = multiply(simd.lane_sum(total), -1 / width), multiply(simd.lane_sum(along), -1 / width)
        for lane in range(0, width, LANES):
            normed = fma(load(source, start + lane), inverse, shift)
            centred = fma(load(gradient, start + lane), load(gain, lane), fma(normed, along, total))
            store(target, start + lane, multiply(centred, inverse))


@subroutine
def slice_map(source: Values, depth: int, start: int, target: Values, width: int, end: int) -> None:
    for row in range(1, end):
        for lane in range(0, width, LANES):
            store(target, row * width + lane, load(source, row * depth + start + lane))


@subroutine
def attention_back(
    query: Values,
    key: Values,
    value: Values,
    gradient: Values,
    target: Values,
    width: int,
    end: int,
    grid: Grid,
    bias: Floats,
    totals: Floats,
    scratch: Floats,
) -> None:
    """Each row of `target` gets the gradients of the query, the key and the value, side by side."""
    key_channels, key_tokens, value_channels = LANES, LANES + SQUARE, LANES + 2 * SQUARE
    key_totals, value_totals = LANES + 3 * SQUARE, LANES + 4 * SQUARE
    for top in range(0, len(grid.row_at) // grid.pitch, WINDOW):
        for corner in range(top * grid.pitch, (top + 1) * grid.pitch, WINDOW):
            for head in range(0, width * attention.is_wanted(grid, corner, end), LANES):
                attention.gather_by_channel(key[head:], width, grid, corner, scratch, key_channels)
                attention.gather_by_token(key[head:], width, grid, corner, scratch, key_tokens)
                attention.gather_by_channel(value[head:], width, grid, corner, scratch, value_channels)
                for at in range(key_totals, value_totals + SQUARE, LANES):
                    store(scratch, at, splat(0))
                for token in range(LANES):
                    row = token_row(grid, corner, token)
                    if row > 0:
                        asked, given = load(query, row * width + head), load(gradient, row * width + head)
                        logits = add(mix(asked, scratch, key_channels), load(bias, (head + token) * LANES))
                        shares = attention.exponentials(logits)
                        shares = divide(shares, simd.lane_sum(shares))
                        of_shares = mix(given, scratch, value_channels)
                        of_logits = multiply(shares, subtract(of_shares, simd.lane_sum(multiply(shares, of_shares))))
                        add_to(totals, (head + token) * LANES, of_logits)
                        store(target, 3 * row * width + head, mix(of_logits, scratch, key_tokens))
                        _spread(of_logits, asked, scratch, key_totals)
                        _spread(shares, given, scratch, value_totals)
                for token in range(LANES):
                    row = token_row(grid, corner, token)
                    if row > 0:
                        store(target, (3 * row + 1) * width + head, load(scratch, key_totals + token * LANES))
                        store(target, (3 * row + 2) * width + head, load(scratch, value_totals + token * LANES))


@subroutine
def _spread(shares: simd.Vector, vector: simd.Vector, scratch: Floats, at: int) -> None:
    """Add `vector` to each of the LANES vectors from `at`, times one lane of `shares`."""
    store(scratch, 0, shares)
    for lane in range(LANES):
        store(scratch, at + lane * LANES, fma(scratch[lane], vector, load(scratch, at + lane * LANES)))
