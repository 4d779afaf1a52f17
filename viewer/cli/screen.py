"""The commands that look at the screen: `capture`, `live` and `zoom`."""

from __future__ import annotations

from argparse import BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING

from viewer.cli import arguments
from viewer.cli.windows import add_view_options, chosen_method, open_window, show_window

if TYPE_CHECKING:
    from engine.viewport import Point
    from viewer.window.window import Window

COMMANDS = ("capture", "live", "zoom")
_FROZEN_ZOOM = 2


def add_commands(add: arguments.AddCommand) -> None:
    capture = add("capture", help="pick a region of the screen, then view it")
    capture.add_argument("--monitor", action="store_true", help="take the whole monitor under the pointer")
    capture.add_argument("--delay", default=0, type=arguments.positive, metavar="SECONDS", help="wait first")
    capture.set_defaults(run=_capture)

    live = add("live", help="magnify the screen live, around the pointer or in a fixed region")
    where = live.add_mutually_exclusive_group()
    where.add_argument("--region", type=arguments.region, metavar="X,Y,W,H", help="in physical pixels")
    where.add_argument("--pick", action="store_true", help="drag out the region")
    where.add_argument("--window", action="store_true", help="follow the pointer in a window (default: the last shape)")
    where.add_argument("--lens", action="store_true", help="follow the pointer in a lens that travels beside it")
    where.add_argument("--dock", choices=("top", "bottom"), help="follow the pointer in a strip at that edge")
    live.add_argument("--invert", action=BooleanOptionalAction, help="invert the colours (default: as last time)")
    live.add_argument("--high-contrast", action=BooleanOptionalAction, help="stretch the contrast (default: the same)")
    live.add_argument("--rate", default=60, type=arguments.positive, metavar="N", help="most frames a second")
    live.add_argument("--compact", action="store_true", help="without controls, and always on top")
    live.set_defaults(run=_live)

    zoom = add("zoom", help="freeze the screen and zoom in at the pointer")
    zoom.set_defaults(run=_zoom)

    add_view_options(capture)
    add_view_options(live, "fit a region; following, as last time")
    add_view_options(zoom, str(_FROZEN_ZOOM))


def _capture(options: Namespace) -> None:
    async def opening(window: Window) -> bool:
        if not await window.capturer.still(options.delay, options.monitor):
            return False
        return _show_at(window, options.zoom, window.capturer.pointer_in_still)

    open_window(opening, options)


def _live(options: Namespace) -> None:
    async def opening(window: Window) -> bool:
        from viewer.magnifier.preferences import Shape

        window.capturer.set_rate(options.rate)
        window.state.panel_open = False
        window.state.compact = options.compact
        preferences = window.magnifier.preferences
        if options.invert is not None:
            preferences.inverted = options.invert
        if options.high_contrast is not None:
            preferences.high_contrast = options.high_contrast
        if options.region or options.pick:
            return await window.capturer.live(options.region, zoom=options.zoom)
        shapes = {
            Shape.LENS: options.lens,
            Shape.TOP: options.dock == "top",
            Shape.BOTTOM: options.dock == "bottom",
            Shape.WINDOW: options.window or options.compact,
        }
        return await window.magnifier.start(next(filter(shapes.get, shapes), None), options.zoom)

    open_window(opening, options)


def _zoom(options: Namespace) -> None:
    method = chosen_method(options)
    from viewer.app import run_without_window
    from viewer.magnifier.zooming import zoom_screen

    if not (kept := run_without_window(lambda: zoom_screen(options.zoom or _FROZEN_ZOOM, method, options.device))):
        return
    still, view = kept

    async def opening(window: Window) -> bool:
        window.state.show(still)
        return _show_at(window, view.scale, view.to_source(view.centre))

    open_window(opening, options)


def _show_at(window: Window, zoom: float | None, source_point: Point | None) -> bool:
    """Show the window at a zoom, with a point as near the middle as it can be without a blank margin."""
    from viewer.magnifier.views import kept_inside

    show_window(window, zoom)
    navigator, source = window.state.navigator, window.state.source
    if zoom and source_point and source:
        view = kept_inside(navigator.goal.placing(source_point, navigator.goal.centre, zoom), source.rect)
        navigator.steer(view, view)
    return True
