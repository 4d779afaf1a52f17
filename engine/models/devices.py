"""The devices that torch can use, and the precisions that they have."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from engine.errors import CrispZoomError

CPU = torch.device("cpu")


def is_built_for(device: str) -> bool:
    """Whether this build of torch could use such a device. No driver is asked."""
    return device == "cpu" or (device in ("cuda", "mps") and getattr(torch.backends, device).is_built())


def is_available(device: str) -> bool:
    return is_built_for(device) and torch.get_device_module(device).is_available()


def training_device(wanted: str) -> torch.device:
    """`auto` is the first GPU that torch has, or else the CPU. Naming a device that torch lacks is an error."""
    if wanted == "auto":
        return torch.device(next(filter(is_available, ("cuda", "mps", "cpu"))))
    if not is_available(wanted):
        reason = "it found no such GPU" if is_built_for(wanted) else "this build of it has no support for that"
        raise CrispZoomError(f"cannot train on {wanted}: training runs on torch, and {reason}")
    return torch.device(wanted)


def has_fast_bf16(device: torch.device) -> bool:
    """Whether bf16 is in the hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == CPU and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def precision(device: torch.device, half: bool, half_type: torch.dtype = torch.float16) -> Iterator[None]:
    """Compute in half precision, or else in real fp32, which CUDA's convolutions would round."""
    with torch.autocast(device.type, half_type, enabled=half), torch.backends.cudnn.flags(True, allow_tf32=False):
        yield
