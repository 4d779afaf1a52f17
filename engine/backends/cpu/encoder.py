"""Runs an encoder's program on one tile."""

import threading

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu import attention, gate, layers
from engine.backends.cpu.layers import Grid
from engine.backends.cpu.program import Program
from engine.backends.cpu.simd import LANES, load, multiply, splat, store
from engine.backends.cpu.weights import Values, aligned_empty
from engine.backends.encoded_tile import TILE_SIDE
from engine.backends.lowered import WINDOW, Floats, LoweredItsrn, Operation
from engine.backends.painter import replicated_crop
from engine.geometry import Rect
from engine.images import Pixels
from engine.jit import kernel, subroutine


class CpuEncoder:
    """Any thread may call `encode`: each has its own working memory."""

    def __init__(self, network: LoweredItsrn, bf16: bool) -> None:
        self._program = Program(network.layers, bf16)
        self._margin = -(-(network.radius + 1) // WINDOW) * WINDOW
        self._memory = threading.local()
        self.radius = network.radius
        self.dtype = self._program.matrices.dtype
        self.code_width = int(self._program.steps[-1]["width"])

    def encode(self, pixels: Pixels, source_rect: Rect) -> tuple[NDArray[np.int32], Values]:
        """The row of each pixel of a rectangle whose sides lie between windows, and the rows of codes.

        Flat pixels have row 0. Both arrays last until this thread's next call.
        """
        program, padded = self._program, source_rect.grown(self._margin)
        slots, contrast, row_at, places, ends, scratch = self._working_memory()
        row_at = row_at[: padded.area]
        crop = replicated_crop(pixels, padded).reshape(-1)
        weights = (program.steps, program.matrices, program.constants)
        _run(*weights, crop, padded.width, self._margin, slots, contrast, row_at, places, ends, scratch)
        return row_at.reshape(-1, padded.width)[source_rect.within(padded).slices], slots[0]

    def _working_memory(self) -> tuple[Values, ...]:
        if not hasattr(self._memory, "arrays"):
            steps, area = self._program.steps, (TILE_SIDE + 2 * self._margin) ** 2
            slot_count, slot_size = steps["target"].max() + 1, area * steps["width"].max() + 5 * 64
            self._memory.arrays = (
                aligned_empty(slot_count * slot_size, self.dtype).reshape(slot_count, slot_size),
                np.empty(3 * area, np.uint8),
                np.empty(area, np.int32),
                np.empty(area, np.int32),
                np.empty(self._margin, np.intp),
                aligned_empty(3 * LANES * LANES, np.dtype(np.float32)),
            )
        return self._memory.arrays


@kernel
def _run(
    steps: NDArray[np.void],
    matrices: Values,
    constants: Floats,
    pixels: Pixels,
    pitch: int,
    margin: int,
    slots: Values,
    contrast: Pixels,
    row_at: NDArray[np.int32],
    places: NDArray[np.int32],
    ends: NDArray[np.intp],
    scratch: Floats,
) -> None:
    grid = Grid(row_at, places, pitch)
    gate.find_active(pixels, margin, steps[0]["reach"], contrast, grid, ends)
    if ends[0] == 1:
        return
    for step in steps:
        run_step(step, matrices, constants, pixels, contrast, slots, ends[step["reach"]], grid, scratch)

    codes, width = slots[0], steps[-1]["width"]
    for row in range(1, ends[0]):
        gain = gate.gain_at(contrast, places[row])
        for at in range(row * width + width // 2, (row + 1) * width, LANES):
            store(codes, at, multiply(load(codes, at), gain))


@subroutine
def run_step(
    step: np.void,
    matrices: Values,
    constants: Floats,
    pixels: Pixels,
    contrast: Pixels,
    slots: Values,
    end: int,
    grid: Grid,
    scratch: Floats,
) -> None:
    """Clear the target's row 0 and, if the step is an `Operation`, compute its other rows up to `end`."""
    first, second, target = slots[step["first"]], slots[step["second"]], slots[step["target"]]
    operation, width, radius, own = step["operation"], step["width"], step["radius"], constants[step["constants_at"] :]
    floor = 0.0 if step["relu"] else -np.inf
    for lane in range(0, width, LANES):
        store(target, lane, splat(0))
    if operation == Operation.CONVOLVE:
        matrix = matrices[step["matrix_at"] :]
        layers.convolve(first, step["depth"], target, width, end, grid, radius, matrix, own, floor)
    elif operation == Operation.DEPTHWISE:
        layers.depthwise(first, target, width, end, grid, radius, own, floor)
    elif operation == Operation.NORM:
        layers.layer_norm(first, target, width, end, own)
    elif operation == Operation.ADD:
        layers.add_maps(first, second, target, width, end)
    elif operation == Operation.SIGMOID_GATE:
        layers.sigmoid_gate(first, second, target, width, end)
    elif operation == Operation.ATTENTION:
        third = slots[step["third"]]
        attention.attend(first, second, third, target, width, end, grid, step["shift"], own, scratch)
    elif operation == Operation.DESCRIBE:
        gate.describe(pixels, contrast, target, end, grid, scratch)
