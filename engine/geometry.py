"""Rectangles of whole pixels."""

from collections.abc import Iterator
from typing import NamedTuple


class Rect(NamedTuple):
    """Includes `left` and `top`, and excludes `right` and `bottom`."""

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
        """Rows and columns, to index an array."""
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
        """The smallest rectangle that holds both."""
        if self.is_empty or other.is_empty:
            return other if self.is_empty else self
        return Rect(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def without(self, other: "Rect") -> list["Rect"]:
        """What is left of this one, as at most four rectangles."""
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
        """`other`, pushed inside this one, and cut only if it is larger."""
        width, height = min(other.width, self.width), min(other.height, self.height)
        left = min(max(other.left, self.left), self.right - width)
        return Rect.of_size(width, height, left, min(max(other.top, self.top), self.bottom - height))

    def moved(self, dx: int, dy: int) -> "Rect":
        return Rect(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy) if dx or dy else self

    def within(self, outer: "Rect") -> "Rect":
        """Measured from the corner of `outer`."""
        return self.moved(-outer.left, -outer.top)

    def grown(self, margin: int) -> "Rect":
        return Rect(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def coarsened(self, step: int) -> "Rect":
        """The squares of side `step` that this touches, counted in such squares."""
        return Rect(self.left // step, self.top // step, -(-self.right // step), -(-self.bottom // step))

    def scaled(self, factor: int) -> "Rect":
        return Rect(self.left * factor, self.top * factor, self.right * factor, self.bottom * factor)

    def grid_cells(self, width: int, height: int) -> Iterator["Rect"]:
        """The whole cells that this touches, of a grid through the origin."""
        if not self.is_empty:
            for top in range(self.top // height * height, self.bottom, height):
                for left in range(self.left // width * width, self.right, width):
                    yield Rect(left, top, left + width, top + height)


EMPTY = Rect(0, 0, 0, 0)
