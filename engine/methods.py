"""Every way of enlarging an image, by name. Listing them imports neither torch nor numba."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from engine.errors import CrispZoomError
from engine.images import SUFFIXES, Pixels
from engine.render.painter import Painter, Work

DEFAULT = "itsrn"
LIVE_DEFAULT = "itsrn-fast"
"""What DEFAULT stands for in the live magnifier, on any device."""
COMPARED = ("bicubic", "lnfsr", "itsrn")
TITLES = {
    "nearest": "Raw pixels",
    "bicubic": "Bicubic",
    "lnfsr": "LNFSR",
    "itsrn": "ITSRN++",
    "itsrn-fast": "ITSRN++ fast",
    "itsrn-best": "ITSRN++ best",
}
DEVICES = ("auto", "cpu", "cuda", "mps")


class MakePainter(Protocol):
    def __call__(self, pixels: Pixels, work: Work) -> Painter: ...


@dataclass(frozen=True)
class MethodInfo:
    """What ran, as a result should be labelled."""

    name: str
    """Resolved: never the alias `itsrn`."""
    digest: str | None = None
    """Of the weights, or of a result image."""
    weights: int = 0
    factors: tuple[int, ...] = ()
    """The only scales that the network makes, if it is not continuous."""
    device: str = "cpu"
    why_cpu: str = ""

    @property
    def provenance(self) -> str:
        if not self.weights:
            return f"Your result image {self.digest}" if self.digest else "No weights"
        count = f"{self.weights / 1e6:.2f} M weights" if self.weights >= 10_000 else f"{self.weights} weights"
        scales = f" in {len(self.factors)} scales" if len(self.factors) > 1 else ""
        owner = "trained by us, not the authors" if self.name in TITLES else "from your file"
        return f"{count}{scales} ({self.digest}), {owner}"

    def resampling(self, scale: float) -> str:
        """Such as "x4, resampled to x6.3", or nothing if the result is not resampled."""
        if not self.factors or scale <= 1 or math.isclose(factor := factor_for(self.factors, scale), scale):
            return ""
        return f"x{factor}, resampled to x{scale:.3g}"


@dataclass(frozen=True)
class Method:
    info: MethodInfo
    make_painter: MakePainter
    """For RGB pixels and scales above 1."""
    on_cpu: Callable[[], "Method"] | None = None
    """The same method for when its GPU has run out of memory."""


def factor_for(factors: tuple[int, ...], scale: float) -> int:
    return min((factor for factor in factors if factor >= scale - 1e-6), default=max(factors))


def title_of(name: str) -> str:
    return TITLES.get(name) or Path(name).name


def is_result_image(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def check_method(name: str) -> None:
    if name not in TITLES and not Path(name).is_file():
        raise CrispZoomError(f"{name}: neither a file nor one of {', '.join(TITLES)}")


def load_method(name: str, device: str = "auto", precise: bool = False) -> Method:
    """Weights load once in a process, and again if their file changes. `precise` rules out half precision."""
    check_method(name)
    return _load(name, device, precise, None if name in TITLES else Path(name).stat().st_mtime_ns)


@functools.lru_cache(maxsize=32)
def _load(name: str, device: str, precise: bool, _version: int | None) -> Method:
    from engine.render import resample

    if name in ("nearest", "bicubic"):
        painter = resample.NearestPainter if name == "nearest" else resample.BicubicPainter
        return Method(MethodInfo(name), lambda pixels, work: painter(pixels))
    if is_result_image(name):
        from engine.render.result_image import load_result_image

        return load_result_image(name)
    if name.lower().endswith(".onnx"):
        from engine.render.onnx_model import load_onnx_model

        return load_onnx_model(name)
    from engine.render.networks import load_network_method

    return load_network_method(name, device, precise)
