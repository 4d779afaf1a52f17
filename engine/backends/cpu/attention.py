"""Self-attention within windows (Eq. 8), over the feature maps that `layers` describes.

The scratch memory holds squares of LANES vectors, after a first vector that is for taking lanes apart.
"""

import numpy as np

from engine.backends.cpu import simd
from engine.backends.cpu.layers import Grid
from engine.backends.cpu.simd import LANES, add, divide, fma, load, splat, store, subtract
from engine.backends.cpu.weights import Values
from engine.backends.lowered import WINDOW, Floats
from engine.jit import subroutine

SQUARE = LANES * LANES
"""The tokens of a window fill one vector, and so do the channels of one head."""
SCRATCH = 7 * SQUARE
_SPARE = SCRATCH - SQUARE


@subroutine
def attend(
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
    """Attend with queries that are already divided by √D. Windows start `shift` past multiples of WINDOW."""
    keys_at, values_at = LANES, LANES + SQUARE
    for top in range(shift, len(grid.row_at) // grid.pitch - WINDOW + 1, WINDOW):
        for left in range(shift, grid.pitch - WINDOW + 1, WINDOW):
            corner = top * grid.pitch + left
            for head in range(0, width * is_wanted(grid, corner, end), LANES):
                gather_by_channel(key[head:], width, grid, corner, scratch, keys_at)
                gather_by_token(value[head:], width, grid, corner, scratch, values_at)
                for token in range(LANES):
                    row = token_row(grid, corner, token)
                    if 0 < row < end:
                        logits = mix(load(query, row * width + head), scratch, keys_at)
                        shares = exponentials(add(logits, load(bias, (head + token) * LANES)))
                        mixed = divide(mix(shares, scratch, values_at), simd.lane_sum(shares))
                        store(target, row * width + head, mixed)


@subroutine
def is_wanted(grid: Grid, corner: int, end: int) -> bool:
    wanted = False
    for token in range(LANES):
        wanted |= bool(0 < token_row(grid, corner, token) < end)
    return wanted


@subroutine
def token_row(grid: Grid, corner: int, token: int) -> np.int32:
    return grid.row_at[np.uint32(corner + (token >> 2) * grid.pitch + (token & 3))]


@subroutine
def gather_by_token(source: Values, width: int, grid: Grid, corner: int, scratch: Floats, at: int) -> None:
    """Gather the first LANES channels of a window, as one vector for each token."""
    for token in range(LANES):
        store(scratch, at + token * LANES, load(source, token_row(grid, corner, token) * width))


@subroutine
def gather_by_channel(source: Values, width: int, grid: Grid, corner: int, scratch: Floats, at: int) -> None:
    """Gather the same as one vector for each channel. Four rounds of taking alternate lanes transpose a square."""
    gather_by_token(source, width, grid, corner, scratch, at)
    for given, made in ((at, _SPARE), (_SPARE, at), (at, _SPARE), (_SPARE, at)):
        for pair in range(0, SQUARE // 2, LANES):
            first, second = load(scratch, given + 2 * pair), load(scratch, given + 2 * pair + LANES)
            store(scratch, made + pair, simd.even_lanes(first, second))
            store(scratch, made + SQUARE // 2 + pair, simd.odd_lanes(first, second))


@subroutine
def exponentials(logits: simd.Vector) -> simd.Vector:
    """Compute a softmax, but for its division."""
    return simd.exp(subtract(logits, simd.lane_maximum(logits)))


@subroutine
def mix(shares: simd.Vector, scratch: Floats, at: int) -> simd.Vector:
    """Sum the LANES vectors from `at`, each times one lane of `shares`."""
    store(scratch, 0, shares)
    even = odd = splat(0)
    for lane in range(0, LANES, 2):
        even = fma(scratch[lane], load(scratch, at + lane * LANES), even)
        odd = fma(scratch[lane + 1], load(scratch, at + (lane + 1) * LANES), odd)
    return add(even, odd)
