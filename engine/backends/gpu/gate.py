"""The two ends of the encoder: from a piece's pixels to rows of features, and from rows of codes into its tiles.

Besides what `layers` reads, `grid` holds from `2 * area` on each row's rank among the active pixels of its tile.
"""

import quadrants as qd

from engine.backends.encoded_tile import TILE_SIDE
from engine.backends.gpu.image import colour_at, position_of
from engine.backends.gpu.memory import CODE_PAGE, TILE_AREA
from engine.backends.gpu.types import Corners, Integers, Values
from engine.models.gate_settings import CONTRAST_FLOOR, FLAT_LEVELS


@qd.func
def _contrast(table: Integers, tiles: Integers, x: qd.i32, y: qd.i32) -> qd.f32:
    low, high = qd.math.vec3(255), qd.math.vec3(0)
    for tap in range(9):
        colour = colour_at(table, tiles, x + tap % 3 - 1, y + tap // 3 - 1)
        low, high = min(low, colour), max(high, colour)
    return (high - low).max()


@qd.func
def _is_within(rect: Corners, margin: qd.i32, x: qd.i32, y: qd.i32) -> qd.i32:
    return qd.i32(rect[0] - margin <= x < rect[2] + margin and rect[1] - margin <= y < rect[3] + margin)


@qd.func
def _tile_number(piece: Corners, x: qd.i32, y: qd.i32) -> qd.i32:
    """Number the tiles that a piece touches, in reading order."""
    left, top, last = piece[0] // TILE_SIDE, piece[1] // TILE_SIDE, (piece[2] - 1) // TILE_SIDE
    return (y // TILE_SIDE - top) * (last + 1 - left) + x // TILE_SIDE - left


@qd.kernel
def find_active(
    table: Integers,
    tiles: Integers,
    grid: Integers,
    counters: Integers,
    shape: Integers,
    piece: Corners,
    margin: qd.i32,
    reach: qd.i32,
    counts: Integers,
) -> None:
    """Give a row to each active pixel within `reach` of the piece. Count the rows, and then those of each tile."""
    grid_width = piece[2] - piece[0] + 2 * margin
    area = grid_width * (piece[3] - piece[1] + 2 * margin)
    for at in range(counts.shape[0]):
        counters[at] = 0
    for place in range(area):
        x, y, row = piece[0] - margin + place % grid_width, piece[1] - margin + place // grid_width, 0
        if _is_within(piece, reach, x, y) and _contrast(table, tiles, x, y) > FLAT_LEVELS + 0.5:
            row = qd.atomic_add(counters[0], 1) + 1
            grid[area + row] = place
            if _is_within(piece, 0, x, y):
                grid[2 * area + row] = qd.atomic_add(counters[1 + _tile_number(piece, x, y)], 1)
        grid[place] = row
    for at in range(counts.shape[0]):
        counts[at] = counters[at]
        if at == 0:
            shape[0], shape[1], shape[2] = counters[0], grid_width, area


@qd.kernel
def describe(
    table: Integers,
    tiles: Integers,
    features: Values,
    grid: Integers,
    count: qd.i32,
    pitch: qd.i32,
    grid_width: qd.i32,
    area: qd.i32,
    target: qd.i32,
    left: qd.i32,
    top: qd.i32,
) -> None:
    """Do as `describe_neighbourhoods` does, and clear row 0. The grid's corner is at source pixel (left, top)."""
    for row in range(count + 1):
        if row == 0:
            for column in range(pitch):
                features[column] = 0.0
        else:
            x, y, at = left + grid[area + row] % grid_width, top + grid[area + row] // grid_width, row * pitch + target
            centre, contrast = colour_at(table, tiles, x, y), _contrast(table, tiles, x, y) / 255
            gain = contrast + CONTRAST_FLOOR
            for tap in range(9):
                difference = colour_at(table, tiles, x + tap % 3 - 1, y + tap // 3 - 1) - centre
                for channel in qd.static(range(3)):
                    features[at + 3 * tap + channel] = difference[channel] * (2 / 255) / gain
            for channel in qd.static(range(3)):
                features[at + 27 + channel] = centre[channel] * (2 / 255) - 1
            features[at + 30] = 2 * contrast - 1
            features[at + 31] = 2 * CONTRAST_FLOOR / gain - 1


@qd.kernel
def store_codes(
    table: Integers,
    tiles: Integers,
    codes: Values,
    features: Values,
    grid: Integers,
    pages: Integers,
    piece: Corners,
    margin: qd.i32,
    pitch: qd.i32,
    source: qd.i32,
    width: qd.i32,
) -> None:
    """Copy each code of the piece into its tile's pages, with V multiplied by the gate's gain, and note where.

    `pages` holds, for each tile, where in `pages` itself the starts of that tile's pages are listed.
    """
    for thread in range((piece[2] - piece[0]) * (piece[3] - piece[1])):
        piece_width, grid_width = piece[2] - piece[0], piece[2] - piece[0] + 2 * margin
        area = grid_width * (piece[3] - piece[1] + 2 * margin)
        x, y, position = piece[0] + thread % piece_width, piece[1] + thread // piece_width, 0
        row = grid[(y - piece[1] + margin) * grid_width + x - piece[0] + margin]
        if row > 0:
            rank, per_page = grid[2 * area + row], CODE_PAGE // width
            position = pages[pages[_tile_number(piece, x, y)] + rank // per_page] + rank % per_page * width
            gain = _contrast(table, tiles, x, y) / 255 + CONTRAST_FLOOR
            for channel in range(width):
                value = qd.f32(features[row * pitch + source + channel])
                codes[position + channel] = value if 2 * channel < width else value * gain
        tiles[position_of(table, x, y) + TILE_AREA] = position
