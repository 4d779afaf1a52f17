"""The upsampler (Eq. 4 and 5), the bilinear image under it and the rounding to 8 bits, with a thread for each pixel."""

import math

import numpy as np
import quadrants as qd

from engine.backends.gpu.device import Device
from engine.backends.gpu.image import DeviceImage, colour_at, position_of
from engine.backends.gpu.memory import TILE_AREA, Memory
from engine.backends.gpu.types import Constant, Corners, Floats, Integers, Values
from engine.backends.lowered import LoweredItsrn
from engine.backends.painter import network_strength
from engine.geometry import Rect
from engine.images import Pixels
from engine.viewport import Viewport

_PATCH = 8
"""Threads that run together take a square of this side, which is more often all flat or all busy than a line is."""
_TERMS = 6


class GpuQuery:
    """It belongs to the device's thread.

    For each channel, the weights hold the terms of Q and of Linear(S), then its column of the MLP's first matrix. For
    each unit of the second hidden layer they then hold its row of the second matrix, and its column of the third.
    """

    def __init__(self, device: Device, memory: Memory, network: LoweredItsrn) -> None:
        self._device, self._memory, self._network = device, memory, network
        first, second, third = network.mlp
        parts = np.vstack([network.query, network.scale_phase, first]).T, np.hstack([second, third.T])
        self.weights = device.upload(np.concatenate(parts, axis=None))
        self._widths = first.shape[1], len(first), len(second)

    def paint(self, image: DeviceImage, view: Viewport, frame_rect: Rect) -> Pixels:
        """Return some pixels of a frame. All the source pixels under them must have been encoded."""
        memory, source_rect = self._memory, view.source_under(frame_rect)
        # Points are measured from a source pixel nearby, since fp32 cannot tell them apart in a large image.
        x, y = view.to_source((frame_rect.left + 0.5, frame_rect.top + 0.5))
        start = qd.math.vec2(x - 0.5 - source_rect.left, y - 0.5 - source_rect.top)
        step = qd.math.vec2(1 / view.scale_x, 1 / view.scale_y)
        token = qd.math.vec2(self._network.scale_token(view.scale_x), self._network.scale_token(view.scale_y))
        padded = frame_rect.within(frame_rect).coarsened(_PATCH).scaled(_PATCH)
        words = np.empty(padded.area * 3 // 4, np.int32)
        arrays = image.table, memory.tiles.array, memory.codes.array, self.weights, memory.frame.at_least(padded.area)
        geometry = Corners(*source_rect), start, step, frame_rect.width, frame_rect.height, padded.area // 4
        touched = source_rect.area * (8 + 2 * self._widths[0] * memory.codes.value_bytes) + 11 * padded.area
        settings = token, 255 * network_strength(view), *self._widths
        self._device.launch(_paint, *arrays, *geometry, *settings, into=words, touching=touched)
        pixels = words.view(np.uint8).reshape(padded.height, padded.width, 3)
        return pixels[: frame_rect.height, : frame_rect.width]


@qd.kernel
def _paint(
    table: Integers,
    tiles: Integers,
    codes: Values,
    weights: Floats,
    frame: Integers,
    source_rect: Corners,
    start: qd.math.vec2,
    step: qd.math.vec2,
    width: qd.i32,
    height: qd.i32,
    groups: qd.i32,
    token: qd.math.vec2,
    gain: qd.f32,
    channels: qd.i32,
    first_width: Constant,
    second_width: qd.i32,
    words: Integers,
) -> None:
    """Fill `words` with the bytes of whole patches, three words for each of the `groups` of four pixels.

    `frame` holds them on the way, one pixel to a word.
    """
    for thread in range(4 * groups):
        patches_across, patch = (width + _PATCH - 1) // _PATCH, thread // _PATCH**2
        u = patch % patches_across * _PATCH + thread % _PATCH
        v = patch // patches_across * _PATCH + thread // _PATCH % _PATCH
        word = 0
        if u < width and v < height:
            point = start + step * qd.math.vec2(u, v)
            corner = min(qd.cast(point, qd.i32), source_rect.zw - source_rect.xy - 2)
            offset, pixel = point - corner, source_rect.xy + corner
            colour, positions, shares = qd.math.vec3(0), qd.math.ivec4(0), qd.math.vec4(0)
            for each in qd.static(range(4)):
                x, y = pixel.x + each % 2, pixel.y + each // 2
                shares[each] = (offset.x if each % 2 else 1 - offset.x) * (offset.y if each // 2 else 1 - offset.y)
                colour += shares[each] * colour_at(table, tiles, x, y)
                positions[each] = tiles[position_of(table, x, y) + TILE_AREA]
            if positions.max() > 0:
                hidden = _first_layer(codes, weights, positions, shares, offset, token, channels, first_width)
                colour += gain * _colour(weights, channels * (_TERMS + first_width), hidden, first_width, second_width)
            levels = qd.cast(min(max(colour + 0.5, 0.0), 255.0), qd.i32)
            word = levels[0] | (levels[1] << 8) | (levels[2] << 16)
        frame[v * patches_across * _PATCH + u] = word

    for group in range(groups):
        for each in qd.static(range(3)):
            at = 4 * group + each
            words[3 * group + each] = (frame[at] >> (8 * each)) | (frame[at + 1] << (24 - 8 * each))


@qd.func
def _first_layer(
    codes: Values,
    weights: Floats,
    positions: qd.math.ivec4,
    shares: qd.math.vec4,
    offset: qd.math.vec2,
    token: qd.math.vec2,
    channels: qd.i32,
    width: Constant,
) -> qd.Vector:
    """Blend sin(K ⊙ Q + Linear(S)) ⊙ V of the four neighbours, and feed each channel to the MLP as it is made.

    A flat neighbour has position 0, where the arena holds zeros.
    """
    hidden = qd.Vector.zero(qd.f32, width)
    for channel in range(channels):
        at = channel * (_TERMS + width)
        per_x, per_y = weights[at], weights[at + 1]
        query = per_x * offset.x + per_y * offset.y + weights[at + 2]
        phase = weights[at + 3] * token.x + weights[at + 4] * token.y + weights[at + 5]
        blended = 0.0
        for each in qd.static(range(4)):
            angle = qd.f32(codes[positions[each] + channel]) * (query - each % 2 * per_x - each // 2 * per_y) + phase
            angle -= math.tau * qd.floor(angle * (1 / math.tau) + 0.5)  # A GPU's sine is accurate only near zero.
            blended += shares[each] * qd.sin(angle) * qd.f32(codes[positions[each] + channels + channel])
        for unit in qd.static(range(width)):
            hidden[unit] += blended * weights[at + _TERMS + unit]
    return max(hidden, 0.0)


@qd.func
def _colour(weights: Floats, start: qd.i32, hidden: Constant, depth: Constant, width: qd.i32) -> qd.math.vec3:
    """Run the MLP's last two layers, one unit of the second at a time."""
    colour = qd.math.vec3(0)
    for unit in range(width):
        at, total = start + unit * (depth + 3), 0.0
        for each in qd.static(range(depth)):
            total += hidden[each] * weights[at + each]
        colour += max(total, 0.0) * qd.math.vec3(weights[at + depth], weights[at + depth + 1], weights[at + depth + 2])
    return colour
