"""Launches the encoder's steps on one piece of an image, which may span several tiles."""

from collections.abc import Callable
from itertools import accumulate, chain

import numpy as np

from engine.backends.gpu import gate, layers
from engine.backends.gpu.device import Device
from engine.backends.gpu.image import DeviceImage, GpuTile
from engine.backends.gpu.memory import CODE_PAGE, Memory
from engine.backends.gpu.program import Program, Step
from engine.backends.gpu.types import Corners
from engine.backends.lowered import WINDOW, LoweredItsrn, Operation
from engine.geometry import Rect


class GpuEncoder:
    """It belongs to the device's thread."""

    def __init__(self, device: Device, memory: Memory, network: LoweredItsrn) -> None:
        self._device, self._memory, self._program = device, memory, Program(network.layers)
        self.weights = device.upload(self._program.weights)
        self._launches = [
            (step, kernel, device.upload(np.array([self._program.pitch, *settings], np.int32)))
            for step in self._program.steps[1:]
            for kernel, settings in [_kernel_for(step)]
        ]
        self.radius = network.radius
        self._reach = network.radius - 1  # The description accounts for one pixel of the radius.
        # The outermost rows look at neighbours too, which must be on the grid.
        self._margin = -(-(self._reach + max(layer.radius for layer in network.layers)) // WINDOW) * WINDOW

    def encode(self, image: DeviceImage, piece: Rect, tiles: list[GpuTile]) -> None:
        """Encode a rectangle of whole blocks into the `tiles` that it touches, which are given in reading order.

        All pixels within `radius` of it must have been uploaded.
        """
        memory, launch, padded = self._memory, self._device.launch, piece.grown(self._margin)
        pixels, corners = (image.table, memory.tiles.array), Corners(*piece)
        grid, counts = memory.grid.at_least(3 * padded.area), np.empty(1 + len(tiles), np.int32)
        where = memory.counts.at_least(len(counts)), memory.shape, corners, self._margin, self._reach
        launch(gate.find_active, *pixels, grid, *where, into=counts, touching=12 * padded.area)
        count, *tile_counts = counts.tolist()

        pitch, (first, *_, last) = self._program.pitch, self._program.steps
        features = memory.features.at_least((count + 1) * pitch)
        if any(tile_counts):
            place = count, pitch, padded.width, padded.area, first.column, padded.left, padded.top
            launch(gate.describe, *pixels, features, grid, *place, touching=self._touched(first, count))
            for step, kernel, settings in self._launches:
                launch(
                    kernel, features, grid, self.weights, memory.shape, settings, touching=self._touched(step, count)
                )

        width = last.layer.width
        taken = [memory.codes.take(-(-each // (CODE_PAGE // width))) for each in tile_counts]
        lists_at = accumulate((len(pages.starts) for pages in taken[:-1]), initial=len(tiles))
        pages = np.array([*lists_at, *chain.from_iterable(pages.starts for pages in taken)], np.int32)
        arrays = memory.codes.array, features, grid, pages
        touched = 12 * piece.area + 2 * sum(tile_counts) * width * memory.codes.value_bytes
        launch(gate.store_codes, *pixels, *arrays, corners, self._margin, pitch, last.column, width, touching=touched)
        for tile, storage in zip(tiles, taken, strict=True):
            tile.record(piece, storage)

    def _touched(self, step: Step, count: int) -> int:
        row_bytes = sum(each.layer.width for each in (step, *step.inputs)) * self._memory.codes.value_bytes
        return count * (row_bytes + 8) + step.layer.weights.nbytes


def _kernel_for(step: Step) -> tuple[Callable[..., None], list[int]]:
    """Return the kernel that runs a step, and the settings that it reads after the pitch."""
    layer = step.layer
    common = [step.weights_at, step.column, layer.width, *(source.column for source in step.sources)]
    if layer.operation == Operation.ATTENTION:
        return layers.attend, [*common, layer.shift]
    if layer.operation == Operation.DEPTHWISE:
        return layers.depthwise, [*common, layer.radius, layer.relu]
    fused = bool(step.norm), *(each.column if each else layers.NONE for each in (step.gated, step.added))
    return layers.convolve, [*common, layer.radius, layer.relu, layer.inputs[0].width, *fused]
