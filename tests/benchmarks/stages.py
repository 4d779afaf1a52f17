"""How near the CPU's kernels come to the processor's limit, and how much of a frame is outside them."""

import time
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import torch

from engine import Zoom
from engine.backends.cpu import encoder, query, store
from engine.backends.cpu.painter import CpuNetwork, CpuPainter
from engine.backends.cpu.quantising import BYTE_CONVOLUTIONS
from engine.backends.lowered import Operation
from engine.backends.lowered_methods import lowered_form
from engine.backends.painter import Work
from engine.geometry import Rect
from engine.methods import load_method
from engine.viewport import Viewport
from tests import pictures
from tests.benchmarks.common import busiest_corner, screenshot, seconds, table

SIDE = 128
PARALLEL_WORK = [(encoder, "_find_active"), (encoder, "_run"), (query, "_paint"), (store, "_copy_codes")]
"""These run on the pool's threads without the GIL."""


def fastest(work):
    return min(seconds(work) for _ in range(20))


def rate_rows(lowered):
    """One core works on noise, so that nothing is skipped. A large convolution in torch is near the limit of fp32."""
    torch.set_num_threads(1)
    maps, kernel = (
        torch.randn(shape).to(memory_format=torch.channels_last) for shape in ((1, 64, 130, 130), (64, 64, 3, 3))
    )
    yield (
        "A large convolution in torch, fp32",
        kernel.numel(),
        SIDE**2 * kernel.numel() / fastest(lambda: torch.conv2d(maps, kernel)),
    )
    pixels = pictures.noise(SIDE + 64, SIDE + 64)
    for name, quick in {"Encoder, fp32": False, "Encoder, bytes": True}.items():
        network = CpuNetwork(lowered, quick)
        steps = network.encoder.program.steps
        steps = steps[np.isin(steps["operation"], [Operation.CONVOLVE, *BYTE_CONVOLUTIONS])]
        each = steps["depth"] * steps["width"] * (2 * steps["radius"] + 1) ** 2
        taken = fastest(lambda: network.encoder.encode(pixels, Rect.of_size(SIDE, SIDE, 32, 32)))  # noqa: B023
        yield name, each.sum(), (each * (SIDE + 2 * steps["reach"]) ** 2).sum() / taken
    painter, view = CpuPainter(network, pixels, Work()), Viewport.of(8, 8, 4, 640, 180)
    each = sum(matrix.size for matrix in lowered.mlp)
    yield (
        "Query, 16 bits",
        each,
        each * view.frame_rect.area / fastest(lambda: list(painter.paint(view, [view.frame_rect]))),
    )


def serial_share(work):
    """Return the share of the processor time that is spent anywhere but in the parallel work."""
    parallel = []

    def timed(function):
        def run(*arguments):
            start = time.thread_time()
            result = function(*arguments)
            parallel.append(time.thread_time() - start)
            return result

        return run

    with ExitStack() as patches:
        for module, name in PARALLEL_WORK:
            patches.enter_context(patch.object(module, name, timed(getattr(module, name))))
        start = time.process_time()
        work()
        return 1 - sum(parallel) / (time.process_time() - start)


def serial_shares(path, method):
    pixels = screenshot(path, at_least=(480, 270))
    (x, y), zoom = busiest_corner(pixels, 480, 270), Zoom.sharing(pixels, method, "cpu")
    views = (x, y, 4), (x + 3.3, y + 2.1, 4.3)
    return [serial_share(lambda: zoom.render(*view, 1920, 1080)) for view in views]  # noqa: B023


def run(options):
    shares = np.median([serial_shares(path, options.method) for path in options.screens], axis=0)
    rates = [
        (name, f"{each:,}", f"{rate / 1e9:.0f}")
        for name, each, rate in rate_rows(lowered_form(load_method(options.method)))
    ]
    frames = [(name, f"{share:.1%}") for name, share in zip(("First frame at x4", "Zoom to x4.3"), shares, strict=True)]
    return [
        *table(("Stage", "Multiply-adds a pixel", "G/s on one core"), rates),
        "",
        *table(("Frame", "Share that holds the GIL or runs on one thread"), frames),
    ]
