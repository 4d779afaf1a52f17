"""Device memory that grows as it is needed, and is used again and again. All of it belongs to the device's thread."""

import functools
import weakref

import numpy as np
import quadrants as qd

from engine.backends.encoded_tile import TILE_SIDE
from engine.backends.gpu.device import Device, DeviceArray
from engine.backends.gpu.types import Values

TILE_AREA = TILE_SIDE**2
CODE_PAGE = 8192
"""A page of codes holds this many values."""


class Scratch:
    """The contents of this working memory last only until it is next asked for."""

    def __init__(self, device: Device, dtype: type[np.generic]) -> None:
        self._device, self._dtype = device, dtype
        self._array: DeviceArray = None

    def at_least(self, count: int) -> DeviceArray:
        if self._array is None or self._array.shape[0] < count:
            self._array = None  # The old one goes first, so that the two are never held at once.
            self._array = self._device.zeros(count + count // 4, self._dtype)
        return self._array


class Pages:
    """These pages of an arena become free when nothing refers to this any more."""

    def __init__(self, starts: list[int], nbytes: int, free: list[int]) -> None:
        self.starts, self.nbytes = starts, nbytes
        weakref.finalize(self, free.extend, starts)


class Arena:
    """An arena gives out one array in pages, since a kernel cannot take a list of arrays. Position 0 is in no page."""

    _FIRST_PAGES = 32

    def __init__(self, device: Device, dtype: type[np.generic], page_size: int) -> None:
        self._device, self._dtype, self._page_size = device, dtype, page_size
        self.array: DeviceArray = device.zeros(self._FIRST_PAGES * page_size, dtype)
        self.value_bytes = np.dtype(dtype).itemsize
        self._free = list(range(page_size, self._FIRST_PAGES * page_size, page_size))

    def take(self, count: int) -> Pages:
        """The arena may move to a larger `array`, in which every page keeps its start."""
        if (lacking := count - len(self._free)) > 0:
            size = self.array.shape[0]
            new_size = size + max(lacking, size // self._page_size // 2) * self._page_size
            larger = self._device.zeros(new_size, self._dtype)
            self._device.launch(_copy, self.array, larger, size, touching=2 * size * self.value_bytes)
            qd.sync()  # The copy must end before its source is freed.
            self.array = larger
            self._free.extend(range(size, new_size, self._page_size))
        starts = [self._free.pop() for _ in range(count)]
        return Pages(starts, count * self._page_size * self.value_bytes, self._free)


class Memory:
    """The networks of one precision share all of this on the device."""

    def __init__(self, device: Device, half: bool) -> None:
        dtype = np.float16 if half else np.float32
        self.tiles = Arena(device, np.int32, 2 * TILE_AREA)
        self.codes = Arena(device, dtype, CODE_PAGE)
        self.features = Scratch(device, dtype)
        self.grid, self.counts, self.frame = (Scratch(device, np.int32) for _ in range(3))
        self.shape = device.zeros(3, np.int32)
        """This describes the piece that is being encoded: its count of rows, and its grid's width and area."""


memory_of = functools.cache(Memory)


@qd.kernel
def _copy(source: Values, target: Values, count: qd.i32) -> None:
    for at in range(count):
        target[at] = source[at]
