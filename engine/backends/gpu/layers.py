"""The encoder's layers, over active pixels only.

`features` has a row of `pitch` values for each active pixel, from row 1 to row `count`. Row 0 is zero and stands for
every flat pixel. A feature map is a run of columns, named by the first.

`grid` covers the piece that is being encoded, with its margin. It holds the row of each place, then from `area` on the
place of each row. Sums are in fp32, whatever `features` holds.

The numbers that describe the piece (`shape`) and the layer (`step`) are in arrays on the device. Passed one by one,
they would make each launch take four times as long, and a small piece's time is nearly all launches.
"""

import quadrants as qd

from engine.backends.gpu.types import Constant, Floats, Integers, Values
from engine.backends.lowered import HEAD_WIDTH, NORM_EPSILON, WINDOW

ROWS, OUTPUTS = 4, 8
"""A thread of a convolution makes this many outputs for this many rows, so that each load serves several products."""
NONE = -1
"""This stands for a feature map that a step does not have."""
_TOKENS = WINDOW**2


@qd.func
def _first(values: Integers, count: Constant) -> qd.Vector:
    return qd.Vector([values[at] for at in qd.static(range(count))])


@qd.kernel
def convolve(features: Values, grid: Integers, weights: Floats, shape: Integers, step: Integers) -> None:
    """Run a convolution from `depth` to `width` channels, with what `program.Step` has fused into it."""
    count, grid_width, area = _first(shape, 3)
    pitch, weights_at, target, width, source, radius, relu, depth, normalised, gated, added = _first(step, 11)
    for thread in range((count + ROWS - 1) // ROWS * (width // OUTPUTS)):
        first_row, output = thread // (width // OUTPUTS) * ROWS + 1, thread % (width // OUTPUTS) * OUTPUTS
        rows = qd.Vector([min(first_row + row, count) for row in qd.static(range(ROWS))])
        totals, side = qd.Matrix.zero(qd.f32, ROWS, OUTPUTS), 2 * radius + 1
        for tap in range(side * side):
            starts = rows * pitch + source
            if radius > 0:
                offset = (tap // side - radius) * grid_width + tap % side - radius
                for row in qd.static(range(ROWS)):
                    starts[row] = grid[grid[area + rows[row]] + offset] * pitch + source
            for channel in range(depth):
                at = weights_at + (1 + tap * depth + channel) * width + output
                given = qd.Vector([qd.f32(features[starts[row] + channel]) for row in qd.static(range(ROWS))])
                totals += given.outer_product(qd.Vector([weights[at + each] for each in qd.static(range(OUTPUTS))]))

        for row in qd.static(range(ROWS)):
            if first_row + row <= count:
                start, result = rows[row] * pitch, totals[row, :]
                if normalised:
                    result *= _inverse_deviation(features, start + source, depth)
                result += _eight(weights, weights_at + output)
                if relu:
                    result = max(result, 0.0)
                if gated != NONE:
                    result = _eight(features, start + gated + output) / (1 + qd.exp(min(-result, 60.0)))
                if added != NONE:
                    result += _eight(features, start + added + output)
                for each in qd.static(range(OUTPUTS)):
                    features[start + target + output + each] = result[each]


@qd.func
def _eight(values: Values, at: qd.i32) -> qd.Vector:
    return qd.Vector([qd.f32(values[at + each]) for each in qd.static(range(OUTPUTS))])


@qd.func
def _inverse_deviation(features: Values, start: qd.i32, depth: qd.i32) -> qd.f32:
    total, squares = 0.0, 0.0
    for channel in range(depth):
        value = qd.f32(features[start + channel])
        total += value
        squares += value * value
    return qd.rsqrt(max(squares / depth - (total / depth) ** 2, 0.0) + NORM_EPSILON)


@qd.kernel
def depthwise(features: Values, grid: Integers, weights: Floats, shape: Integers, step: Integers) -> None:
    count, grid_width, area = _first(shape, 3)
    pitch, weights_at, target, width, source, radius, relu = _first(step, 7)
    for thread in range(count * width):
        row, channel, side = thread // width + 1, thread % width, 2 * radius + 1
        corner, total = grid[area + row] - radius * (grid_width + 1), weights[weights_at + channel]
        for dy in range(side):
            for dx in range(side):
                neighbour = grid[corner + dy * grid_width + dx]
                weight = weights[weights_at + (1 + dy * side + dx) * width + channel]
                total += weight * qd.f32(features[neighbour * pitch + source + channel])
        features[row * pitch + target + channel] = max(total, 0.0) if relu else total


@qd.kernel
def attend(features: Values, grid: Integers, weights: Floats, shape: Integers, step: Integers) -> None:
    """Compute Eq. 8, with a thread for each head of each row. The softmax is rescaled whenever its maximum rises."""
    count, grid_width, area = _first(shape, 3)
    pitch, weights_at, target, width, query, key, value, shift = _first(step, 8)
    for thread in range(count * (width // HEAD_WIDTH)):
        row, head = thread // (width // HEAD_WIDTH) + 1, thread % (width // HEAD_WIDTH)
        place, channel = grid[area + row], head * HEAD_WIDTH
        across, down = (place % grid_width + shift) % WINDOW, (place // grid_width + shift) % WINDOW
        corner = place - down * grid_width - across
        bias_at = weights_at + (head * _TOKENS + down * WINDOW + across) * _TOKENS
        asked = _head(features, row * pitch + query + channel)
        highest, total, mixed = -1e30, 0.0, qd.Vector.zero(qd.f32, HEAD_WIDTH)
        for token in range(_TOKENS):
            other = grid[corner + token // WINDOW * grid_width + token % WINDOW] * pitch + channel
            logit = asked.dot(_head(features, other + key)) + weights[bias_at + token]
            kept = qd.exp(max(min(highest - logit, 0.0), -60.0))
            highest = max(highest, logit)
            share = qd.exp(max(logit - highest, -60.0))
            total, mixed = total * kept + share, mixed * kept + share * _head(features, other + value)
        for each in qd.static(range(HEAD_WIDTH)):
            features[row * pitch + target + channel + each] = mixed[each] / total


@qd.func
def _head(features: Values, at: qd.i32) -> qd.Vector:
    return qd.Vector([qd.f32(features[at + each]) for each in qd.static(range(HEAD_WIDTH))])
