"""Parses the command line and runs the subcommand that it names."""

import difflib
from pathlib import Path
from types import ModuleType

from engine import __version__
from viewer.cli import screen
from viewer.cli.arguments import Parser
from viewer.cli.terminal import telling_image_warnings


def run(words: list[str]) -> int:
    parser = Parser(
        prog="crispzoom",
        usage="crispzoom [IMAGE [IMAGE2]] [options]\n       crispzoom COMMAND ...",
        description="Zoom screenshots to any magnification. With no command it opens the window: see `view --help`.",
    )
    parser.add_argument("--version", action="version", version=f"CrispZoom {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="crispzoom")
    for module in _modules(words):
        module.add_commands(commands.add_parser)
    if not words or words[0] not in (*commands.choices, "-h", "--help", "--version"):
        if words and not Path(words[0]).suffix and not Path(words[0]).exists():
            for command in difflib.get_close_matches(words[0], commands.choices, n=1):
                parser.error(f"no such file or command: {words[0]}; did you mean {command}?")
        words.insert(0, "view")
    arguments = parser.parse_args(words)
    with telling_image_warnings():
        return int(arguments.run(arguments) or 0)


def _modules(words: list[str]) -> tuple[ModuleType, ...]:
    """List the modules that add subcommands. Those of the screen are bound to keys, and do not wait for the rest."""
    if words and words[0] in screen.COMMANDS:
        return (screen,)
    from viewer.cli import ablation, attribution, comparing, control, desktop_entry, training, upscale, view

    return view, screen, control, upscale, comparing, attribution, training, ablation, desktop_entry
