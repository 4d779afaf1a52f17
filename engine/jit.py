"""How this package's numba kernels are compiled and cached."""

import pickle
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from engine import disk_cache
from engine.sources import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they do without numba's reference counting, which is slow to compile and to run.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL, and its machine code is kept on disk."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = _KernelCache(function, dispatcher.targetctx.codegen().magic_tuple())
    return cast(Function, dispatcher)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


class _KernelCache(caching.NullCache):
    """Numba's own cache runs damaged machine code, and misses changes to what a kernel takes from other files."""

    def __init__(self, function: Callable[..., Any], processor: tuple[str, ...]) -> None:
        self._module, self._name = function.__module__, f"{function.__module__}.{function.__name__} {processor}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (kept := disk_cache.recall(f"{self._name} {signature}", self._version())) is None:
            return None
        rtsys.initialize(context)  # Numba itself would load its whole library here, which takes a quarter second.
        return compiler.CompileResult._rebuild(context, *pickle.loads(kept))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        disk_cache.keep(f"{self._name} {signature}", self._version(), serialize.dumps(compiled._reduce()))

    def _version(self) -> str:
        return f"{source_digest(self._module)} {numba.__version__} {sys.version}"
