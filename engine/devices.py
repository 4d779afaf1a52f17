"""Chooses where a network runs, and says why when that is the CPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

from engine.errors import CrispZoomError
from engine.images import Pixels

CPU = torch.device("cpu")
_TRUSTED_LEVELS = 4
"""How far a GPU's half precision may be from the CPU's fp32 on the test tile."""


class Placement(NamedTuple):
    device: torch.device
    why_cpu: str = ""


def find_device(wanted: str) -> Placement:
    """`wanted` is auto, cpu, cuda or mps. Asking by name for one that is not there is an error."""
    if wanted == "cpu":
        return Placement(CPU, "the CPU was asked for")
    available: dict[str, Callable[[], bool]] = {"cuda": torch.cuda.is_available, "mps": torch.backends.mps.is_available}
    if wanted != "auto" and wanted not in available:
        raise CrispZoomError(f"no such device: {wanted}; choose auto, cpu, cuda or mps")
    for name, is_available in available.items():
        if wanted in ("auto", name) and is_available():
            return Placement(torch.device(name))
    if wanted == "mps" or torch.backends.mps.is_built():
        reason = "no Apple GPU was found"
    else:
        reason = "no CUDA GPU was found" if torch.version.cuda else "this build of torch has no GPU support"
    if wanted != "auto":
        raise CrispZoomError(f"cannot run on {wanted}: {reason}")
    return Placement(CPU, reason)


def trusted(placement: Placement, render_tile: Callable[[torch.device], Pixels]) -> Placement:
    """The placement if its device renders a tile as the CPU does, or else the CPU. Some drivers are silently wrong."""
    name = placement.device.type.upper()
    if placement.device == CPU:
        return placement
    try:
        tile = render_tile(placement.device)
    except (RuntimeError, TypeError) as error:
        return Placement(CPU, f"{name} failed on a test tile: {str(error).splitlines()[0]}")
    if (levels := np.abs(tile.astype(int) - render_tile(CPU)).max()) > _TRUSTED_LEVELS:
        return Placement(CPU, f"{name} rendered a test tile {levels} levels away from the CPU's")
    return placement


def has_fast_bf16(device: torch.device) -> bool:
    """Whether bf16 is in the hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == CPU and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def precision(device: torch.device, half: bool) -> Iterator[None]:
    """fp16, or else real fp32: by default CUDA's convolutions round that to ten bits."""
    with torch.autocast(device.type, torch.float16, enabled=half), torch.backends.cudnn.flags(True, allow_tf32=False):
        yield
