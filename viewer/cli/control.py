"""The `control` command, which steers the running magnifier from a key binding or a script."""

from argparse import RawDescriptionHelpFormatter

from viewer.cli import arguments
from viewer.control import ACTIONS, send


def add_commands(add: arguments.AddCommand) -> None:
    control = add(
        "control",
        help="steer the running magnifier, as from a key binding",
        epilog="actions:\n" + "\n".join(f"  {action:<13}{effect}" for action, effect in ACTIONS.items()),
        formatter_class=RawDescriptionHelpFormatter,
    )
    control.add_argument("action", choices=ACTIONS, metavar="ACTION", help="one of those below")
    control.set_defaults(run=lambda options: send(options.action))
