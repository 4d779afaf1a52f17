"""Where each of the module's weights lies in a tape's arrays. Lowering the module again at every step is too slow."""

import copy

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.utils import vector_to_parameters

from engine.backends.lowered import Floats
from engine.backends.lowering import lower
from engine.jit import kernel
from engine.models.itsrn import Itsrn
from engine.training.fused.tape import Tape


class Layout:
    """Lowering only moves and scales weights: packed = weights[sources] · factors + offsets. Three trials show how.

    `weights` is all the parameters in one vector, and `packed` the tape's matrices followed by its constants.
    """

    def __init__(self, network: Itsrn) -> None:
        trial, self._count = copy.deepcopy(network), sum(weights.numel() for weights in network.parameters())

        def packed(weights: torch.Tensor) -> Floats:
            vector_to_parameters(weights, trial.parameters())
            tape = Tape(lower(trial, calibrated=False))
            return np.concatenate([tape.matrices, tape.constants])

        self._offsets = packed(torch.zeros(self._count))
        self._factors = packed(torch.ones(self._count)) - self._offsets
        scaled = packed(torch.arange(self._count).float()) - self._offsets
        self._sources = (scaled / np.where(self._factors, self._factors, 1)).round().astype(np.uint32)
        self.size = len(self._sources)

    def pack(self, weights: Floats) -> Floats:
        packed = np.empty(self.size, np.float32)
        _pack(weights, self._sources, self._factors, self._offsets, packed)
        return packed

    def gradient(self, of_packed: Floats) -> Floats:
        """Turn the gradient of the packed values into the gradient of the weights."""
        of_weights = np.zeros(self._count, np.float32)
        _unpack(of_packed, self._sources, self._factors, of_weights)
        return of_weights


@kernel
def _pack(weights: Floats, sources: NDArray[np.uint32], factors: Floats, offsets: Floats, packed: Floats) -> None:
    for at in range(len(packed)):
        packed[at] = weights[sources[at]] * factors[at] + offsets[at]


@kernel
def _unpack(of_packed: Floats, sources: NDArray[np.uint32], factors: Floats, of_weights: Floats) -> None:
    for at in range(len(of_packed)):
        of_weights[sources[at]] += of_packed[at] * factors[at]
