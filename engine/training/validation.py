"""Gain over bicubic on pairs that training never sees."""

from collections.abc import Callable

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from engine.training.losses import LUMA
from engine.training.pairs import Pair
from engine.training.samples import Batch, Sample

Predict = Callable[[Tensor, Tensor, Tensor], Tensor]
"""This gives colours from images, points and scales."""

_POINTS = 1024


class Validation:
    def __init__(self, cases: dict[str, list[Pair]]) -> None:
        self._cases = {
            name: [_with_bicubic(pairs[start : start + 8]) for start in range(0, len(pairs), 8)]
            for name, pairs in cases.items()
            if pairs
        }

    @torch.no_grad()
    def gains(self, predict: Predict, device: torch.device) -> dict[str, float]:
        """Return the mean gain in luma PSNR, in dB, for each case."""

        def gain(batch: Batch, bicubic: Tensor) -> Tensor:
            predicted = predict(*batch.to(device)[:3]).cpu().clamp(0, 1)
            return _psnr(predicted, batch.truths) - _psnr(bicubic, batch.truths)

        return {
            name: round(torch.cat([gain(*part) for part in parts]).mean().item(), 3)
            for name, parts in self._cases.items()
        }


def _with_bicubic(pairs: list[Pair]) -> tuple[Batch, Tensor]:
    """Return the pairs as a batch, and bicubic's colours at the same points."""

    def batch(truth_of: Callable[[Pair], Image.Image]) -> Batch:
        rng = np.random.default_rng(0)
        return Batch.of([Sample.of(pair._replace(truth=truth_of(pair)), _POINTS, True, rng) for pair in pairs])

    bicubic = batch(lambda pair: pair.small.resize(pair.truth.size, Image.Resampling.BICUBIC))
    return batch(lambda pair: pair.truth), bicubic.truths


def _psnr(colours: Tensor, truths: Tensor) -> Tensor:
    """Return each pair's PSNR. A floor of about two levels keeps nearly blank patches from deciding the mean."""
    return -10 * torch.log10(((colours - truths) @ torch.tensor(LUMA)).square().mean(1) + 6e-5)
