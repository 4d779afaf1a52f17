"""Writes a file whole or not at all, and keeps a result from replacing a file unasked."""

import functools
import os
import shutil
import stat
import sys
import tempfile
import time
import uuid
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from engine.errors import CrispZoomError

_DRAFT_NAME = ".crispzoom-{}.part"
_ABANDONED_AFTER_SECONDS = 600
_SPOOLED_IN_MEMORY = 64 * 2**20


def check_free(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise CrispZoomError(f"{path}: already exists; give --force to replace it")


def check_not_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is one of the inputs, even through a link or under another spelling."""
    identities = {file_identity(path) for path in inputs if path.exists()}
    for path in outputs:
        if path.exists() and file_identity(path) in identities:
            raise CrispZoomError(f"{path}: is an input, and would be replaced; choose another output")


def file_identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block ends normally.

    On Linux the file has no name until it is whole, so the system discards it however the process ends. Other systems
    and some disks have no such files. There it is a hidden draft, and a later run removes any that a kill has left.
    """
    target = path.resolve()  # A link stays a link.
    draft = target.with_name(_DRAFT_NAME.format(uuid.uuid4().hex[:12]))
    try:
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(target.parent)
        try:
            unnamed = _open_unnamed(target.parent)
            with unnamed or draft.open("xb") as file:
                written = Path(f"/proc/self/fd/{file.fileno()}") if unnamed else draft
                if replacing := target.exists():
                    shutil.copymode(target, written)  # A private file stays private.
                yield file
                file.flush()
                os.fsync(file.fileno())
                if unnamed:
                    # A link cannot replace a file. Python follows the path in /proc only if it is given a descriptor.
                    os.link(written, draft if replacing else target, src_dir_fd=file.fileno())
            if replacing or not unnamed:
                draft.replace(target)
        finally:
            _remove(draft)
    except OSError as error:
        raise _write_error(path, error) from error


class Spool:
    """Collects a file's bytes while they are slow to come, where no other program sees them and no kill leaves them."""

    def __init__(self, path: Path) -> None:
        folder = next(filter(os.path.isdir, map(str, path.resolve().parents)), None)
        self._path, self._file = path, tempfile.SpooledTemporaryFile(_SPOOLED_IN_MEMORY, dir=folder)  # noqa: SIM115
        self._close = weakref.finalize(self, self._file.close)

    def write(self, contents: bytes | memoryview) -> None:
        try:
            self._file.write(contents)
        except OSError as error:
            raise _write_error(self._path, error) from error

    def publish(self) -> None:
        with atomic_write(self._path) as file:
            self._file.seek(0)
            shutil.copyfileobj(self._file, file)
        self._close()


def _write_error(path: Path, error: OSError) -> CrispZoomError:
    return CrispZoomError(f"{path}: cannot be written: {error.strerror or error}")


def _open_unnamed(folder: Path) -> BinaryIO | None:
    """Open a file without a name on the disk that holds `folder`, if that disk can have one."""
    if sys.platform == "linux":
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


@functools.cache
def _remove_abandoned_drafts(folder: Path) -> None:
    """Remove old drafts, once for each folder, as it may be large. A recent one may be another process's, and stays."""
    for draft in folder.glob(_DRAFT_NAME.format("*")):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                _remove(draft)


def _remove(draft: Path) -> None:
    with suppress(FileNotFoundError):
        if sys.platform == "win32":
            draft.chmod(stat.S_IWRITE)  # Windows does not delete a read-only file.
        draft.unlink()
