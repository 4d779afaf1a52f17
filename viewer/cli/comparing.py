"""`crispzoom compare` and `crispzoom eval`: the side panel's numbers without a window."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from engine import methods
from engine.errors import CrispZoomError
from engine.evaluation import report
from engine.evaluation.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from engine.evaluation.reduction import reduced
from engine.images import Pixels, images_in, read_image
from engine.reference import Reference
from engine.saving import check_output, write_image
from engine.steps import finish
from viewer.cli import arguments
from viewer.cli.terminal import Progress, check_free, check_not_inputs, tell


def add_commands(add: arguments.AddCommand) -> None:
    compare = add("compare", help="score methods on one image against its reference")
    compare.add_argument("image", type=Path, metavar="IMAGE")
    compare.add_argument("--reference", required=True, type=Path, metavar="FILE", help="the same content, larger")
    compare.add_argument("--scale", type=arguments.scale, metavar="S", help="instead of the one that the sizes imply")
    compare.add_argument("--figure", type=Path, metavar="FILE", help="also write a figure with a crop for each method")
    region_help = "the figure's box in IMAGE's pixels (default: the busiest part)"
    compare.add_argument("--region", type=arguments.region, metavar="X,Y,W,H", help=region_help)
    compare.add_argument("--force", action="store_true", help="replace an existing figure")
    compare.set_defaults(run=_compare)

    evaluate = add("eval", help="score methods on a folder of references")
    evaluate.add_argument("references", type=Path, metavar="HR_DIR")
    evaluate.add_argument("--scale", required=True, nargs="+", action="extend", type=arguments.scale, metavar="S")
    inputs = evaluate.add_mutually_exclusive_group()
    inputs.add_argument(
        "--lr-dir", type=Path, metavar="DIR", help="ready-made inputs, instead of reducing the references"
    )
    inputs.add_argument(
        "--jpeg", type=arguments.quality, metavar="Q", help="compress the reduced inputs at this quality"
    )
    evaluate.set_defaults(run=_evaluate)

    for parser in (compare, evaluate):
        method_help = f"{arguments.METHOD_HELP}; repeat for several (default: {', '.join(methods.COMPARED)})"
        parser.add_argument("--method", action="append", dest="methods", metavar="M", help=method_help)
        protocol_help = "; ".join(f"{name}: {protocol.description}" for name, protocol in PROTOCOLS.items())
        parser.add_argument("--protocol", default=DEFAULT_PROTOCOL.name, choices=PROTOCOLS, help=protocol_help)
        form = parser.add_mutually_exclusive_group()
        form.add_argument("--json", dest="form", action="store_const", const=report.as_json)
        form.add_argument("--csv", dest="form", action="store_const", const=report.as_csv)
        parser.add_device()


def _compare(options: Namespace) -> None:
    source, names, protocol = read_image(options.image), _methods(options), PROTOCOLS[options.protocol]
    reference = Reference.matching(source.shape, read_image(options.reference), str(options.reference), options.scale)
    if reference.pixels.shape[:2] != reference.original.shape[:2]:
        tell(f"{options.reference}: {reference.description}")
    if options.region and not options.figure:
        raise CrispZoomError("--region places the figure's box, and needs --figure; scores are of the whole image")
    if options.figure:
        check_output(options.figure)
        check_not_inputs([options.figure], [options.image, options.reference, *map(Path, names)])
        check_free(options.figure, options.force)
    box = options.region and reference.grid.frame_over(options.region) & reference.grid.frame_rect
    if box and box.is_empty:
        raise CrispZoomError(f"{options.image}: the region lies outside the image")

    from engine.evaluation.comparison import compare
    from engine.evaluation.figure import busiest_rect, figure

    with Progress(1) as progress:
        rows = finish(compare(options.image.name, source, reference, names, options.device, protocol), progress.within)
    if options.figure:
        steps = figure(
            source,
            reference,
            box or busiest_rect(reference, reference.grid.frame_rect),
            names,
            options.device,
            protocol,
        )
        write_image(options.figure, finish(steps))
    _print(rows, options)


def _evaluate(options: Namespace) -> None:
    """Any bad file ends the run: a mean over only some of the images would pass for the benchmark's."""
    paths, names, protocol = images_in(options.references), _methods(options), PROTOCOLS[options.protocol]
    if not paths:
        raise CrispZoomError(f"{options.references}: no images in this folder")

    from engine.evaluation.comparison import InputFolder, compare

    cases = [(path, scale) for scale in dict.fromkeys(options.scale) for path in paths]
    if len(paths) > 1 and (results := list(filter(methods.is_result_image, names))):
        problem = f"one image cannot be the result for all {len(paths)} references in {options.references}"
        raise CrispZoomError(f"{results[0]}: {problem}; score it against its own with `crispzoom compare`")
    folder = options.lr_dir and InputFolder(options.lr_dir)
    inputs = {case: folder.input_for(*case) for case in cases} if folder else {}

    def pair(path: Path, scale: float) -> tuple[Pixels, Reference]:
        if not inputs:
            return reduced(read_image(path), str(path), scale, protocol, options.jpeg)
        source = read_image(inputs[path, scale])
        return source, Reference.matching(source.shape, read_image(path), str(path), scale)

    rows = []
    with Progress(len(cases)) as progress:
        for path, scale in cases:
            scored = finish(compare(path.name, *pair(path, scale), names, options.device, protocol), progress.within)
            rows += [replace(row, scale=scale) for row in scored]
            progress.next()
    _print(report.with_means(rows), options)


def _methods(options: Namespace) -> list[str]:
    names: list[str] = options.methods or list(methods.COMPARED)
    for name in names:
        methods.check_method(name)
    return names


def _print(rows: list[report.Row], options: Namespace) -> None:
    print((options.form or report.as_table)(rows))
    if not options.form and any(row.weights and row.method in methods.BUILT_IN for row in rows):
        print("\nThe shipped weights were trained by this project; the papers' authors released none.")
