"""The child process in which a GPU must show that it paints as the CPU does and, if asked, that it is faster.

It sees generated pictures only.
"""

import faulthandler
import json
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from engine import pool
from engine.backends.backend import Backend, MissingDeviceError, failure_text
from engine.backends.painter import MakePainter, Painter, Work
from engine.backends.registry import BACKENDS
from engine.backends.verdicts import TRIAL_SECONDS, Verdict
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels
from engine.methods import Method, load_method
from engine.viewport import Viewport

TRUSTED_LEVELS = 4
"""A GPU may be this far from the CPU's fp32."""
_RACE_WIDTHS = 48, 160, 480
"""The race is run on larger and larger pages, up to the one that fills a 1080p frame at x4, unless it gets too slow."""
_TIE_SECONDS = 0.001


class Times(NamedTuple):
    first_frame: float
    zoom_step: float
    keystroke: float


def main() -> None:
    """Take the request as the one argument, and print the verdict."""
    faulthandler.dump_traceback_later(TRIAL_SECONDS + 10, exit=True)  # In case the parent is no longer there to do it.
    request = json.loads(sys.argv[1])
    [backend] = (each for each in BACKENDS if each.name == request["backend"])
    try:
        method = load_method(request["method"])
    except CrispZoomError:
        method = None
    if method and method.digest == request["digest"]:
        verdict = judge(backend, method, request["half"], request["must_be_faster"])
    else:
        verdict = Verdict("the method's file changed before its trial", lasting=False)
    print(f"\n{json.dumps(asdict(verdict))}", flush=True)


def judge(backend: Backend, method: Method, half: bool, must_be_faster: bool) -> Verdict:
    """Half precision is tried first if it is allowed, since only a trial shows that a driver really has it."""
    cpu = next(each for each in BACKENDS if each.device == "cpu" and each.supports(method))
    try:
        on_gpu, exact = backend.prepare(method, half), cpu.prepare(method, False)
        verdict = Verdict(_wrongness(on_gpu, exact, _test_card()), half)
        if must_be_faster and not verdict.problem:
            return Verdict(_race(on_gpu, cpu.prepare(method, half), exact), half)
    except MissingDeviceError as error:
        return Verdict(str(error), missing=True)
    except Exception as error:
        verdict = Verdict(failure_text(error), lasting="memory" not in failure_text(error).lower())
    return judge(backend, method, False, must_be_faster) if half and verdict.problem and verdict.lasting else verdict


def _wrongness(on_gpu: MakePainter, exact: MakePainter, pixels: Pixels) -> str:
    view = Viewport.enlarging(Rect.of_array(pixels.shape), 2.3)
    frame, expected = (_frame(make(pixels, Work()), view).astype(int) for make in (on_gpu, exact))
    levels = np.abs(frame - expected).max()
    return f"it painted a test picture {levels} levels away from the CPU's" if levels > TRUSTED_LEVELS else ""


def _race(on_gpu: MakePainter, on_cpu: MakePainter, exact: MakePainter) -> str:
    """A GPU must not lose at any of the three things that a user waits for."""
    _times(on_cpu, _page(16, 16), time.perf_counter)  # This loads the CPU's kernels.
    for width in _RACE_WIDTHS:
        page = _page(width, width * 9 // 16)
        gpu = _best_of_three(lambda: _times(on_gpu, page, time.perf_counter))  # noqa: B023 (called at once)
        # The program that asked for this trial may be keeping the cores busy, so processor time counts too.
        clocks = time.perf_counter, lambda: time.process_time() / pool.THREADS
        cpu = min(_best_of_three(lambda: _times(on_cpu, page, clock)) for clock in clocks)  # noqa: B023
        if max(gpu.first_frame, cpu.first_frame) > 0.25:
            break
    for what, gpu_seconds, cpu_seconds in zip(Times._fields, gpu, cpu, strict=True):
        if gpu_seconds > cpu_seconds + _TIE_SECONDS:
            times = f"{1e3 * gpu_seconds:.0f} ms against {1e3 * cpu_seconds:.0f} ms"
            return f"it is slower than the CPU ({times} for a test's {what.replace('_', ' ')})"
    return _wrongness(on_gpu, exact, page)


def _best_of_three(run: Callable[[], Times]) -> Times:
    """A run that takes over a second is clear enough."""
    first = run()
    return first if sum(first) > 1 else Times(*map(min, first, run(), run()))


def _times(make_painter: MakePainter, page: Pixels, clock: Callable[[], float]) -> Times:
    pixels, whole, marks = page.copy(), Viewport.enlarging(Rect.of_array(page.shape), 4), [clock()]
    _frame(painter := make_painter(pixels, Work()), whole)
    marks.append(clock())
    _frame(painter, nearer := whole.placing((0.3, 0.1), (0, 0), 4.3))
    marks.append(clock())
    letter = Rect.of_size(8, 12, pixels.shape[1] // 2, len(pixels) // 4)
    pixels[letter.slices] ^= 255
    _frame(painter, nearer.cropped(nearer.frame_over(painter.forget(letter)) & nearer.frame_rect))
    return Times(*np.diff([*marks, clock()]).tolist())


def _frame(painter: Painter, view: Viewport) -> Pixels:
    frame = np.empty((view.height, view.width, 3), np.uint8)
    rects = [cell & view.frame_rect for cell in view.frame_rect.grid_cells(*painter.tile_size(view))]
    for rect, pixels in painter.paint(view, rects):
        frame[rect.slices] = pixels
    return frame


def _test_card() -> Pixels:
    """Coloured blocks lie across the join of two tiles."""
    card = np.full((12, 140, 3), 240, np.uint8)
    card[2:10, 122:134] = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8).repeat(2, 0).repeat(2, 1)
    return card


def _page(width: int, height: int) -> Pixels:
    """About a third of this text's pixels have contrast, as on a busy screen."""
    rng, font = Random(0), ImageFont.load_default(13)
    draw = ImageDraw.Draw(page := Image.new("RGB", (width, height), "white"))
    for top in range(0, height, 22):
        draw.text((2, top), "".join(rng.choices(ascii_lowercase + "     ", k=width // 6)), "black", font)
    return np.array(page)
