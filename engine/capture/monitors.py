"""Where monitors lie, in the toolkit's logical coordinates and in physical pixels.

Qt scales a screen's size by its pixel ratio but not its origin, so a point can only be mapped by way of its monitor.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.viewport import Point


@dataclass(frozen=True)
class Monitor:
    physical: Rect
    """On the desktop. A monitor left of or above the primary one has negative coordinates."""
    ratio: float = 1.0
    profile: bytes | None = field(default=None, repr=False)
    """The ICC profile that its grabs are in, or None if they are taken to be sRGB."""

    @classmethod
    def of(cls, logical: Rect, ratio: float, reported: Sequence[Rect]) -> "Monitor":
        """The size comes from the system's `reported` rectangles if it can: at 150%, 427 logical pixels may be 640."""
        estimate = Rect.of_size(round(logical.width * ratio), round(logical.height * ratio), logical.left, logical.top)
        near = (rect for rect in reported if all(abs(a - b) <= ratio for a, b in zip(rect, estimate, strict=True)))
        return cls(next(near, estimate), ratio)

    @property
    def bounds(self) -> Rect:
        """In its own pixels, which is how a region on it is measured."""
        return self.physical.within(self.physical)

    def to_own(self, logical: Point) -> tuple[int, int]:
        return round((logical[0] - self.physical.left) * self.ratio), round(
            (logical[1] - self.physical.top) * self.ratio
        )

    def own_around(self, logical: Rect) -> Rect:
        """The monitor's pixels that a logical rectangle touches."""
        return _outward(logical.within(self.physical), self.ratio)

    def logical_around(self, own: Rect) -> Rect:
        return _outward(own, 1 / self.ratio).moved(self.physical.left, self.physical.top)


def locate(desktop_rect: Rect, monitors: Sequence[Monitor]) -> tuple[Monitor, Rect]:
    """The monitor that has most of a rectangle of physical pixels, and its part of it."""
    monitor = max(monitors, key=lambda monitor: (monitor.physical & desktop_rect).area)
    if (part := monitor.physical & desktop_rect).is_empty:
        places = " and ".join(as_region(monitor.physical) for monitor in monitors)
        raise CrispZoomError(f"the region {as_region(desktop_rect)} is not on the screen, which is {places}")
    return monitor, part.within(monitor.physical)


def as_region(rect: Rect) -> str:
    return f"{rect.left},{rect.top},{rect.width},{rect.height}"


def _outward(rect: Rect, factor: float) -> Rect:
    left, top, right, bottom = (round(edge * factor, 6) for edge in rect)
    return Rect(math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))
