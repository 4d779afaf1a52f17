"""How this package's numba kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they do without numba's reference counting, which is slow to compile and to run.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def _cache_folder() -> str:
    """Numba notices a change to a kernel's own file only, not to what it calls, so the folder is named after all."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    digest = hashlib.sha256(b"".join(source for source in sources if b"numba" in source or b".jit " in source))
    return str(platformdirs.user_cache_path("crispzoom", appauthor=False) / "kernels" / digest.hexdigest()[:16])


_CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """A function that Python calls. It runs without the GIL, and its machine code is kept on disk."""
    host_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = host_folder


def subroutine(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
