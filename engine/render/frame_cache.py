"""The pixels of the last frame, kept so that a pan or a small change paints only what is new."""

from functools import reduce
from operator import or_

import numpy as np

from engine.backends.painter import Tile
from engine.geometry import EMPTY, Rect
from engine.viewport import Viewport


class FrameCache:
    """Everything here is measured in the frame of `anchor`, the first of a series of views on one pixel grid.

    The grid is divided into cells, each with the pieces of it that are painted and still right.
    """

    def __init__(self, anchor: Viewport, tile_size: tuple[int, int]) -> None:
        self.anchor, self._tile_size = anchor, tile_size
        self._pieces: dict[Rect, list[Tile]] = {}

    def focus_on(self, rect: Rect) -> list[Rect]:
        """Drop the cells that `rect` does not touch, and return those that it does."""
        self._pieces = {cell: self._pieces.get(cell, []) for cell in rect.grid_cells(*self._tile_size)}
        return list(self._pieces)

    def missing(self, cell: Rect, wanted: Rect) -> Rect:
        """Return one rectangle to paint, after which all that is `wanted` of the cell is there."""
        if not (pieces := self._pieces.get(cell)):
            return wanted
        gaps = [wanted]
        for piece in pieces:
            gaps = [rest for gap in gaps for rest in gap.without(piece.frame_rect)]
        return reduce(or_, gaps, EMPTY)

    def missing_area(self, rect: Rect) -> int:
        return sum(self.missing(cell, cell & rect).area for cell in rect.grid_cells(*self._tile_size))

    def complete(self, cell: Rect, wanted: Rect, fresh: Tile | None, keep: bool) -> Tile:
        """Join what was missing to what was there."""
        pieces = [*self._pieces[cell], fresh] if fresh else self._pieces[cell]
        last_rect, last_pixels = pieces[-1]
        if last_rect == wanted:
            pixels = last_pixels
        elif last_rect & wanted == wanted:
            pixels = last_pixels[wanted.within(last_rect).slices]
        else:
            pixels = np.empty((wanted.height, wanted.width, last_pixels.shape[2]), np.uint8)
            for rect, piece in pieces:
                if not (shared := rect & wanted).is_empty:
                    pixels[shared.within(wanted).slices] = piece[shared.within(rect).slices]
        pixels.flags.writeable = False
        self._pieces[cell] = [Tile(wanted, pixels)] if keep else []
        return Tile(wanted, pixels)

    def forget(self, source_rect: Rect) -> None:
        stale = self.anchor.frame_over(source_rect).grown(1)
        for cell, pieces in self._pieces.items():
            if not (cell & stale).is_empty:
                self._pieces[cell] = [
                    Tile(rest, pixels[rest.within(rect).slices])
                    for rect, pixels in pieces
                    for rest in rect.without(stale)
                ]
