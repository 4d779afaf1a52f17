"""A gated ITSRN++ as a list of simple layers with numpy weights. The kernels of every device start from this."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

WINDOW = 4
HEAD_WIDTH = 16
"""Every width is a multiple of this too."""
NORM_EPSILON = 1e-5


class Operation(IntEnum):
    DESCRIBE = 0
    """This gives the gate's description of each neighbourhood. It has no inputs."""
    CONVOLVE = 1
    """Its weights are outputs x inputs x height x width. A linear layer is one pixel high and wide."""
    DEPTHWISE = 2
    """Its weights are channels x 1 x height x width."""
    NORM = 3
    ADD = 4
    SIGMOID_GATE = 5
    """This gives the first input times the sigmoid of the second."""
    ATTENTION = 6
    """Its inputs are the query, already scaled, the key and the value. Its bias is heads x query token x key token."""


@dataclass(frozen=True, eq=False)
class Layer:
    """A layer is one operation, and also stands for the feature map that it makes. Every map is zero at flat pixels."""

    operation: IntEnum
    width: int
    inputs: tuple["Layer", ...] = ()
    weights: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    bias: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    radius: int = 0
    relu: bool = False
    shift: int = 0
    """Attention's windows start this far before the grid's."""
    learnt: bool = True
    input_range: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """For a convolution of a calibrated network, this has the lowest and the highest value of each input channel."""


@dataclass(frozen=True, eq=False)
class LoweredItsrn:
    layers: tuple[Layer, ...]
    """The last gives each pixel's K and V side by side. V is still to be multiplied by the gate's gain."""
    radius: int
    """The image affects a pixel's code from this far away."""
    query: Floats
    """Q of Eq. 3 has three rows: what it gains for a pixel across, what it gains for a pixel down, and its bias."""
    scale_phase: Floats
    """Linear(S) of Eq. 4 has three such rows."""
    max_scale: float
    mlp: tuple[Floats, ...]
    """Each matrix is outputs x inputs, and a ReLU follows all but the last."""
    code_limits: Floats
    """In a calibrated network, this has a row for K and a row for V, with the most that each channel should be."""

    def widened(self, multiple: int) -> "LoweredItsrn":
        """Return the same network with idle channels added, until the upsampler's widths are such multiples."""

        def padded(values: Floats, *axes: int, filler: float = 0) -> Floats:
            extra = [(0, -side % multiple if axis in axes else 0) for axis, side in enumerate(values.shape)]
            return np.pad(values, extra, constant_values=filler)

        *encoder, last = self.layers
        weights, bias = (padded(np.stack(np.split(part, 2)), 1) for part in (last.weights, last.bias))
        last = replace(last, width=bias.size, weights=np.concatenate(weights), bias=bias.ravel())
        mlp = *(padded(matrix, 0, 1) for matrix in self.mlp[:-1]), padded(self.mlp[-1], 1)
        terms = {"query": padded(self.query, 1), "scale_phase": padded(self.scale_phase, 1)}
        limits = padded(self.code_limits, 1, filler=1)
        return replace(self, layers=(*encoder, last), mlp=mlp, code_limits=limits, **terms)  # type: ignore[arg-type]

    def scale_token(self, scale: float) -> float:
        return 1 / min(max(scale, 1), self.max_scale)


class UnknownLayerError(ValueError):
    """The module holds something that the kernels would not compute."""
