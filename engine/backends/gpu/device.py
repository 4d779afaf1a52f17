"""The process's one GPU: its thread, its memory, and a count of what is asked of it."""

import atexit
import io
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import quadrants as qd

from engine.backends.backend import MissingDeviceError
from engine.backends.gpu.kernel_cache import KernelCache

Result = TypeVar("Result")
DeviceArray = Any

_ARCHITECTURES = {"cuda": qd.cuda, "mps": qd.metal, "vulkan": qd.vulkan}
_TYPES = {np.dtype(np.int32): qd.i32, np.dtype(np.float16): qd.f16, np.dtype(np.float32): qd.f32}


@dataclass
class Traffic:
    """This counts what the device has been asked to do so far."""

    launches: int = 0
    uploaded_bytes: int = 0
    downloaded_bytes: int = 0
    touched_bytes: int = 0
    """Each launch adds the device memory that it reads or writes, counting a value that it reads twice only once."""


class Device:
    """Quadrants may be used from one thread only, so every method but `run` and `release` belongs inside `run`."""

    def __init__(self, name: str) -> None:
        self.name, self.traffic = name, Traffic()
        self._thread = ThreadPoolExecutor(1, "crispzoom-device")
        self._released: list[object] = []
        self.run(self._start)

    def run(self, work: Callable[[], Result]) -> Result:
        """Do some work on the device's thread, and wait for it."""

        def free_and_work() -> Result:
            self._released.clear()
            return work()

        return self._thread.submit(free_and_work).result()

    def release(self, *arrays: DeviceArray) -> None:
        """Have the device's thread free these arrays."""
        self._released.extend(arrays)

    def zeros(self, count: int, dtype: type[np.generic]) -> DeviceArray:
        return qd.ndarray(_TYPES[np.dtype(dtype)], (count,))

    def upload(self, values: np.ndarray[Any, Any]) -> DeviceArray:
        array = self.zeros(len(values), values.dtype.type)
        array.from_numpy(values)
        self.traffic.uploaded_bytes += values.nbytes
        return array

    def launch(self, kernel: Callable[..., None], *arguments: object, touching: int, into: Any = None) -> None:
        """Arguments that are numpy arrays go up to the device. `into` is a numpy array that the kernel fills."""
        kernel(*arguments) if into is None else kernel(*arguments, into)
        self.traffic.launches += 1
        self.traffic.touched_bytes += touching
        self.traffic.uploaded_bytes += sum(each.nbytes for each in arguments if isinstance(each, np.ndarray))
        self.traffic.downloaded_bytes += 0 if into is None else into.nbytes

    def _start(self) -> None:
        cache = KernelCache(self.name)
        atexit.register(cache.close)
        atexit.register(qd.reset)  # This runs first.
        options = {"enable_fallback": False, "log_level": "error", "unrolling_limit": 0}
        try:
            with redirect_stdout(io.StringIO()):  # It announces itself there.
                qd.init(_ARCHITECTURES[self.name], offline_cache_file_path=cache.folder, **options)
        except RuntimeError as error:
            if "is not supported" in str(error):
                raise MissingDeviceError("no such GPU or driver was found") from error
            raise


_opening = threading.Lock()
_open: list[Device] = []


def open_device(name: str) -> Device:
    """Quadrants serves one device in a process, so the first that opens is the only one."""
    with _opening:
        if not _open:
            _open.append(Device(name))
        if _open[0].name != name:
            raise RuntimeError(f"this process already uses {_open[0].name}")
        return _open[0]
