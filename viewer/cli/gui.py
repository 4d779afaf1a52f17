"""The `crispzoom-gui` command: `crispzoom` for menus and shortcuts, where there is no terminal to print to.

Windows opens no console for it, and gives it neither `sys.stdout` nor `sys.stderr`.
"""

import io
import traceback
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout

from viewer import cli


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and then show what it printed, or why it failed, in a message box."""
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        try:
            status = cli.main(argv)
        except SystemExit as request:
            status = int(request.code or 0)
        except Exception:
            traceback.print_exc()
            status = 1
    if message := (errors if status else output).getvalue().strip():
        from viewer.app import show_message

        show_message(message)
    return status
