"""Stands in for the torch module's forward pass, with gradients that autograd carries on to its weights."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils import parameters_to_vector

from engine import pool
from engine.backends.cpu.weights import aligned_copy, as_bf16
from engine.backends.lowered import Floats
from engine.backends.lowering import can_lower, lower
from engine.models.itsrn import Itsrn, ItsrnConfig
from engine.models.itsrn.upsampler import Upsampler
from engine.training.fused import patch
from engine.training.fused.layout import Layout
from engine.training.fused.modulation import MARGIN
from engine.training.fused.tape import Tape


def can_train_fused(config: ItsrnConfig) -> bool:
    """A stage's second dual-branch block shifts its windows and masks the patch's edge, which the kernels do not."""
    return can_lower(config) and all(stage.dual_blocks < 2 for stage in config.stages)


class FusedItsrn:
    """Patches are squares of 8-bit colours. Only the latest call can have a backward pass."""

    def __init__(self, network: Itsrn, bf16: bool) -> None:
        self._network, self._bf16, self._tape = network, bf16, Tape(lower(network, calibrated=False))
        self._parameters = list(network.parameters())
        self._layout = Layout(network)
        self._memories: dict[tuple[int, ...], list[patch.Memory]] = {}

    def __call__(self, images: Tensor, points: Tensor, scales: Tensor) -> Tensor:
        upsampler, planes = self._network.upsampler, images.permute(0, 3, 1, 2)
        assert isinstance(upsampler, Upsampler)
        query = torch.cat([*upsampler.query.weight.T, upsampler.query.bias]).expand(len(images), -1)
        terms = torch.cat([query, upsampler.scale_phase(scales)], 1) / math.tau
        bilinear = F.grid_sample(planes, points[:, None] * (2 / len(images[0])) - 1, "bilinear", "border", False)
        padded = F.pad(planes, [MARGIN] * 4, "replicate").permute(0, 2, 3, 1)
        self._pixels, self._points = (padded * 255).round().byte().contiguous().numpy(), points.contiguous().numpy()
        weights = parameters_to_vector(self._parameters)
        corrections: Tensor = _Corrections.apply(weights, terms, self)  # type: ignore[no-untyped-call]
        return corrections + bilinear[:, :, 0].mT

    def forward(self, weights: Floats, terms: Floats) -> Floats:
        packed, matrix_count = self._layout.pack(weights), len(self._tape.matrices)
        self._weights = (as_bf16 if self._bf16 else aligned_copy)(packed[:matrix_count]), packed[matrix_count:]
        self._terms, colours = terms, np.empty((*self._points.shape[:2], 3), np.float32)
        self._run(self._tape.steps[: self._tape.turn], colours, total_count=0)
        return colours

    def backward(self, of_colours: Floats) -> tuple[Floats, Floats]:
        """Return the gradients of the weights and of the terms."""
        totals, of_terms = self._run(self._tape.steps[self._tape.turn :], of_colours, self._layout.size)
        return self._layout.gradient(totals.sum(0)), of_terms

    def _run(self, steps: NDArray[np.void], colours: Floats, total_count: int) -> tuple[Floats, Floats]:
        """Patches are dealt out to as many threads as torch would use, each with its own totals."""
        batch, pitch = self._pixels.shape[:2]
        if (shape := (batch, pitch - 2 * MARGIN, colours.shape[1])) not in self._memories:
            dtype = self._weights[0].dtype
            self._memories = {shape: [patch.Memory.of(self._tape.steps, *shape[1:], dtype) for _ in range(batch)]}
        threads, of_terms = min(batch, torch.get_num_threads()), np.zeros_like(self._terms)
        totals = np.zeros((threads, total_count), np.float32)

        def run_share(thread: int) -> None:
            own = totals[thread, : len(self._tape.matrices)], totals[thread, len(self._tape.matrices) :]
            for index in range(thread, batch, threads)[:: -1 if total_count else 1]:  # The last is still in the cache.
                inputs = (self._pixels[index].ravel(), pitch, self._points[index], self._terms[index], colours[index])
                patch.run(steps, *self._weights, *inputs, *own, of_terms[index], self._memories[shape][index])

        list(pool.POOL.map(run_share, range(threads)))
        return totals, of_terms


class _Corrections(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weights: Tensor, terms: Tensor, fused: FusedItsrn) -> Tensor:
        context.fused = fused
        return torch.from_numpy(fused.forward(weights.numpy(), terms.numpy()))

    @staticmethod
    def backward(context: Any, of_colours: Tensor) -> tuple[Tensor | None, ...]:
        return *map(torch.from_numpy, context.fused.backward(of_colours.contiguous().numpy())), None
