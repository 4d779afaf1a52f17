"""A viewport is the one mapping between source pixels and the pixels of a frame.

Source pixel (i, j) covers [i, i + 1) x [j, j + 1). Frame pixel (u, v) shows the image at
(x + (u + 0.5) / scale, y + (v + 0.5) / scale). Scale 1 is one source pixel for each device pixel.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.errors import CrispZoomError
from engine.geometry import Rect

MIN_SCALE = 1e-6
MAX_SCALE = 4096
MAX_ZOOM = 256.0
"""The window zooms no further than this."""
_FARTHEST = 1e9

Point = tuple[float, float]


def check_scale(scale: float) -> None:
    if not MIN_SCALE <= scale <= MAX_SCALE:
        raise CrispZoomError(f"the scale must be above 0 and at most {MAX_SCALE}, not {scale:g}")


@dataclass(frozen=True)
class Viewport:
    x: float
    y: float
    scale_x: float
    scale_y: float
    width: int
    height: int

    def __post_init__(self) -> None:
        check_scale(self.scale_x)
        check_scale(self.scale_y)
        if not (abs(self.x) < _FARTHEST and abs(self.y) < _FARTHEST):
            raise CrispZoomError(f"the corner of a view must be near the image, not at {self.x:g}, {self.y:g}")
        if self.width < 1 or self.height < 1:
            raise CrispZoomError(f"a frame must be at least one pixel, not {self.width}x{self.height}")

    @classmethod
    def of(cls, x: float, y: float, scale: float | Point, width: int, height: int) -> "Viewport":
        scale_x, scale_y = np.broadcast_to(scale, 2)
        return cls(float(x), float(y), float(scale_x), float(scale_y), int(width), int(height))

    @classmethod
    def covering(cls, source_rect: Rect, width: int, height: int) -> "Viewport":
        """Make the view that shows exactly `source_rect` in a frame of this size."""
        left, top = source_rect[:2]
        return cls(left, top, width / source_rect.width, height / source_rect.height, width, height)

    @classmethod
    def enlarging(cls, source_rect: Rect, scale: float) -> "Viewport":
        """Make the view that shows exactly `source_rect` in a frame of `round(size * scale)`."""
        check_scale(scale)
        width, height = (max(1, round(side * scale)) for side in (source_rect.width, source_rect.height))
        return cls.covering(source_rect, width, height)

    @property
    def scale(self) -> float:
        return max(self.scale_x, self.scale_y)

    @property
    def frame_rect(self) -> Rect:
        return Rect(0, 0, self.width, self.height)

    @property
    def centre(self) -> Point:
        """This is the middle of the frame, in frame pixels."""
        return self.width / 2, self.height / 2

    def to_source(self, frame_point: Point) -> Point:
        return self.x + frame_point[0] / self.scale_x, self.y + frame_point[1] / self.scale_y

    def to_frame(self, source_point: Point) -> Point:
        return (source_point[0] - self.x) * self.scale_x, (source_point[1] - self.y) * self.scale_y

    def source_centres(self, frame_rect: Rect) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the source x of each column and the source y of each row."""
        columns, rows = (
            np.arange(frame_rect.left + 0.5, frame_rect.right),
            np.arange(frame_rect.top + 0.5, frame_rect.bottom),
        )
        return self.x + columns / self.scale_x, self.y + rows / self.scale_y

    def source_under(self, frame_rect: Rect) -> Rect:
        """Return the source pixels that are among the four nearest to any of these frame pixels."""
        left, top = self.to_source((frame_rect.left + 0.5, frame_rect.top + 0.5))
        right, bottom = self.to_source((frame_rect.right - 0.5, frame_rect.bottom - 0.5))
        return Rect(
            math.floor(left - 0.5), math.floor(top - 0.5), math.floor(right - 0.5) + 2, math.floor(bottom - 0.5) + 2
        )

    def frame_over(self, source_rect: Rect) -> Rect:
        """Return the frame pixels whose centres lie in `source_rect`, whether or not the frame reaches them."""
        edges = (*self.to_frame(source_rect[:2]), *self.to_frame(source_rect[2:]))
        return Rect(*(math.ceil(round(edge - 0.5, 6)) for edge in edges))

    def whole_pixel_shift(self, other: "Viewport") -> tuple[int, int] | None:
        """Return where the corner of `other` lies in this frame, if the two have the same pixel grid."""
        u, v = self.to_frame((other.x, other.y))
        aligned = abs(u - round(u)) < 1e-4 and abs(v - round(v)) < 1e-4
        same_scale = (self.scale_x, self.scale_y) == (other.scale_x, other.scale_y)
        return (round(u), round(v)) if aligned and same_scale else None

    def cropped(self, frame_rect: Rect) -> "Viewport":
        """Return the view that has the same pixel grid, and `frame_rect` as its frame."""
        x, y = self.to_source(frame_rect[:2])
        return replace(self, x=x, y=y, width=frame_rect.width, height=frame_rect.height)

    def placing(self, source_point: Point, frame_point: Point, scale: float) -> "Viewport":
        """Return a view of the same size at `scale`, with `source_point` at `frame_point`."""
        x, y = source_point[0] - frame_point[0] / scale, source_point[1] - frame_point[1] / scale
        return replace(self, x=x, y=y, scale_x=scale, scale_y=scale)
