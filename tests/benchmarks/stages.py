"""Multiply-adds a second on one core, on noise, against a large convolution in torch, which is near the limit."""

import numpy as np
import torch

from engine.backends.cpu.painter import FusedNetwork
from engine.backends.cpu.program import Program
from engine.backends.cpu.simd import HAS_BF16
from engine.bundled import WEIGHTS
from engine.geometry import Rect
from engine.models.checkpoint import Checkpoint
from tests import pictures
from tests.benchmarks.common import seconds, table

SINE_OPERATIONS = 4 * 12
"""For each channel: four neighbours, each with a phase, a range reduction, a polynomial and a blend."""


def fastest(work):
    return min(seconds(work) for _ in range(20))


def rows_for(network, bf16):
    fused, pixels, steps = FusedNetwork(network, bf16), pictures.noise(192, 192), Program(network, bf16).steps
    dtype = torch.bfloat16 if bf16 else torch.float32
    maps, kernel = (
        torch.randn(shape).to(dtype, memory_format=torch.channels_last) for shape in ((1, 64, 130, 130), (64, 64, 3, 3))
    )
    limit = 128**2 * kernel.numel() / fastest(lambda: torch.conv2d(maps, kernel))
    each = steps["depth"] * steps["width"] * (2 * steps["radius"] + 1) ** 2
    encoding = int((each * (128 + 2 * steps["reach"]) ** 2).sum())
    yield (
        "Encoder",
        int(each.sum()),
        encoding / fastest(lambda: fused.encoder.encode(pixels, Rect(32, 32, 160, 160))),
        limit,
    )

    rows, codes = fused.encoder.encode(pixels, Rect(32, 32, 160, 160))
    centres, source = np.arange(500) / 4, (pixels[:128, :128].copy(), rows.copy(), codes)
    phase, upsampler = fused.query.scale_phase(4, 4), network.upsampler
    each = (
        sum(weights.numel() for weights in upsampler.mlp.parameters()) + SINE_OPERATIONS * upsampler.query.out_features
    )
    yield (
        "Query",
        each,
        each * 500**2 / fastest(lambda: fused.query.paint(centres, centres, *source, phase, 1.0)),
        limit,
    )


def run(options):
    torch.set_num_threads(1)
    network = Checkpoint.load(WEIGHTS / "itsrn-fast.safetensors").network
    rows = [
        (
            f"{name}, {'bf16' if bf16 else 'fp32'}",
            f"{each:,}",
            f"{rate / 1e9:.0f}",
            f"{limit / 1e9:.0f}",
            f"{rate / limit:.0%}",
        )
        for bf16 in {False, HAS_BF16}
        for name, each, rate, limit in rows_for(network, bf16)
    ]
    return table(("Stage", "Multiply-adds an active pixel", "G/s reached", "G/s of a large convolution", "Share"), rows)
