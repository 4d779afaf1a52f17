"""The commands that open the window. What can be wrong with their arguments is found before it opens."""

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

if TYPE_CHECKING:
    from viewer.app import Opening
    from viewer.window.window import Window


def add_commands(add: arguments.AddCommand) -> None:
    view = add("view", help="open the window (the word `view` may be left out)")
    what = view.add_mutually_exclusive_group()
    what.add_argument("image", nargs="?", type=Path, metavar="IMAGE")
    what.add_argument("--sample", action="store_true", help="open the bundled sample and its reference")
    view.add_argument("--reference", type=Path, metavar="FILE", help="the same content, larger, to score against")
    view.add_argument("--scale", type=arguments.scale, metavar="S", help="the reference's, if not what the sizes imply")
    view.set_defaults(run=_view)

    capture = add("capture", help="pick a region of the screen, then view it")
    capture.add_argument("--monitor", action="store_true", help="take the whole monitor under the pointer")
    capture.add_argument("--delay", default=0, type=arguments.positive, metavar="SECONDS", help="wait first")
    capture.set_defaults(run=_capture)

    live = add("live", help="magnify the screen live, around the pointer or in a fixed region")
    where = live.add_mutually_exclusive_group()
    where.add_argument("--region", type=arguments.region, metavar="X,Y,W,H", help="in physical pixels")
    where.add_argument("--pick", action="store_true", help="drag out the region")
    live.add_argument("--rate", default=60, type=arguments.positive, metavar="N", help="most frames a second")
    live.add_argument("--compact", action="store_true", help="without controls, and always on top")
    live.set_defaults(run=_live)

    for parser in (view, capture, live):
        parser.add_argument("--zoom", type=arguments.zoom, metavar="Z", help="the magnification (default: fit)")
        parser.add_method()
        parser.add_device()


def _view(options: Namespace) -> None:
    source, reference = sample() if options.sample else (options.image and read_still(options.image), None)
    if options.reference:
        if not source:
            raise CrispZoomError(f"{options.reference}: a reference needs an IMAGE to go with")
        pixels = read_image(options.reference)
        reference = Reference.matching(source.pixels.shape, pixels, options.reference.name, options.scale)
    waiting = [(source, reference)] if source else []
    del source, reference  # The window lets go of them when it opens another image, and so must this frame.

    async def opening(window: Window) -> bool:
        if waiting:
            window.opener.show(*waiting.pop())
        return _show(window, options.zoom)

    _run(opening, options)


def _capture(options: Namespace) -> None:
    async def opening(window: Window) -> bool:
        return await window.capturer.still(options.delay, options.monitor) and _show(window, options.zoom)

    _run(opening, options)


def _live(options: Namespace) -> None:
    async def opening(window: Window) -> bool:
        window.capturer.set_rate(options.rate)
        window.state.panel_open = False
        window.state.compact = options.compact
        follow = not (options.region or options.pick)
        return await window.capturer.live(options.region, follow, options.zoom or (3 if follow else None))

    _run(opening, options)


def _show(window: Window, zoom: float | None) -> bool:
    window.show()
    window.activateWindow()
    if zoom:
        window.state.navigator.set_zoom(zoom, glide=False)
    return True


def _run(opening: Opening, options: Namespace) -> None:
    methods.check_method(options.method)
    from viewer import app

    method = options.method if options.method in methods.BUILT_IN else str(Path(options.method).absolute())
    app.run(opening, method, options.device)
