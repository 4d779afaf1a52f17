"""Eq. 4 and 5 at scattered points, and their derivative. Point i has row i + 1.

`terms` holds, in turns, what the query gains for a pixel across and for a pixel down, its bias, and Linear(S).
"""

import math
from typing import NamedTuple

import numpy as np

from engine.backends.cpu import gate, simd
from engine.backends.cpu.layers import Grid
from engine.backends.cpu.simd import LANES, add, fma, load, multiply, splat, store
from engine.backends.cpu.weights import Values
from engine.backends.lowered import WINDOW, Floats
from engine.images import Pixels
from engine.jit import subroutine

MARGIN = WINDOW
"""A patch lies this far inside its grid."""


class Points(NamedTuple):
    places: Floats
    """(x, y) in the patch."""
    terms: Floats
    contrast: Pixels


@subroutine
def modulate(codes: Values, target: Values, width: int, grid: Grid, points: Points) -> None:
    for point in range(len(points.places)):
        corners = _corners(grid, points, point)
        for lane in range(0, width, LANES):
            total = splat(0)
            for row, across, down, weight in corners:
                at = 2 * row * width + lane
                phase = _query_and_phase(load(codes, at), points.terms, width, lane, across, down)[1]
                total = fma(simd.sin_turns(phase), multiply(load(codes, at + width), weight), total)
            store(target, (point + 1) * width + lane, total)


@subroutine
def modulate_back(
    codes: Values, gradient: Values, target: Values, width: int, end: int, grid: Grid, points: Points, totals: Floats
) -> None:
    """`width` is that of the gradient, and half that of the codes."""
    for at in range(0, 2 * width * end, LANES):
        store(target, at, splat(0))
    for point in range(len(points.places)):
        corners = _corners(grid, points, point)
        for lane in range(0, width, LANES):
            given = load(gradient, (point + 1) * width + lane)
            of_across, of_down = load(totals, lane), load(totals, width + lane)
            of_bias, of_scale = load(totals, 2 * width + lane), load(totals, 3 * width + lane)
            for row, across, down, weight in corners:
                at = 2 * row * width + lane
                key, share = load(codes, at), multiply(given, weight)
                query, phase = _query_and_phase(key, points.terms, width, lane, across, down)
                slope = multiply(simd.sin_turns(add(phase, 0.25)), math.tau)
                of_phase = multiply(multiply(share, load(codes, at + width)), slope)
                store(target, at, fma(of_phase, query, load(target, at)))
                store(target, at + width, fma(share, simd.sin_turns(phase), load(target, at + width)))
                of_query = multiply(of_phase, key)
                of_across, of_down = fma(of_query, across, of_across), fma(of_query, down, of_down)
                of_bias, of_scale = add(of_bias, of_query), add(of_scale, of_phase)
            for term, total in enumerate((of_across, of_down, of_bias, of_scale)):
                store(totals, term * width + lane, total)


@subroutine
def _query_and_phase(
    key: simd.Vector, terms: Floats, width: int, lane: int, across: float, down: float
) -> tuple[simd.Vector, simd.Vector]:
    query = fma(load(terms, lane), across, fma(load(terms, width + lane), down, load(terms, 2 * width + lane)))
    return query, fma(key, query, load(terms, 3 * width + lane))


Corner = tuple[int, float, float, float]
"""A source pixel's row, the point's offset from it, and its weight, which includes the gate's gain."""


@subroutine
def _corners(grid: Grid, points: Points, point: int) -> tuple[Corner, Corner, Corner, Corner]:
    x, y = points.places[point, 0] - 0.5, points.places[point, 1] - 0.5
    left, top = math.floor(x), math.floor(y)
    return (
        _corner(grid, points, x, y, left, top),
        _corner(grid, points, x, y, left + 1, top),
        _corner(grid, points, x, y, left, top + 1),
        _corner(grid, points, x, y, left + 1, top + 1),
    )


@subroutine
def _corner(grid: Grid, points: Points, x: float, y: float, column: int, line: int) -> Corner:
    last = grid.pitch - 2 * MARGIN - 1
    place = (min(max(line, 0), last) + MARGIN) * grid.pitch + min(max(column, 0), last) + MARGIN
    row, across, down = int(grid.row_at[np.uint32(place)]), x - column, y - line
    return row, across, down, (1 - abs(across)) * (1 - abs(down)) * gate.gain_at(points.contrast, place) * (row > 0)
