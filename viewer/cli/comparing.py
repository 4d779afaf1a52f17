"""`crispzoom compare` and `crispzoom eval`: the side panel's numbers without a window."""

import sys
from argparse import Namespace
from contextlib import redirect_stdout, suppress
from pathlib import Path

from engine import methods
from engine.errors import CrispZoomError
from engine.evaluation import report, tables
from engine.evaluation.datasets import Dataset, plan_cases, with_inputs
from engine.evaluation.folders import MatchError, ReferenceFolder, ResultFolder, dataset_name
from engine.evaluation.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from engine.images import images_in, read_image
from engine.methods import LabelledMethod, labelled_methods
from engine.reference import Reference
from engine.steps import finish
from viewer.cli import arguments
from viewer.cli.figures import check_figure, write_figure
from viewer.cli.terminal import Progress, print_table, tell


def add_commands(add: arguments.AddCommand) -> None:
    compare = add("compare", help="score methods on one image against its reference")
    compare.add_argument("image", type=Path, metavar="IMAGE")
    reference_help = "the same content, larger; or a folder in which that is found by its name"
    compare.add_argument("--reference", required=True, type=Path, metavar="FILE", help=reference_help)
    compare.add_argument("--scale", type=arguments.scale, metavar="S", help="instead of the one that the sizes imply")
    compare.add_argument(
        "--figure", type=Path, metavar="FILE", help="also write each method's crop, as .pdf, .svg or .png"
    )
    region_help = "the figure's box in IMAGE's pixels (default: the busiest part)"
    compare.add_argument("--region", type=arguments.region, metavar="X,Y,W,H", help=region_help)
    compare.add_argument("--force", action="store_true", help="replace an existing figure")
    compare.set_defaults(run=_compare)

    evaluate = add("eval", help="score methods on folders of references")
    evaluate.add_argument("references", nargs="+", metavar="[LABEL=]HR_DIR", help="a data set's references")
    evaluate.add_argument("--scale", required=True, nargs="+", action="extend", type=arguments.scale, metavar="S")
    inputs = evaluate.add_mutually_exclusive_group()
    inputs_help = "ready-made inputs, instead of reducing the references; once for all data sets, or once for each"
    inputs.add_argument("--lr-dir", action="append", default=[], type=Path, metavar="DIR", help=inputs_help)
    inputs.add_argument(
        "--jpeg", type=arguments.quality, metavar="Q", help="compress the reduced inputs at this quality"
    )
    evaluate.set_defaults(run=_evaluate)

    for parser in (compare, evaluate):
        method_help = (
            f"{arguments.METHOD_HELP}; or a folder of results. In a path, {{scale}} stands for the scale. "
            f"Repeat for several (default: {', '.join(methods.COMPARED)})"
        )
        parser.add_argument("--method", action="append", dest="methods", metavar="[LABEL=]M", help=method_help)
        protocol_help = "; ".join(f"{name}: {protocol.description}" for name, protocol in PROTOCOLS.items())
        parser.add_argument("--protocol", default=DEFAULT_PROTOCOL.name, choices=PROTOCOLS, help=protocol_help)
        form = parser.add_table_forms()
        form.add_argument(
            "--json", dest="form", action="store_const", const=report.as_json, help="print the rows as JSON"
        )
        form.add_argument("--csv", dest="form", action="store_const", const=report.as_csv, help="print the rows as CSV")
        parser.add_device()


def _compare(options: Namespace) -> None:
    source, protocol, path = read_image(options.image), PROTOCOLS[options.protocol], options.reference
    folder = ReferenceFolder(path) if path.is_dir() else None
    path = folder.reference_for(options.image) if folder else path
    reference = Reference.matching(source.shape, read_image(path), str(path), options.scale)
    if reference.pixels.shape[:2] != reference.original.shape[:2]:
        tell(f"{path}: {reference.description}")
    scale = options.scale or round(reference.grid.scale_x, 4)
    given = [each.at_scale(scale) for each in labelled_methods(options.methods or methods.COMPARED)]
    chosen = [_own_result(each, options.image, path, scale) for each in given]
    if options.region and not options.figure:
        raise CrispZoomError("--region places the figure's box, and needs --figure; scores are of the whole image")
    if options.figure:
        check_figure(options.figure, [options.image, path], chosen, options.force)
    box = options.region and reference.grid.frame_over(options.region) & reference.grid.frame_rect
    if box and box.is_empty:
        raise CrispZoomError(f"{options.image}: the region lies outside the image")

    from engine.evaluation.comparison import check_result_size, compare
    from engine.evaluation.figure import busiest_rect, figure

    for before, after in zip(given, chosen, strict=True):
        if before.folder:
            check_result_size(source, reference, str(after.method))
    with Progress(1) as progress, redirect_stdout(sys.stderr):  # Other people's code may print.
        rows = finish(compare(options.image.name, source, reference, chosen, options.device, protocol), progress.within)
        if options.figure:
            box = box or busiest_rect(reference, reference.grid.frame_rect)
            write_figure(options.figure, finish(figure(source, reference, box, chosen, options.device, protocol)))
    _print(rows, chosen, options)


def _own_result(method: LabelledMethod, image: Path, reference: Path, scale: float) -> LabelledMethod:
    """Put this image's result in the place of a folder. It may be named after the reference or after the input."""
    if not method.folder:
        return method

    def named_after(path: Path) -> LabelledMethod:
        results = ResultFolder(method.folder or Path(), {path, *images_in(path.parent)})
        return LabelledMethod(str(results.result_for(path, scale, dataset_name(reference.parent))), method.name)

    try:
        return named_after(reference)
    except MatchError as error:
        with suppress(MatchError):
            return named_after(image)
        raise error


def _evaluate(options: Namespace) -> None:
    chosen = labelled_methods(options.methods or methods.COMPARED)
    datasets = with_inputs([Dataset.from_folder(folder) for folder in options.references], options.lr_dir)
    cases = plan_cases(datasets, options.scale, chosen)

    from engine.evaluation.comparison import score_cases

    with Progress(1) as progress, redirect_stdout(sys.stderr):  # Other people's code may print.
        rows = finish(score_cases(cases, options.device, PROTOCOLS[options.protocol], options.jpeg), progress.within)
    _print(rows, chosen, options)


def _print(rows: list[report.Row], chosen: list[LabelledMethod], options: Namespace) -> None:
    from engine.evaluation.comparison import value_range_hints

    if options.form:
        print(options.form(rows))
    elif options.table_form:
        jpeg, ready_made = getattr(options, "jpeg", None), bool(getattr(options, "lr_dir", None))
        print_table(options.table_form(tables.score_table(rows, tables.remark_on(rows, chosen, jpeg, ready_made))))
    else:
        print(report.as_table(rows))
        if tables.shipped_among(rows, chosen):
            print("\nThe shipped weights were trained by this project; the papers' authors released none.")
    for hint in value_range_hints(rows, chosen):
        tell(hint)
