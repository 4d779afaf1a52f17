"""What the subcommands share: argument types, common options, and the one-line form of an error."""

import argparse
import math
import re
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from engine import methods
from engine.backends.backend import DEVICES
from engine.errors import CrispZoomError
from engine.evaluation import tables
from engine.geometry import Rect
from engine.viewport import MAX_ZOOM, check_scale
from viewer.cli.terminal import tell

AddCommand = Callable[..., "Parser"]
METHOD_HELP = f"{', '.join(methods.BUILT_IN)}, or a file: a checkpoint, .pth, ONNX model or result image"


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # So that `--region -1920,0,480,270` is a value.

    def error(self, message: str) -> NoReturn:
        tell(f"{message} (see `{self.prog} --help`)")
        sys.exit(2)

    def add_method(self) -> None:
        self.add_argument(
            "--method", default=methods.DEFAULT, metavar="M", help=f"{METHOD_HELP} (default: %(default)s)"
        )

    def add_device(self) -> None:
        self.add_argument("--device", default="auto", choices=DEVICES, help="where the network runs")

    def add_table_forms(self) -> "argparse._MutuallyExclusiveGroup":
        """Add `--markdown` and `--latex`, and return their group for any other forms that the command has."""
        group = self.add_mutually_exclusive_group()
        for name, form in (("Markdown", tables.as_markdown), ("LaTeX", tables.as_latex)):
            form_help = f"print a paper's table in {name}, with the best marked"
            group.add_argument(f"--{name.lower()}", dest="table_form", action="store_const", const=form, help=form_help)
        return group


def scale(text: str) -> float:
    try:
        check_scale(value := float(text.removeprefix("x")))
    except CrispZoomError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return value


def zoom(text: str) -> float:
    if not 0.001 <= (value := float(text.removeprefix("x"))) <= MAX_ZOOM:
        raise argparse.ArgumentTypeError(f"must be from 0.001 to {MAX_ZOOM:g}, not {text}")
    return value


def positive(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"must be a number above 0, not {text}")
    return value


def count(text: str) -> int:
    if (value := int(text)) < 0:
        raise argparse.ArgumentTypeError(f"must not be negative, but is {text}")
    return value


def setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"must be FIELD=VALUE, not {text}")
    return name.strip(), value


def quality(text: str) -> int:
    if not 1 <= (value := int(text)) <= 100:
        raise argparse.ArgumentTypeError(f"must be from 1 to 100, not {text}")
    return value


def region(text: str) -> Rect:
    try:
        left, top, width, height = map(int, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be four whole numbers X,Y,W,H, not {text}") from None
    if width < 1 or height < 1:
        raise argparse.ArgumentTypeError(f"must be at least one pixel wide and high, not {width}x{height}")
    return Rect.of_size(width, height, left, top)
