"""Runs an encoder's program on one piece of an image."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.backends.cpu import attention, gate, layers
from engine.backends.cpu.attention import SCRATCH
from engine.backends.cpu.dot_products import BYTE
from engine.backends.cpu.layers import Grid
from engine.backends.cpu.program import Program
from engine.backends.cpu.quantising import ByteOperation, quantised
from engine.backends.cpu.simd import LANES, load, splat, store
from engine.backends.cpu.weights import Values, aligned_empty
from engine.backends.lowered import WINDOW, Floats, LoweredItsrn, Operation
from engine.backends.painter import replicated_crop
from engine.geometry import Rect
from engine.images import Pixels
from engine.jit import kernel, subroutine

_CHUNK = 48
"""A chain runs on this many rows at a time. It is a multiple of LANES and of the rows of any processor's block."""
_FETCH_AHEAD = 192

_memory = threading.local()


class Slots(NamedTuple):
    """The feature maps lie one after another in one array."""

    memory: Values
    starts: NDArray[np.intp]


class Encoding(NamedTuple):
    """An encoding is what the encoder made of a piece. The arrays last until the same thread next encodes."""

    grid_rect: Rect
    """The grid covers the piece and its margin."""
    row_at: NDArray[np.int32]
    contrast: Pixels
    codes: Floats
    """V is still to be multiplied by the gate's gain."""


