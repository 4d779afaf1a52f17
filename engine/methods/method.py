"""What a method is. It says what to compute, and leaves where and how to the back ends."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any


class Family(Enum):
    """The kinds of computation. Each comment says what `Method.model` is."""

    NEAREST = auto()  # None
    BICUBIC = auto()  # None
    ITSRN = auto()  # The torch module
    LNFSR = auto()  # A torch module for each factor, in a dictionary
    ONNX = auto()  # An `OnnxModel`
    SPANDREL = auto()  # A `TorchModel`, read from a file
    CALLABLE = auto()  # A `TorchModel` around the caller's own module or function
    RESULT_IMAGE = auto()  # Its pixels


EXTERNAL_FAMILIES = Family.ONNX, Family.SPANDREL, Family.CALLABLE
"""These are other people's models, each of which is an `ExternalModel`."""


@dataclass(frozen=True)
class Method:
    """Two methods are equal if their digests are, so whatever is cached for a method is keyed by its digest."""

    digest: str
    """This changes with anything that could change a picture: for a method from files, any byte of them."""
    name: str = field(compare=False)
    """`load_method` loads it again by this name, unless it is a callable. It is never an alias such as `itsrn`."""
    family: Family = field(compare=False)
    load_model: Callable[[], Any] = field(default=lambda: None, compare=False, repr=False)
    weights_hash: str | None = field(default=None, compare=False)
    """Tables show this short hash of the weights alone, or of a result image's pixels."""
    weight_count: int = field(default=0, compare=False)
    factors: tuple[int, ...] = field(default=(), compare=False)
    """These are the only scales that the network makes, if it is not continuous."""
    shipped: bool = field(default=False, compare=False)
    only_enlarges: bool = field(default=True, compare=False)
    """Whether it gives way to the area average of the source at scales up to 1."""

    @cached_property
    def model(self) -> Any:
        """What this is depends on the family. A shipped network is loaded only now, since that imports torch."""
        return self.load_model()

    @property
    def provenance(self) -> str:
        """Say in a few words what ran, and whose it is."""
        if not self.weight_count:
            return f"Your result image {self.weights_hash}" if self.family is Family.RESULT_IMAGE else "No weights"
        count = f"{self.weight_count / 1e6:.2f} M" if self.weight_count >= 10_000 else self.weight_count
        scales = f" in {len(self.factors)} scales" if len(self.factors) > 1 else ""
        owner = "trained by us, not the authors" if self.shipped else "from your file"
        return f"{count} weights{scales} ({self.weights_hash}), {owner}"

    def resampling(self, scale: float) -> str:
        """Return words such as "x4, resampled to x6.3", or none if the result at this scale is not resampled."""
        if not self.factors or scale <= 1 or math.isclose(factor := factor_for(self.factors, scale), scale):
            return ""
        return f"x{factor}, resampled to x{scale:.3g}"


def factor_for(factors: tuple[int, ...], scale: float) -> int:
    """Choose the smallest factor that is no smaller than the scale, or else the largest."""
    return min((factor for factor in factors if factor >= scale - 1e-6), default=max(factors))
