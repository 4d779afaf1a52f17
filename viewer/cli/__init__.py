"""The `crispzoom` command. Each subcommand imports what it needs only when it runs, so `--help` is instant."""

import difflib
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from engine import __version__
from engine.errors import CrispZoomError
from viewer.cli import comparing, desktop_entry, training, upscale, windows
from viewer.cli.arguments import Parser
from viewer.cli.terminal import tell, telling_image_warnings


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    parser = Parser(
        prog="crispzoom",
        usage="crispzoom [IMAGE] [options]\n       crispzoom COMMAND ...",
        description="Zoom screenshots to any magnification. With no command it opens the window: see `view --help`.",
    )
    parser.add_argument("--version", action="version", version=f"CrispZoom {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="crispzoom")
    for module in (windows, upscale, comparing, training, desktop_entry):
        module.add_commands(commands.add_parser)
    if not words or words[0] not in (*commands.choices, "-h", "--help", "--version"):
        if words and not Path(words[0]).suffix and not Path(words[0]).exists():
            for command in difflib.get_close_matches(words[0], commands.choices, n=1):
                parser.error(f"no such file or command: {words[0]}; did you mean {command}?")
        words.insert(0, "view")
    arguments = parser.parse_args(words)
    try:
        with telling_image_warnings():
            return int(arguments.run(arguments) or 0)
    except CrispZoomError as error:
        tell(str(error))
    except BrokenPipeError:
        pass  # Whoever was reading has had enough.
    except OSError as error:
        tell(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        tell("not enough memory")
    except KeyboardInterrupt:
        return 130
    return 1