class CpuEncoder:
    """Any thread may call `encode`. Each thread has one working memory for all networks."""

    def __init__(self, network: LoweredItsrn, in_bytes: bool) -> None:
        self.program = Program(quantised(network.layers) if in_bytes else network.layers, chained=True)
        self.radius = network.radius
        # The outermost rows look at neighbours too, which must be on the grid.
        self._margin = -(-(network.radius + 1) // WINDOW) * WINDOW
        self.row_bytes = 4 * int(self.program.slot_widths @ self.program.is_whole_slot)
        """Each active pixel of a piece needs this much working memory."""

    def encode(self, pixels: Pixels, piece: Rect) -> Encoding:
        """Encode a rectangle whose sides lie between attention windows."""
        program, padded = self.program, piece.grown(self._margin)
        grid = Grid(np.empty(padded.area, np.int32), np.empty(padded.area, np.int32), padded.width)
        contrast, ends = np.empty(3 * padded.area, np.uint8), np.empty(self._margin, np.intp)
        crop, reach = replicated_crop(pixels, padded).reshape(-1), int(program.steps[0]["reach"])
        _find_active(crop, self._margin, reach, contrast, grid, ends)

        rows = (np.where(program.is_whole_slot, ends[reach], _CHUNK) // LANES + 3) * LANES
        sizes = rows * program.slot_widths + 5 * LANES  # The odd size starts each slot in other sets of the cache.
        memory = _working_memory(SCRATCH + int(sizes.sum()))
        slots = Slots(memory, SCRATCH + sizes.cumsum() - sizes)
        weights = program.steps, program.matrices, program.byte_matrices, program.constants
        _run(*weights, crop, grid, contrast, ends, slots, memory.view(BYTE), memory[:SCRATCH])
        return Encoding(padded, grid.row_at, contrast, memory[slots.starts[program.steps[-1]["target"]] :])


def _working_memory(count: int) -> Floats:
    if len(getattr(_memory, "floats", ())) < count:
        _memory.floats = None
        _memory.floats = aligned_empty(count + count // 2, np.float32)  # The spare part costs nothing until it is used.
    return _memory.floats


@kernel
def _find_active(pixels: Pixels, margin: int, reach: int, contrast: Pixels, grid: Grid, ends: NDArray[np.intp]) -> None:
    gate.find_active(pixels, margin, reach, contrast, grid, ends)


@kernel
def _run(
    steps: NDArray[np.void],
    matrices: Floats,
    byte_matrices: Values,
    constants: Floats,
    pixels: Pixels,
    grid: Grid,
    contrast: Pixels,
    ends: NDArray[np.intp],
    slots: Slots,
    memory_as_bytes: Values,
    scratch: Floats,
) -> None:
    for number in range(len(steps) if ends[0] > 1 else 0):
        chain = steps[number : number + steps[number]["chain_length"]]
        if len(chain) == 0:
            continue
        chunk = len(grid.places) if chain[0]["operation"] == Operation.ATTENTION else _CHUNK
        for done in range(0, ends[steps[0]["reach"]] - 1, chunk):
            rows = Grid(grid.row_at, grid.places[done:], grid.pitch)
            for step in chain:
                end = min(ends[step["reach"]] - done, chunk + 1)
                if end <= 1:
                    continue
                if step["operation"] < ByteOperation.CONVOLVE:
                    run_step(step, matrices, constants, pixels, contrast, slots, done, end, rows, scratch)
                else:
                    _run_byte_step(step, byte_matrices, constants, slots, memory_as_bytes, done, end, rows, scratch)


@subroutine
def run_step(
    step: np.void,
    matrices: Values,
    constants: Floats,
    pixels: Pixels,
    contrast: Pixels,
    slots: Slots,
    done: int,
    end: int,
    grid: Grid,
    scratch: Floats,
) -> None:
    """If the step is an `Operation`, compute a chunk of its rows up to `end`. They follow `done` earlier rows."""
    memory, starts = slots
    first = memory[starts[step["first"]] + done * step["first_skip"] :]
    second = memory[starts[step["second"]] + done * step["second_skip"] :]
    operation, width, radius, own = step["operation"], step["width"], step["radius"], constants[step["constants_at"] :]
    target, floor = memory[starts[step["target"]] + done * step["target_skip"] :], 0.0 if step["relu"] else -np.inf
    _clear_first_row(target, width, done)
    if operation == Operation.CONVOLVE:
        matrix = matrices[step["matrix_at"] :]
        layers.convolve(first, step["depth"], target, width, end, grid, radius, matrix, own, floor, target, 0)
    elif operation == Operation.DEPTHWISE:
        layers.depthwise(first, target, width, end, grid, radius, own, floor)
    elif operation == Operation.NORM:
        layers.layer_norm(first, target, width, end, own, scratch)
    elif operation == Operation.ADD:
        layers.add_maps(first, second, target, width, end)
    elif operation == Operation.SIGMOID_GATE:
        layers.sigmoid_gate(first, second, target, width, end)
    elif operation == Operation.ATTENTION:
        third = memory[starts[step["third"]] :]
        attention.attend(first, second, third, target, width, end, grid, step["shift"], own, scratch)
    elif operation == Operation.DESCRIBE:
        gate.describe(pixels, contrast, target, end, grid)


@subroutine
def _run_byte_step(
    step: np.void,
    matrices: Values,
    constants: Floats,
    slots: Slots,
    memory_as_bytes: Values,
    done: int,
    end: int,
    grid: Grid,
    scratch: Floats,
) -> None:
    memory, starts = slots
    operation, width, own = step["operation"], step["width"], constants[step["constants_at"] :]
    source_at, target_at = done * step["first_skip"], done * step["target_skip"]
    floats, source = (
        memory[starts[step["first"]] + source_at :],
        memory_as_bytes[4 * starts[step["first"]] + source_at :],
    )
    depth, radius, matrix = step["depth"], step["radius"], matrices[step["matrix_at"] :]
    fetched, fetch_bytes = (
        memory_as_bytes[4 * starts[step["fetch"]] + (done + _FETCH_AHEAD) * step["fetch_bytes"] :],
        step["fetch_bytes"],
    )
    if operation >= ByteOperation.CONVOLVE_TO_BYTES:
        made = memory_as_bytes[4 * starts[step["target"]] + target_at :]
        for lane in range(0, width if done == 0 else 0, LANES):
            store(made, lane, load(own, 2 * width + lane))
        if operation == ByteOperation.CONVOLVE_TO_BYTES:
            layers.convolve(source, depth, made, width, end, grid, radius, matrix, own, -np.inf, fetched, fetch_bytes)
        elif operation == ByteOperation.NORM_TO_BYTES:
            layers.layer_norm(floats, made, width, end, own, scratch)
        else:
            layers.scale(floats, made, width, end, own)
        return
    target, other = (
        memory[starts[step["target"]] + target_at :],
        memory[starts[step["second"]] + done * step["second_skip"] :],
    )
    floor = 0.0 if step["relu"] else -np.inf
    _clear_first_row(target, width, done)
    layers.convolve(source, depth, target, width, end, grid, radius, matrix, own, floor, fetched, fetch_bytes)
    if operation == ByteOperation.CONVOLVE_AND_ADD:
        layers.add_maps(other, target, target, width, end)
    elif operation == ByteOperation.CONVOLVE_AND_GATE:
        layers.sigmoid_gate(other, target, target, width, end)


@subroutine
def _clear_first_row(target: Values, width: int, done: int) -> None:
    for lane in range(0, width if done == 0 else 0, LANES):
        store(target, lane, splat(0))
