"""Whether a GPU may be used. Drivers can hang, crash or be silently wrong, so a child process tries them first."""

import json
import os
import platform
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from engine import disk_cache
from engine.backends.backend import Backend
from engine.methods import Method
from engine.sources import source_digest

TRIAL_SECONDS = 120
_TRIAL_CODE = "from engine.backends.trial import main; main()"

_DRIVER_VARIABLES = ("VK_", "CUDA_", "MESA_", "DRI_", "QD_", "__NV_", "NUMBA_NUM_THREADS")
_DRIVER_FILES = {
    "/usr/share/vulkan/icd.d": "*",
    "/etc/vulkan/icd.d": "*",
    "/etc": "ld.so.cache",  # Installing any system library rewrites it.
    f"{os.environ.get('SYSTEMROOT')}/System32/DriverStore": "FileRepository",  # So does installing a driver on Windows.
}
_HARDWARE_FILES = {"/sys/class/drm": "card?/device/device", "/proc/driver/nvidia": "version"}


@dataclass(frozen=True)
class Verdict:
    problem: str = ""
    """Why the GPU is not to be used. If there is none, it has passed."""
    half: bool = False
    """Whether it passed in half precision."""
    missing: bool = False
    """Whether there is no such GPU at all, which holds for every method."""
    lasting: bool = True
    """Whether another trial would be expected to end the same way."""


def verdict_on(backend: Backend, method: Method, half: bool, must_be_faster: bool) -> Verdict:
    """Recall the verdict, or else wait for a trial. It is remembered until the driver or the program changes."""
    request = {"backend": backend.name, "digest": method.digest, "half": half, "must_be_faster": must_be_faster}
    of_device, of_request, setting = f"verdict on {backend.name}", f"verdict on {request}", _setting()
    if kept := disk_cache.recall(of_device, setting) or disk_cache.recall(of_request, setting):
        return Verdict(**json.loads(kept))
    verdict = _hold_trial(json.dumps(request | {"method": method.name}))
    if verdict.lasting:
        disk_cache.keep(of_device if verdict.missing else of_request, setting, json.dumps(asdict(verdict)).encode())
    return verdict


def _hold_trial(request: str) -> Verdict:
    """The child has a session of its own, so that Ctrl+C is not taken for a crash. It ends when this program does."""
    command = [sys.executable, "-P", "-c", f"import sys; sys.path[:] = {list(map(str, sys.path))!r}; {_TRIAL_CODE}"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([*command, request], start_new_session=True, **pipes)  # type: ignore[call-overload]
    deadline = time.monotonic() + TRIAL_SECONDS
    try:
        while threading.main_thread().is_alive():
            with suppress(subprocess.TimeoutExpired):
                return _read_verdict(child.communicate(timeout=0.05)[0], child.returncode)
            if time.monotonic() > deadline:
                return Verdict(f"the driver hung: its trial did not end in {TRIAL_SECONDS} seconds")
        return Verdict("the program ended before its trial did", lasting=False)
    finally:
        child.kill()
        child.stdout.close()
        with suppress(subprocess.TimeoutExpired):  # A process that is stuck inside a driver may not die.
            child.wait(1)


def _read_verdict(output: bytes, status: int) -> Verdict:
    if status == 0:
        for line in output.splitlines():  # A driver may have printed lines of its own.
            with suppress(ValueError, TypeError):
                return Verdict(**json.loads(line))
    if -status in (signal.SIGTERM, getattr(signal, "SIGKILL", None)):
        return Verdict("its trial was stopped from outside", lasting=False)
    return Verdict(f"the driver crashed in its trial, with status {status}")


def _setting() -> str:
    """Describe the program, the hardware and the drivers without asking any driver. macOS ships its own."""
    parts: list[object] = [source_digest("engine.backends.trial"), version("quadrants"), version("torch")]
    parts += [platform.platform(), os.cpu_count()]
    parts += sorted(item for item in os.environ.items() if item[0].startswith(_DRIVER_VARIABLES))
    for places, describe in ((_DRIVER_FILES, os.path.getmtime), (_HARDWARE_FILES, Path.read_bytes)):
        for folder, pattern in places.items():
            with suppress(OSError):
                parts += [(path, describe(path)) for path in sorted(Path(folder).glob(pattern))]
    return ascii(parts)
