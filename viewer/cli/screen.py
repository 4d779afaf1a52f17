"""The commands that look at the screen: `capture`, `live` and `zoom`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from viewer.cli import arguments
from viewer.cli.windows import add_view_options, open_window, show_window

if TYPE_CHECKING:
    from viewer.window.window import Window


def add_commands(add: arguments.AddCommand) -> None:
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

    add_view_options(capture)
    add_view_options(live)


def _capture(options: Namespace) -> None:
    async def opening(window: Window) -> bool:
        return await window.capturer.still(options.delay, options.monitor) and show_window(window, options.zoom)

    open_window(opening, options)


def _live(options: Namespace) -> None:
    async def opening(window: Window) -> bool:
        window.capturer.set_rate(options.rate)
        window.state.panel_open = False
        window.state.compact = options.compact
        follow = not (options.region or options.pick)
        return await window.capturer.live(options.region, follow, options.zoom or (3 if follow else None))

    open_window(opening, options)
