"""Finds a method's lowered form. That of a shipped network is kept on disk, so that zooming need not import torch."""

import functools
import zlib

from engine import disk_cache
from engine.backends.lowered import LoweredItsrn, UnknownLayerError
from engine.bundled import CALIBRATION_PICTURE
from engine.methods.method import Family, Method
from engine.sources import source_digest


@functools.lru_cache(maxsize=32)
def lowered_form(method: Method) -> LoweredItsrn | None:
    """Return None for a method that the kernels do not compute."""
    if method.family is not Family.ITSRN:
        return None
    if not method.shipped:
        return _lower(method)
    version = f"{method.digest} {source_digest(__name__)} {zlib.crc32(CALIBRATION_PICTURE.read_bytes())}"
    return disk_cache.remembered(f"lowered {method.name}", version, lambda: _lower(method))


def _lower(method: Method) -> LoweredItsrn | None:
    from engine.backends.lowering import lower

    try:
        return lower(method.model)
    except UnknownLayerError:
        return None
