"""Runs a plan. A file that fails is reported, and the rest are still done."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from threading import Event

from engine import methods
from engine.backends.choice import choice_for
from engine.batch.plan import Plan
from engine.errors import CrispZoomError
from engine.export import render_for_file
from engine.files import check_free
from engine.geometry import Rect
from engine.images import DecodedImage, decode_file
from engine.saving import ImageWriter, scaled_dpi
from engine.steps import Steps, as_part
from engine.viewport import Viewport

_WRITERS = 2
_READ_AHEAD_BYTES = 16 * 2**20
"""A file up to this size is decoded while the one before it is rendered."""
_QUEUED_BYTES = 256 * 2**20
"""Some formats are compressed only once they are whole, and slowly. Up to this much waits for that."""
_LONGEST_WAIT_SECONDS = 0.02
"""A wait for the writers is cut into steps of this length, so that the window's view never waits behind it."""


@dataclass(frozen=True)
class Options:
    scale: float = 2
    width: int | None = None
    """If a width in pixels is given, each result gets that instead of the scale."""
    region: Rect | None = None
    method: str = methods.DEFAULT
    device: str = "auto"
    replace: bool = False
    """Whether a result may replace a file that exists."""


@dataclass
class Outcome:
    """What a batch has done so far. It stays true if the batch is cancelled."""

    written: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """Only the messages are kept, because an error would keep the arrays in its traceback."""
    why_cpu: str = ""
    """If a network ran on the CPU, this says why no GPU was used."""

    @property
    def summary(self) -> str:
        written = f"{len(self.written)} image{'' if len(self.written) == 1 else 's'} enlarged"
        return f"{written}, {len(self.failures)} failed" if self.failures else written


def run_batch(
    plan: Plan, options: Options, outcome: Outcome, on_failure: Callable[[str], object] = lambda _: None
) -> Steps[None]:
    """Enlarge every file of the plan, and record each in `outcome`. Closing the steps leaves only whole files."""
    if len(plan.outputs) > 1:
        choice_for(methods.load_method(options.method), options.device, False)  # If it cannot run, say so once.
    writing: deque[tuple[Future[None], int]] = deque()
    cancelled = Event()

    def fail(message: str) -> None:
        outcome.failures.append(message)
        on_failure(message)

    def write(source: Path, writer: ImageWriter) -> None:
        with _blaming_for_memory(source):
            writer.finish(cancelled)
        outcome.written.append(plan.outputs[source])

    def finish_writes(leaving: int, progress: float) -> Steps[None]:
        while len(writing) > leaving or sum(size for _, size in writing) > _QUEUED_BYTES:
            while wait([writing[0][0]], _LONGEST_WAIT_SECONDS).not_done:
                yield progress
            try:
                writing.popleft()[0].result()
            except CrispZoomError as error:
                fail(str(error))

    for message in plan.refused:
        fail(message)
    writers, reader = ThreadPoolExecutor(_WRITERS, "crispzoom-write"), ThreadPoolExecutor(1, "crispzoom-read")
    try:
        for done, (source, read) in enumerate(_reading(plan, options, reader)):
            try:
                with _blaming_for_memory(source):
                    steps = _render(source, read, plan.outputs[source], options, outcome)
                    writer = yield from as_part(steps, done, len(plan.outputs))
                writing.append((writers.submit(write, source, writer), writer.held_bytes))
                del writer
            except CrispZoomError as error:
                fail(str(error))
            yield (progress := (done + 1) / len(plan.outputs))
            yield from finish_writes(_WRITERS, progress)
        yield from finish_writes(0, 1)
    finally:
        cancelled.set()
        writers.shutdown(cancel_futures=True)
        reader.shutdown(cancel_futures=True)


def _reading(plan: Plan, options: Options, reader: ThreadPoolExecutor) -> Iterator[tuple[Path, Future[DecodedImage]]]:
    """Yield each source with its decoding, having started the next one's too unless that file is large."""

    def read(source: Path) -> DecodedImage:
        check_free(plan.outputs[source], options.replace)
        return decode_file(source)

    started = None
    for source, following in zip_longest(plan.outputs, list(plan.outputs)[1:]):
        decoding, started = started or reader.submit(read, source), None
        if following and os.path.isfile(following) and following.stat().st_size <= _READ_AHEAD_BYTES:  # noqa: PTH113
            started = reader.submit(read, following)
        yield source, decoding


def _render(
    source: Path, decoding: Future[DecodedImage], output: Path, options: Options, outcome: Outcome
) -> Steps[ImageWriter]:
    from engine.render.zoom import Zoom

    while wait([decoding], _LONGEST_WAIT_SECONDS).not_done:
        yield 0
    decoded = decoding.result()
    decoded.warn_if_partial(source)
    view = _view_of(source, Rect.of_array(decoded.pixels.shape), options)
    zoom = Zoom.sharing(decoded.pixels, options.method, options.device)
    writer = yield from render_for_file(zoom, view, output, scaled_dpi(decoded.dpi, view.scale_x, view.scale_y))
    outcome.why_cpu = zoom.placement.why_cpu if zoom.method.weight_count else ""
    return writer


def _view_of(source: Path, image: Rect, options: Options) -> Viewport:
    region = options.region or image
    if region & image != region:
        raise CrispZoomError(f"{source}: the region is not inside the {image.width}x{image.height} image")
    try:
        return Viewport.enlarging(region, options.width / region.width if options.width else options.scale)
    except CrispZoomError as error:
        raise CrispZoomError(f"{source}: {error}") from error


@contextmanager
def _blaming_for_memory(source: Path) -> Iterator[None]:
    """Turn a lack of memory into a failure of this one file."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "DefaultCPUAllocator" not in str(error):  # Torch has no class for it.
            raise
        raise CrispZoomError(f"{source}: not enough memory to enlarge it; try a smaller scale or a region") from error
