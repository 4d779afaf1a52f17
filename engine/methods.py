"""Every way of enlarging an image, by name. Listing them imports neither torch nor numba."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from engine.errors import CrispZoomError
from engine.images import Pixels
from engine.render.painter import Painter, Work

DEFAULT = "itsrn"
TITLES = {
    "nearest": "Raw pixels",
    "bicubic": "Bicubic",
    "itsrn": "ITSRN++",
    "itsrn-fast": "ITSRN++ fast",
    "itsrn-best": "ITSRN++ best",
}
DEVICES = ("auto", "cpu", "cuda", "mps")


@dataclass(frozen=True)
class Weights:
    digest: str
    count: int
    shipped: bool
    """Trained by this project, not by the paper's authors, who released none."""


@dataclass(frozen=True)
class MethodInfo:
    """What ran, as a result should be labelled."""

    name: str
    """Resolved: never the alias `itsrn`."""
    weights: Weights | None = None
    device: str = "cpu"
    why_cpu: str = ""


@dataclass(frozen=True)
class Method:
    info: MethodInfo
    make_painter: Callable[[Pixels, Work], Painter]
    """For RGB pixels and scales above 1."""


def title_of(name: str) -> str:
    return TITLES.get(name) or Path(name).name


def check_method(name: str) -> None:
    if name not in TITLES and not Path(name).is_file():
        raise CrispZoomError(f"{name}: neither a checkpoint file nor one of {', '.join(TITLES)}")


def load_method(name: str, device: str = "auto", precise: bool = False) -> Method:
    """Weights load once in a process, and again if their file changes. `precise` rules out half precision."""
    check_method(name)
    return _load(name, device, precise, None if name in TITLES else Path(name).stat().st_mtime_ns)


@functools.lru_cache(maxsize=32)
def _load(name: str, device: str, precise: bool, _version: int | None) -> Method:
    if name in ("nearest", "bicubic"):
        from engine.render import resample

        painter = resample.NearestPainter if name == "nearest" else resample.BicubicPainter
        return Method(MethodInfo(name), lambda pixels, _: painter(pixels))
    from engine.render.networks import load_network_method

    return load_network_method(name, device, precise)
