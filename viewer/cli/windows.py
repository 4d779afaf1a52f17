"""The commands that open the window."""

from argparse import Namespace
from pathlib import Path

from engine import methods
from viewer.cli import arguments


def add_commands(add: arguments.AddCommand) -> None:
    view = add("view", help="open the window (the word `view` may be left out)")
    view.add_argument("image", nargs="?", type=Path, metavar="IMAGE")
    view.set_defaults(run=_view)


def _view(options: Namespace) -> int:
    methods.check_method(options.method)
    return 0
