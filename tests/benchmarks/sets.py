"""A hundred 2K images with five folders of results in the real window, while its list fills in."""

import asyncio
import os
import resource
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter
from PySide6.QtWidgets import QApplication

import qasync  # isort: skip

from engine.methods import LabelledMethod
from tests import pictures
from tests.benchmarks.common import table
from tests.viewer.driving import until
from tests.xserver import XServer
from viewer.compare.setup import Setup, load_setup
from viewer.settings import Settings
from viewer.state.state import State
from viewer.window.window import Window

IMAGES, FOLDERS, DISTINCT = 100, 5, 3


def generated_setup(root):
    """The files are links to a few that differ. Grain makes them as slow to decode as photographs."""
    for seed in range(DISTINCT):
        grain = pictures.noise(2040, 1356, seed=seed) // 32
        large = Image.fromarray(pictures.large_page(2040, 1356, seed).clip(0, 247) + grain)
        images = {"HR": large, "LR": large.resize((510, 339), Image.Resampling.BICUBIC)}
        images |= {f"method{n}": large.filter(ImageFilter.GaussianBlur(0.5 + n / 4)) for n in range(FOLDERS)}
        for folder, image in images.items():
            (root / folder).mkdir(exist_ok=True)
            image.save(original := root / f"{folder}-{seed}.png", compress_level=1)
            for number in range(seed, IMAGES, DISTINCT):
                (root / folder / f"{number:04}.png").hardlink_to(original)
    methods = tuple(LabelledMethod(str(root / f"method{n}")) for n in range(FOLDERS))
    return Setup(inputs=root / "LR", references=root / "HR", methods=methods)


def megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def spread(spans):
    return "{:,.0f} / {:,.0f} / {:,.0f} ms".format(*np.percentile(spans, [50, 95, 100]) * 1e3)


async def measure(window, setup):
    state, canvas, scores = window.state, window.canvas, window.comparison.set_scores
    delays, spans, memory = [], {"image": [], "main": [], "cells": [], "zoom": []}, []

    async def beat():
        while True:
            before = time.monotonic()
            await asyncio.sleep(0.02)
            delays.append(time.monotonic() - before - 0.02)

    async def timed(name, start, condition):
        await until(condition, 120)
        spans[name].append(time.monotonic() - start)

    window.comparison.setups.apply(setup, load_setup(setup))
    state.navigator.set_zoom(4, glide=False)
    await until(lambda: scores.outcomes, 300)  # The kernels are loaded by then.
    beating, started, used = asyncio.create_task(beat()), time.monotonic(), time.process_time()
    for turn in range(12):
        old, start = state.source, time.monotonic()
        window.commands["next"].trigger()
        await timed("image", start, lambda: state.source is not old)  # noqa: B023
        await timed("main", start, lambda: canvas.is_final)
        await timed("cells", start, lambda: all(cell.renderer.final for cell in window.panel.cells.values()))
        count = len(scores.outcomes)
        await until(lambda: len(scores.outcomes) > count, 120)  # noqa: B023
        for step in range(4):
            await asyncio.sleep(0.3)
            start = time.monotonic()
            state.navigator.set_zoom(4 + (turn + step) % 2 + step / 10, glide=False)
            await timed("zoom", start, lambda: canvas.is_final)
    while scores.missing_count:
        memory.append((len(scores.outcomes) // (FOLDERS + 1), megabytes()))
        await asyncio.sleep(1)
    beating.cancel()
    first = memory[0][0]
    return [
        ("Page Down, until the image shows", spread(spans["image"])),
        ("Page Down, until the main view has its result", spread(spans["main"])),
        ("Page Down, until every cell has", spread(spans["cells"])),
        ("A zoom, until it is final", spread(spans["zoom"])),
        ("The wait for a turn of the window's thread", spread(delays)),
        (
            "All 600 scores, in all / of the processor",
            f"{time.monotonic() - started:.0f} / {time.process_time() - used:.0f} s",
        ),
        (f"Memory after {first} images / after all", f"{memory[0][1]:.0f} / {megabytes():.0f} MB"),
        ("Peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10:.0f} MB"),
    ]


def run(options):
    setup = generated_setup(options.scratch)
    with closing(XServer(1920, 1080)) as x:
        os.environ.update(x.variables)
        with qasync.QEventLoop(app := QApplication([])) as loop:
            asyncio.set_event_loop(loop)
            window = Window(State("cpu"), Settings(options.scratch / "settings.ini"))
            window.setGeometry(0, 0, 1920, 1080)
            window.show()
            try:
                rows = loop.run_until_complete(measure(window, setup))
            finally:
                loop.run_until_complete(window.shut_down())
        app.shutdown()
    return table(("A test set", "Measured; times are median / 95th percentile / longest"), rows)
