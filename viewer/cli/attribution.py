"""`crispzoom attribute`: which source pixels made a part of the picture."""

from argparse import Namespace
from pathlib import Path

from engine import methods
from engine.errors import printable
from engine.evaluation.report import aligned
from engine.images import read_image
from engine.steps import finish
from viewer.cli import arguments
from viewer.cli.figures import check_figure, write_figure
from viewer.cli.terminal import Progress


def add_commands(add: arguments.AddCommand) -> None:
    parser = add("attribute", help="map which source pixels made a part of the picture")
    parser.add_argument("image", type=Path, metavar="IMAGE")
    region_help = "the part, in IMAGE's pixels; 4 to 8 a side is usual"
    parser.add_argument("--region", required=True, type=arguments.region, metavar="X,Y,W,H", help=region_help)
    parser.add_argument("--scale", default=4, type=int, choices=range(2, 17), metavar="S", help="2 to 16 (default: 4)")
    method_help = f"a built-in name, a checkpoint or a .pth; repeat for several (default: {methods.DEFAULT})"
    parser.add_argument("--method", action="append", dest="methods", metavar="[LABEL=]M", help=method_help)
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE", help="a .pdf, .svg or .png")
    parser.add_argument("--force", action="store_true", help="replace an existing figure")
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> None:
    chosen = [each.at_scale(options.scale) for each in methods.labelled_methods(options.methods or methods.DEFAULT)]
    check_figure(options.output, [options.image], chosen, options.force)
    source = read_image(options.image)

    from engine.evaluation.attribution import attribute_all, attribution_figure

    with Progress(1) as progress:
        attributions = finish(attribute_all(source, options.region, options.scale, chosen), progress.within)
    pairs = list(zip(chosen, attributions, strict=True))
    write_figure(options.output, attribution_figure(source, options.region, [(each.title, own) for each, own in pairs]))
    lines = [(printable(each.name), f"{own.diffusion_index:.2f}") for each, own in pairs]
    print(*aligned([("method", "diffusion index"), *lines], text_columns=1), sep="\n")
