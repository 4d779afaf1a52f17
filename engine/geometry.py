"""Defines the rectangle of whole pixels that the engine and the window both use."""

from collections.abc import Iterator
from typing import NamedTuple


class Rect(NamedTuple):
    """A rectangle includes `left` and `top`, and excludes `right` and `bottom`."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of_size(cls, width: int, height: int, left: int = 0, top: int = 0) -> "Rect":
        return cls(left, top, left + width, top + height)

    @classmethod
    def of_array(cls, shape: tuple[int, ...]) -> "Rect":
        return cls(0, 0, shape[1], shape[0])

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def is_empty(self) -> bool:
        return self.right <= self.left or self.bottom <= self.top

    @property
    def area(self) -> int:
        return 0 if self.is_empty else self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """These slices of rows and columns index the rectangle in an array."""
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def __and__(self, other: "Rect") -> "Rect":
        """Return the overlap. A frame asks for hundreds, so this does without `min` and `max`, which are slow."""
        (left, top, right, bottom), (other_left, other_top, other_right, other_bottom) = self, other
        left, top = left if left > other_left else other_left, top if top > other_top else other_top
        right = right if right < other_right else other_right
        bottom = bottom if bottom < other_bottom else other_bottom
        return Rect(left, top, right if right > left else left, bottom if bottom > top else top)

    def __or__(self, other: "Rect") -> "Rect":
        """Return the smallest rectangle that holds both."""
        if self.is_empty or other.is_empty:
            return other if self.is_empty else self
        return Rect(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def without(self, other: "Rect") -> list["Rect"]:
        """Return what is left of this rectangle outside `other`, as at most four rectangles."""
        hole = self & other
        if hole.is_empty:
            return [] if self.is_empty else [self]
        if hole == self:
            return []
        parts = [
            Rect(self.left, self.top, self.right, hole.top),
            Rect(self.left, hole.top, hole.left, hole.bottom),
            Rect(hole.right, hole.top, self.right, hole.bottom),
            Rect(self.left, hole.bottom, self.right, self.bottom),
        ]
        return [part for part in parts if not part.is_empty]

    def holding(self, other: "Rect") -> "Rect":
        """Push `other` inside this rectangle, and cut it only if it is larger."""
        width, height = min(other.width, self.width), min(other.height, self.height)
        left = min(max(other.left, self.left), self.right - width)
        return Rect.of_size(width, height, left, min(max(other.top, self.top), self.bottom - height))

    def moved(self, dx: int, dy: int) -> "Rect":
        return Rect(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy) if dx or dy else self

    def within(self, outer: "Rect") -> "Rect":
        """Return this rectangle as measured from the top left corner of `outer`."""
        return self.moved(-outer.left, -outer.top)

    def grown(self, margin: int) -> "Rect":
        return Rect(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def coarsened(self, step: int) -> "Rect":
        """Return the squares of side `step` that this rectangle touches, counted in such squares."""
        return Rect(self.left // step, self.top // step, -(-self.right // step), -(-self.bottom // step))

    def scaled(self, factor: int) -> "Rect":
        return Rect(self.left * factor, self.top * factor, self.right * factor, self.bottom * factor)

    def grid_cells(self, width: int, height: int) -> Iterator["Rect"]:
        """Yield the whole cells that this rectangle touches, in a grid that runs through the origin."""
        if not self.is_empty:
            for top in range(self.top // height * height, self.bottom, height):
                for left in range(self.left // width * width, self.right, width):
                    yield Rect(left, top, left + width, top + height)


EMPTY = Rect(0, 0, 0, 0)
