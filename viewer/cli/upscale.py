"""`crispzoom upscale`: enlarge files without a window."""

import unicodedata
from argparse import Namespace
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from engine import methods
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels, images_in, read_image
from engine.saving import OUTPUT_SUFFIXES, check_output, write_image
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
    outputs = _plan(options.inputs, options.output)
    if len(outputs) > 1:
        methods.load_method(options.method, options.device)  # If it cannot load, say so once.
    failures: list[CrispZoomError] = []
    writing: deque[tuple[Future[None], int]] = deque()

    def fail(error: CrispZoomError) -> None:
        failures.append(error)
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
                frame = finish(_render(source, output, options), progress.within)
                writing.append((writers.submit(write_image, output, frame), frame.nbytes))
                del frame
            except CrispZoomError as error:
                fail(error)
            finish_writes(leaving=_WRITERS)
            progress.next()
        finish_writes(leaving=0)
    return 1 if failures else 0


def _render(source: Path, output: Path, options: Namespace) -> Steps[Pixels]:
    check_free(output, options.force)
    pixels = read_image(source)
    image = Rect.of_array(pixels.shape)
    region = options.region or image
    if region & image != region:
        raise CrispZoomError(f"{source}: the region is not inside the {image.width}x{image.height} image")
    view = Viewport.enlarging(region, options.scale)
    check_output(output, view.width, view.height)

    from engine import Zoom

    zoom = Zoom.sharing(pixels, options.method, options.device)
    frame = yield from zoom.render_steps(view)
    if options.device != "cpu":
        say_why_cpu(zoom.method.why_cpu)
    return frame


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
    for source in dict.fromkeys(sources):
        stem, number = source.stem, 1
        while folded(stem) in taken or (number > 1 and folded(stem) in stems):
            number += 1
            stem = f"{source.stem}-{number}"
        if number > 1:
            tell(f"{source}: its result is {stem}.png, since another input has the same name")
        taken.add(folded(stem))
        names[source] = f"{stem}.png"
    return names
