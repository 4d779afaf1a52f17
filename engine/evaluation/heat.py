"""A method's error against the reference, as colours."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from engine.backends.painter import Tile
from engine.evaluation.protocols import Protocol
from engine.geometry import Rect
from engine.reference import Reference

if TYPE_CHECKING:
    from engine.render.zoom import Zoom

HOTTEST_LEVELS = 64
"""An error of this many of the 255 levels, or more, gets the last colour."""
_STOPS = np.array([(0, 0, 0), (80, 20, 120), (200, 50, 80), (250, 150, 20), (255, 255, 190)])
COLOURS = np.stack(
    [np.interp(np.arange(HOTTEST_LEVELS + 1), np.linspace(0, HOTTEST_LEVELS, len(_STOPS)), part) for part in _STOPS.T],
    1,
).astype(np.uint8)


def error_tiles(zoom: Zoom, reference: Reference, rect: Rect, protocol: Protocol) -> Generator[Tile]:
    """Yield tiles of `rect` of the reference, coloured by the largest error in the protocol's channels."""
    with closing(zoom.tiles(reference.grid.cropped(rect))) as tiles:
        for frame_rect, pixels in tiles:
            truth = reference.pixels[frame_rect.moved(rect.left, rect.top).slices]
            error = np.abs(np.subtract(protocol.planes(pixels), protocol.planes(truth))).max(0)
            yield Tile(frame_rect, COLOURS.take(error.round().astype(np.intp), axis=0, mode="clip"))
