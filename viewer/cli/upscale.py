"""`crispzoom upscale` enlarges files without a window."""

import glob
import sys
from argparse import ArgumentTypeError, Namespace
from pathlib import Path

from engine import methods
from engine.batch.plan import FORMATS, Plan, plan_file, plan_folder
from engine.batch.run import Options, Outcome, run_batch
from engine.errors import CrispZoomError
from engine.saving import OUTPUT_SUFFIXES
from engine.steps import finish
from viewer.cli import arguments
from viewer.cli.terminal import Progress, tell

_MOST_NAMED = 10


def add_commands(add: arguments.AddCommand) -> None:
    parser = add("upscale", help="enlarge images without a window")
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="image files or folders of them")
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="a file, or a folder for several results")
    size = parser.add_mutually_exclusive_group(required=True)
    size.add_argument("--scale", type=arguments.scale, metavar="S", help="any magnification")
    size.add_argument("--width", type=_width, metavar="W", help="make each result this many pixels wide")
    parser.add_argument("--region", type=arguments.region, metavar="X,Y,W,H", help="only these source pixels")
    parser.add_argument("-r", "--recursive", action="store_true", help="take subfolders too, and keep their tree")
    parser.add_argument("--suffix", default="", metavar="TEXT", help="add this to each result's name, as in @2x")
    parser.add_argument("--format", type=_format, choices=FORMATS, help="the results' format (default: png)")
    parser.add_argument("--force", action="store_true", help="replace existing files")
    parser.add_method()
    parser.add_device()
    parser.set_defaults(run=_run)


def _run(given: Namespace) -> int:
    methods.check_method(given.method)
    plan, outcome = _plan(given), Outcome()
    _tell_surprises(plan)
    options = Options(given.scale, given.width, given.region, given.method, given.device, given.force)
    try:
        with Progress(len(plan.outputs), unit="images") as progress:
            finish(run_batch(plan, options, outcome, tell), lambda share: progress.within(share * len(plan.outputs)))
    finally:
        if outcome.why_cpu and given.device not in ("auto", "cpu"):
            tell(f"running on the CPU: {outcome.why_cpu}")
        if sys.stderr and sys.stderr.isatty() and (outcome.written or len(outcome.failures) > 1):
            tell(f"{outcome.summary}; see {given.output}" if outcome.written else outcome.summary)
    return 1 if outcome.failures else 0


def _plan(given: Namespace) -> Plan:
    """Make a plan for one file if OUT names a file, and for a folder of results otherwise."""
    inputs, output = [path for word in given.inputs for path in _expanded(word)], Path(given.output)
    ending = output.suffix.lower()
    if (
        len(inputs) > 1
        or inputs[0].is_dir()
        or output.is_dir()
        or given.output.endswith(("/", "\\"))
        or ((given.suffix or given.format) and ending not in OUTPUT_SUFFIXES and not output.exists())
    ):
        return plan_folder(inputs, output, given.recursive, given.suffix, given.format or FORMATS[0])
    if given.suffix:
        raise CrispZoomError(f"{output}: this is the result's whole name; with --suffix, give -o a folder")
    if given.format and given.format != _format(ending):
        raise CrispZoomError(f"{output}: the name does not end in .{given.format}, which --format asks for")
    return plan_file(inputs[0], output)


def _tell_surprises(plan: Plan) -> None:
    """Name the subfolders that are left out and the results that are numbered. With nothing to do, that is an error."""
    if plan.left_out:
        names = ", ".join(map(str, plan.left_out[:_MOST_NAMED]))
        if (more := len(plan.left_out) - _MOST_NAMED) > 0:
            names += f" and {more} more"
        if not (plan.outputs or plan.refused):
            raise CrispZoomError(f"no images, except in subfolders: {names}; give --recursive to take them")
        tell(f"subfolders left out: {names}; give --recursive to take them")
    for source in plan.renamed:
        if source in plan.outputs:
            tell(f"{source}: its result is {plan.outputs[source].name}, since another input has the same name")


def _expanded(path: Path) -> list[Path]:
    """Expand `*` and `?`, which the shells of Windows leave to the program. Brackets there are part of a name."""
    if path.exists() or not {"*", "?"} & set(str(path)):
        return [path]
    # `Path.glob` takes no absolute pattern, and would match hidden files.
    if not (matches := glob.glob(str(path).replace("[", "[[]"))):  # noqa: PTH207
        raise CrispZoomError(f"{path}: no file matches")
    return sorted(map(Path, matches))


def _width(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) < 2**31:
        raise ArgumentTypeError(f"must be a whole number of pixels above 0, not {text}")
    return int(text)


def _format(text: str) -> str:
    return text.lower().removeprefix(".").replace("jpeg", "jpg")
