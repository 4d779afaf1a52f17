"""Keeps what is slow to work out: compiled kernels, lowered networks and the verdicts on GPUs, but never pixels.

An entry that is stale, damaged or unreadable counts as missing, and one that cannot be written is done without.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import platformdirs

from engine.errors import CrispZoomError
from engine.files import atomic_write

Value = TypeVar("Value")
_SEAL_BYTES = 32


def remembered(name: str, version: str, work_out: Callable[[], Value]) -> Value:
    """Return the value that was kept for this version, or else work it out and keep it."""
    if kept := recall(name, version):
        return pickle.loads(kept)
    keep(name, version, pickle.dumps(value := work_out()))
    return value


def recall(name: str, version: str) -> bytes | None:
    """Return what was kept under this name, if it was kept for this version and is whole."""
    try:
        kept = _path(name).read_bytes()
    except OSError:
        return None
    seal, contents = kept[:_SEAL_BYTES], kept[_SEAL_BYTES:]
    return contents if seal == _seal(version, contents) else None


def keep(name: str, version: str, contents: bytes) -> None:
    """Replace whatever version was kept under this name."""
    with suppress(CrispZoomError), atomic_write(_path(name)) as file:
        file.write(_seal(version, contents) + contents)


def _seal(version: str, contents: bytes) -> bytes:
    return hashlib.sha256(version.encode() + contents).digest()


def _path(name: str) -> Path:
    """Each installation has its own entries, so that two of them do not keep replacing each other's."""
    file_name = hashlib.sha256(ascii((__file__, name)).encode()).hexdigest()[:24]
    return platformdirs.user_cache_path("crispzoom", appauthor=False) / file_name
