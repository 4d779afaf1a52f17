"""What every way of enlarging an image has in common."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from engine.geometry import Rect
from engine.images import Pixels
from engine.viewport import Viewport

_FADE_IN = 0.25


class Tile(NamedTuple):
    frame_rect: Rect
    pixels: Pixels


@dataclass
class Work:
    """This counts the pixels that have been through a network."""

    encoded: int = 0
    """This many source pixels were encoded, not counting their context."""
    queried: int = 0
    """This many frame pixels were queried."""


class Painter(Protocol):
    """A painter paints views of one image, which it reads but does not own. A pixel must not depend on the view."""

    def tile_size(self, view: Viewport) -> tuple[int, int]:
        """Return the width and the height of the frame tiles that suit this painter."""

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        """Yield a new tile for each of these rectangles over the image, in order. Closing stops all work."""

    def forget(self, source_rect: Rect) -> Rect:
        """These pixels have changed. Returns the part of the image that may now be painted differently."""


class MakePainter(Protocol):
    def __call__(self, pixels: Pixels, work: Work) -> Painter:
        """Make a painter of these RGB pixels, which counts what it does in `work`."""


def network_strength(view: Viewport) -> float:
    """A network's effect fades in over the first quarter step above scale 1, so that nothing jumps."""
    return min(1.0, (view.scale - 1) / _FADE_IN)


def replicated_crop(pixels: Pixels, source_rect: Rect) -> Pixels:
    """Copy a rectangle that overlaps the image. Where it sticks out, the border pixels are repeated."""
    inside = source_rect & Rect.of_array(pixels.shape)
    if inside == source_rect:
        return pixels[inside.slices].copy()
    left, top, right, bottom = inside.within(source_rect)
    crop = np.empty((source_rect.height, source_rect.width, pixels.shape[2]), np.uint8)
    crop[top:bottom, left:right] = pixels[inside.slices]
    crop[top:bottom, :left], crop[top:bottom, right:] = crop[top:bottom, left, None], crop[top:bottom, right - 1, None]
    crop[:top], crop[bottom:] = crop[top], crop[bottom - 1]
    return crop
