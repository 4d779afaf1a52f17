"""The `crispzoom` command. Each subcommand imports what it needs only when it runs, so `--help` is instant."""

import io
import sys
from collections.abc import Sequence

from engine.errors import CrispZoomError


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(list(sys.argv[1:] if argv is None else argv))
    except CrispZoomError as error:
        complaint = str(error)
    except BrokenPipeError:
        return 1  # Whoever was reading has had enough.
    except OSError as error:
        complaint = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        complaint = "not enough memory"
    except KeyboardInterrupt:
        return 130
    from viewer.cli.terminal import tell

    tell(complaint)
    return 1


def _run(words: list[str]) -> int:
    """A well-formed `control` goes round the parser, whose subcommands import numpy and Pillow."""
    if len(words) == 2 and words[0] == "control":
        from viewer.control import ACTIONS, send

        if words[1] in ACTIONS:
            send(words[1])
            return 0
    from viewer.cli.subcommands import run

    return run(words)
