"""Trains a gated ITSRN++ on the CPU with the renderer's kernels, which visit only the pixels with contrast.

The torch module defines the model and owns the weights. Parity tests hold colours and gradients to it.
"""

from engine.training.fused.network import FusedItsrn, can_train_fused

__all__ = ["FusedItsrn", "can_train_fused"]
