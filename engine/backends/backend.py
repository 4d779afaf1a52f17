"""What a back end is."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.backends.painter import MakePainter
from engine.methods import Method

DEVICES = ("auto", "cpu", "cuda", "mps", "vulkan")


class MissingDeviceError(Exception):
    """The machine has no such GPU, or no driver for it."""


@dataclass(frozen=True)
class Backend:
    name: str
    device: str
    """This is `cpu`, or the name of a GPU as `--device` takes it."""
    supports: Callable[[Method], bool]
    """This answers without touching any driver."""
    prepare: Callable[[Method, bool], MakePainter]
    """This makes a method ready to run. Its second argument allows half precision, where the device has it."""


def failure_text(error: Exception) -> str:
    """Describe a back end's failure in one line."""
    text = next(filter(str.strip, str(error).splitlines()), type(error).__name__)
    return f"it failed ({text.strip()[:200]})"
