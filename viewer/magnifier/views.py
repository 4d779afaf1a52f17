"""Works out the views of a monitor that the magnifier moves through. Points are in the monitor's own pixels."""

import math
from dataclasses import replace

from engine.geometry import Rect
from engine.viewport import MAX_ZOOM, Point, Viewport

_TYPING_MARGIN = 0.2
"""Typed text is kept this share of the view away from its edges."""


def usable_zoom(zoom: float, frame: Viewport, bounds: Rect) -> float:
    """Limit a zoom so that it reduces nothing, and so that `bounds` fills the frame."""
    return min(max(zoom, 1, frame.width / bounds.width, frame.height / bounds.height), MAX_ZOOM)


def kept_inside(view: Viewport, bounds: Rect) -> Viewport:
    """Push a view inside `bounds`, or centre it if it is larger. All results at one scale share a pixel grid."""

    def corner(wanted: float, start: int, end: int, frame: int) -> float:
        least, most = math.ceil(start * view.scale), math.floor(end * view.scale) - frame
        return (
            max(least, min(round(wanted * view.scale), most)) if least <= most else (least + most) // 2
        ) / view.scale

    x = corner(view.x, bounds.left, bounds.right, view.width)
    return replace(view, x=x, y=corner(view.y, bounds.top, bounds.bottom, view.height))


def centre_showing(view: Viewport, source_rect: Rect) -> Point:
    """Return the centre nearest to the view's own from which the rectangle is in sight, with room to go on typing."""

    def along(centre: float, start: int, end: int, frame: int) -> float:
        reach = (0.5 - _TYPING_MARGIN) * frame / view.scale
        return (start + end) / 2 if end - start > 2 * reach else min(max(centre, end - reach), start + reach)

    x, y = view.to_source(view.centre)
    left, top, right, bottom = source_rect
    return along(x, left, right, view.width), along(y, top, bottom, view.height)


def approaching(view: Viewport, goal: Viewport, elapsed: float, time_constant: float) -> Viewport:
    """Ease a view toward `goal`, which may be another at each step. A pan stays on whole pixels, and so stays sharp."""
    remaining = math.exp(-elapsed / time_constant)
    dx, dy = (view.x - goal.x) * remaining, (view.y - goal.y) * remaining
    pitch = 1 / goal.scale + (1 / view.scale - 1 / goal.scale) * remaining
    if abs(pitch * goal.scale - 1) * goal.width > 1:
        return replace(goal, x=goal.x + dx, y=goal.y + dy, scale_x=1 / pitch, scale_y=1 / pitch)
    shift = int(dx * goal.scale), int(dy * goal.scale)
    return goal.cropped(goal.frame_rect.moved(*shift)) if any(shift) else goal


def source_in(view: Viewport) -> Rect:
    return view.source_under(view.frame_rect)
