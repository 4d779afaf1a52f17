"""`crispzoom upscale`: enlarge files without a window."""

import glob
import unicodedata
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from engine import methods
from engine.backends.choice import choice_for
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Dpi, Pixels, decode_file, images_in
from engine.images.formats import UNSUPPORTED_SUFFIXES
from engine.saving import OUTPUT_SUFFIXES, check_output, scaled_dpi, write_image
from engine.steps import Steps, finish
from engine.viewport import Viewport
from viewer.cli import arguments
from viewer.cli.terminal import Progress, check_free, check_not_inputs, say_why_cpu, tell

_WRITERS = 2
_QUEUED_BYTES = 256 * 2**20
"""Compressing a result takes longer than rendering it, so up to this much waits to be written meanwhile."""


def add_commands(add: arguments.AddCommand) -> None:
    parser = add("upscale", help="enlarge images without a window")
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="image files or folders of them")
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="a file, or a folder for several results")
    parser.add_argument("--scale", required=True, type=arguments.scale, metavar="S", help="any magnification")
    parser.add_argument("--region", type=arguments.region, metavar="X,Y,W,H", help="only these source pixels")
    parser.add_argument("--force", action="store_true", help="replace existing files")
    parser.add_method()
    parser.add_device()
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> int:
    """A file that fails is reported, and the rest are still done."""
    methods.check_method(options.method)
    outputs = _plan([path for given in options.inputs for path in _expanded(given)], options.output)
    if len(outputs) > 1:
        choice_for(methods.load_method(options.method), options.device, False)  # If it cannot run, say so once.
    failed = False
    writing: deque[tuple[Future[None], int]] = deque()

    def fail(error: CrispZoomError) -> None:
        nonlocal failed
        failed = True  # Keeping the error would keep the arrays in its traceback.
        tell(str(error))

    def finish_writes(leaving: int) -> None:
        while len(writing) > leaving or sum(size for _, size in writing) > _QUEUED_BYTES:
            try:
                writing.popleft()[0].result()
            except CrispZoomError as error:
                fail(error)

    with ThreadPoolExecutor(_WRITERS) as writers, Progress(len(outputs)) as progress:
        for source, output in outputs.items():
            try:
                with _blaming_for_memory(source):
                    frame, dpi = finish(_render(source, output, options), progress.within)
                writing.append((writers.submit(_write, source, output, frame, dpi), frame.nbytes))
                del frame
            except CrispZoomError as error:
                fail(error)
            finish_writes(leaving=_WRITERS)
            progress.next()
        finish_writes(leaving=0)
    return 1 if failed else 0


def _render(source: Path, output: Path, options: Namespace) -> Steps[tuple[Pixels, Dpi | None]]:
    check_free(output, options.force)
    decoded = decode_file(source)
    decoded.warn_if_partial(source)
    image = Rect.of_array(decoded.pixels.shape)
    region = options.region or image
    if region & image != region:
        raise CrispZoomError(f"{source}: the region is not inside the {image.width}x{image.height} image")
    view = Viewport.enlarging(region, options.scale)
    check_output(output, view.width, view.height)

    from engine import Zoom

    zoom = Zoom.sharing(decoded.pixels, options.method, options.device)
    frame = yield from zoom.render_steps(view)
    if options.device not in ("auto", "cpu") and zoom.method.weight_count:
        say_why_cpu(zoom.placement.why_cpu)
    return frame, scaled_dpi(decoded.dpi, view.scale_x, view.scale_y)


def _write(source: Path, output: Path, frame: Pixels, dpi: Dpi | None) -> None:
    with _blaming_for_memory(source):
        write_image(output, frame, dpi=dpi)


@contextmanager
def _blaming_for_memory(source: Path) -> Iterator[None]:
    """Turn a lack of memory into a failure of this one file."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "DefaultCPUAllocator" not in str(error):  # Torch has no class for it.
            raise
        raise CrispZoomError(
            f"{source}: not enough memory to enlarge it; try a smaller --scale or a --region"
        ) from error


def _expanded(path: Path) -> list[Path]:
    """Expand `*` and `?`, which the shells of Windows leave to the program. Brackets there are part of a name."""
    if path.exists() or not {"*", "?"} & set(str(path)):
        return [path]
    # `Path.glob` takes no absolute pattern, and would match hidden files.
    if not (matches := glob.glob(str(path).replace("[", "[[]"))):  # noqa: PTH207
        raise CrispZoomError(f"{path}: no file matches")
    return sorted(map(Path, matches))


def _plan(inputs: list[Path], output_text: str) -> dict[Path, Path]:
    """Each input's output. No two are the same, and none is an input."""
    output = Path(output_text)
    sources = []
    for path in inputs:
        found = images_in(path) if path.is_dir() else [path]
        if not found:
            raise CrispZoomError(f"{path}: no images in this folder")
        sources += found
    if len(inputs) > 1 or inputs[0].is_dir() or output.is_dir() or output_text.endswith(("/", "\\")):
        if not output.is_dir() and (output.exists() or output.suffix.lower() in OUTPUT_SUFFIXES):
            raise CrispZoomError(f"{output}: must be a folder, since there are several inputs")
        outputs = {source: output / name for source, name in _distinct_names(sources).items()}
    else:
        check_output(output)
        outputs = {sources[0]: output}
    check_not_inputs(outputs.values(), sources)
    return outputs


def _distinct_names(sources: list[Path]) -> dict[Path, str]:
    """`<stem>.png`; later files of the same stem get `<stem>-2.png` and so on. Many disks ignore case."""

    def folded(stem: str) -> str:
        return unicodedata.normalize("NFC", stem).casefold()

    stems, taken, names = {folded(source.stem) for source in sources}, set(), {}
    # A file that will not open must not take the name from one that will.
    for source in sorted(dict.fromkeys(sources), key=lambda source: source.suffix.lower() in UNSUPPORTED_SUFFIXES):
        stem, number = source.stem, 1
        while folded(stem) in taken or (number > 1 and folded(stem) in stems):
            number += 1
            stem = f"{source.stem}-{number}"
        if number > 1 and source.suffix.lower() not in UNSUPPORTED_SUFFIXES:
            tell(f"{source}: its result is {stem}.png, since another input has the same name")
        taken.add(folded(stem))
        names[source] = f"{stem}.png"
    return names
