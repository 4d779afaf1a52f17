"""Sends a word to the running magnifier. It imports only the standard library, so that a key binding is instant.

Each magnifier has an entry in a folder that only its user can enter. The entry is a socket, or on Windows an empty file
that has the name of a pipe. A request is one line, and so is its answer, which is empty unless it is a complaint.
"""

import os
import socket
import stat
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from engine.errors import CrispZoomError

ACTIONS = {
    "zoom-in": "magnify more",
    "zoom-out": "magnify less",
    "freeze": "hold the picture still, or go on again",
    "invert": "invert the colours, or put them back",
    "contrast": "turn high contrast on or off",
    "window": "become a window",
    "lens": "become a lens",
    "dock-top": "become a strip at the top",
    "dock-bottom": "become a strip at the bottom",
    "larger": "enlarge the lens or the strip",
    "smaller": "shrink the lens or the strip",
    "quit": "close the magnifier",
}
LONGEST_LINE = 1024
_PATIENCE_SECONDS = 3
_LONGEST_FOLDER = 76
"""A socket's whole path must fit in about a hundred bytes."""


def send(request: str) -> None:
    """Have the magnifier that was started last carry out `request`."""
    for entry in entries():
        if (answer := ask(entry, request)) is not None:
            if answer:
                raise CrispZoomError(answer)
            return
    raise CrispZoomError("no magnifier is running; start one with `crispzoom live`")


def entries() -> list[Path]:
    """List the magnifiers' entries, with the newest first."""
    return sorted(_folder().glob("*.sock"), reverse=True)


def new_entry() -> Path:
    return _folder() / f"{time.time_ns() // 1000:014x}{os.urandom(3).hex()}.sock"


def address_of(entry: Path) -> str:
    return rf"\\.\pipe\crispzoom-{entry.stem}" if sys.platform == "win32" else str(entry)


def ask(entry: Path, request: str) -> str | None:
    """Return a magnifier's answer. If it was killed and only its entry is left, remove that and return None."""
    outcomes: SimpleQueue[bytes | OSError] = SimpleQueue()

    def exchange() -> None:
        try:
            outcomes.put(_exchange(address_of(entry), f"{request}\n".encode()))
        except OSError as error:
            outcomes.put(error)

    Thread(target=exchange, daemon=True).start()  # A pipe has no timeout of its own.
    try:
        outcome = outcomes.get(timeout=_PATIENCE_SECONDS)
    except Empty:
        raise CrispZoomError("the magnifier does not answer") from None
    if isinstance(outcome, FileNotFoundError | ConnectionRefusedError):
        with suppress(OSError):
            entry.unlink()
        return None
    if isinstance(outcome, OSError):
        raise CrispZoomError(f"the magnifier cannot be reached: {outcome.strerror}")
    return outcome.decode(errors="replace").strip()


def _exchange(address: str, line: bytes) -> bytes:
    if sys.platform == "win32":
        with Path(address).open("r+b", buffering=0) as pipe:
            pipe.write(line)
            return pipe.read(LONGEST_LINE)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        connection.sendall(line)
        return connection.recv(LONGEST_LINE)


def _folder() -> Path:
    if sys.platform == "win32":
        (folder := Path(tempfile.gettempdir(), "crispzoom")).mkdir(exist_ok=True)  # Each user has their own.
        return folder
    name = f"crispzoom-{os.getuid()}"
    parents = filter(None, (os.environ.get("XDG_RUNTIME_DIR"), os.environ.get("TMPDIR")))
    usable = (parent for parent in parents if os.access(parent, os.W_OK))
    short = (parent for parent in usable if len(os.fsencode(Path(parent, name))) <= _LONGEST_FOLDER)
    (folder := Path(next(short, "/tmp"), name)).mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise CrispZoomError(f"{folder}: must be a folder that only you can enter; remove it")
    return folder
