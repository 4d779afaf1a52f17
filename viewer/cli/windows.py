"""How a command opens the window, and the options that all such commands have."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from engine import methods
from viewer.cli import arguments

if TYPE_CHECKING:
    from viewer.app import Opening
    from viewer.window.window import Window


def add_view_options(parser: arguments.Parser, default_zoom: str = "fit") -> None:
    add_zoom(parser, default_zoom)
    parser.add_method()
    parser.add_device()


def add_zoom(parser: arguments.Parser, default_zoom: str = "fit") -> None:
    parser.add_argument("--zoom", type=arguments.zoom, metavar="Z", help=f"the magnification (default: {default_zoom})")


def show_window(window: Window, zoom: float | None) -> bool:
    window.show()
    window.activateWindow()
    if zoom:
        window.state.navigator.set_zoom(zoom, glide=False)
    return True


def chosen_method(options: Namespace) -> str:
    methods.check_method(options.method)
    return options.method if options.method in methods.BUILT_IN else str(Path(options.method).absolute())


def open_window(opening: Opening, options: Namespace) -> None:
    method = chosen_method(options)
    from viewer import app

    app.run(opening, method, options.device)
