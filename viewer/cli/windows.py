"""The `view` command, and how a command opens the window. What can be wrong with arguments is found before it opens."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from engine import methods
from engine.errors import CrispZoomError
from engine.images import read_image
from engine.reference import Reference
from viewer.cli import arguments
from viewer.files.reading import read_still, sample
from viewer.state.versions import Versions

if TYPE_CHECKING:
    from viewer.app import Opening
    from viewer.window.window import Window


def add_commands(add: arguments.AddCommand) -> None:
    view = add("view", help="open the window (the word `view` may be left out)")
    what = view.add_mutually_exclusive_group()
    what.add_argument("image", nargs="?", type=Path, metavar="IMAGE")
    view.add_argument("second", nargs="?", type=Path, metavar="IMAGE2", help="another version, to compare with")
    what.add_argument("--sample", action="store_true", help="open the bundled sample and its reference")
    view.add_argument("--reference", type=Path, metavar="FILE", help="the same content, larger, to score against")
    view.add_argument("--scale", type=arguments.scale, metavar="S", help="the reference's, if not what the sizes imply")
    view.set_defaults(run=_view)
    add_view_options(view)


def add_view_options(parser: arguments.Parser, default_zoom: str = "fit") -> None:
    parser.add_argument("--zoom", type=arguments.zoom, metavar="Z", help=f"the magnification (default: {default_zoom})")
    parser.add_method()
    parser.add_device()


def _view(options: Namespace) -> None:
    source, reference = sample() if options.sample else (options.image and read_still(options.image), None)
    if options.reference and options.second:
        raise CrispZoomError(f"{options.second}: give a second version or a --reference, but not both")
    if options.reference:
        if not source:
            raise CrispZoomError(f"{options.reference}: a reference needs an IMAGE to go with")
        pixels = read_image(options.reference)
        reference = Reference.matching(source.pixels.shape, pixels, options.reference.name, options.scale)
    waiting = [(source, reference)] if source and not options.second else []
    pairs = [Versions(source, read_still(options.second))] if source and options.second else []
    del source, reference  # The window lets go of them when it opens another image, and so must this frame.

    async def opening(window: Window) -> bool:
        if waiting:
            window.opener.show(*waiting.pop())
        if pairs:
            window.opener.show_versions(pairs.pop())
        return show_window(window, options.zoom)

    open_window(opening, options)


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
