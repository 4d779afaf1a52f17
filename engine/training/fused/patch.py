"""Runs a tape on one square patch: forward, and later back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu import attention, gate
from engine.backends.cpu.encoder import Slots, run_step
from engine.backends.cpu.layers import Grid
from engine.backends.cpu.simd import LANES, load, splat, store
from engine.backends.cpu.weights import Values, aligned_empty
from engine.backends.lowered import Floats
from engine.images import Pixels
from engine.jit import kernel
from engine.training.fused import gradients, modulation
from engine.training.fused.modulation import MARGIN, Points
from engine.training.fused.tape import Step

_FLOAT = np.dtype(np.float32)


class Memory(NamedTuple):
    """A patch keeps its forward pass here for the backward one, and has room to work."""

    slots: Slots
    contrast: Pixels
    row_at: NDArray[np.int32]
    places: NDArray[np.int32]
    ends: NDArray[np.intp]
    pairs: Values
    scratch: Floats

    @classmethod
    def of(cls, steps: NDArray[np.void], side: int, point_count: int, dtype: np.dtype[np.generic]) -> "Memory":
        area, width, slot_count = (side + 2 * MARGIN) ** 2, steps["width"].max(), steps["target"].max() + 1
        slot_size = (max(area, point_count) + LANES) * width + 5 * 64
        slots = Slots(aligned_empty(slot_count * slot_size, dtype), np.arange(slot_count) * slot_size)
        grid = np.empty(area, np.int32), np.empty(area, np.int32), np.empty(1, np.intp)
        pairs = aligned_empty(2 * gradients.CHUNK * width, dtype).reshape(2, -1)
        return cls(slots, np.empty(3 * area, np.uint8), *grid, pairs, aligned_empty(attention.SCRATCH, _FLOAT))


@kernel
def run(
    steps: NDArray[np.void],
    matrices: Values,
    constants: Floats,
    pixels: Pixels,
    pitch: int,
    point_places: Floats,
    terms: Floats,
    colours: Floats,
    matrix_totals: Floats,
    constant_totals: Floats,
    term_totals: Floats,
    memory: Memory,
) -> None:
    """Going forward, fill `colours` with the network's corrections. Going back, it holds their gradients."""
    slots, contrast, row_at, places, ends, pairs, scratch = memory
    grid, points = Grid(row_at, places, pitch), Points(point_places, terms, contrast)
    gate.find_active(pixels, MARGIN, 0, contrast, grid, ends)
    end = ends[0]
    for step in steps:
        run_step(step, matrices, constants, pixels, contrast, slots, 0, end, grid, scratch)
        maps, starts = slots
        first, second = maps[starts[step["first"]] :], maps[starts[step["second"]] :]
        third, target = maps[starts[step["third"]] :], maps[starts[step["target"]] :]
        operation, width, radius = step["operation"], step["width"], step["radius"]
        own, totals = constants[step["constants_at"] :], constant_totals[step["constants_at"] :]
        if operation == Step.MODULATE:
            end = len(colours) + 1
            modulation.modulate(first, target, width, grid, points)
        elif operation == Step.GIVE_COLOURS:
            for point in range(len(colours)):
                store(scratch, 0, load(first, (point + 1) * LANES))
                for channel in range(3):
                    colours[point, channel] = scratch[channel]
        elif operation == Step.TAKE_GRADIENTS:
            end = len(colours) + 1
            store(scratch, 0, splat(0))
            for point in range(len(colours)):
                for channel in range(3):
                    scratch[channel] = colours[point, channel]
                store(target, (point + 1) * LANES, load(scratch, 0))
        elif operation == Step.MODULATE_BACK:
            end = ends[0]
            modulation.modulate_back(first, second, target, width // 2, end, grid, points, term_totals)
        elif operation == Step.MATRIX_GRADIENT:
            of_matrix = matrix_totals[step["matrix_at"] :]
            gradients.matrix_gradient(first, step["depth"], second, width, end, grid, radius, of_matrix, pairs)
            gradients.bias_gradient(second, width, end, totals)
        elif operation == Step.DEPTHWISE_GRADIENT:
            gradients.depthwise_gradient(first, second, width, end, grid, radius, totals[width:])
            gradients.bias_gradient(second, width, end, totals)
        elif operation == Step.RELU_BACK:
            gradients.relu_back(first, second, target, width, end)
        elif operation == Step.NORM_BACK:
            gradients.norm_back(first, second, target, width, end, own[width:], totals, scratch)
        elif operation == Step.LOGITS_BACK:
            gradients.logits_back(first, second, third, target, width, end)
        elif operation == Step.ATTENTION_BACK:
            fourth = maps[starts[step["fourth"]] :]
            gradients.attention_back(first, second, third, fourth, target, width // 3, end, grid, own, totals, scratch)
        elif operation == Step.SLICE:
            gradients.slice_map(first, step["depth"], step["shift"], target, width, end)
