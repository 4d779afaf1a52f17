"""Renders a view into a file one band at a time, so that compressing goes on beside rendering."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from engine.backends.feature_cache import FEATURES
from engine.geometry import Rect
from engine.images import Dpi
from engine.saving import ImageWriter
from engine.steps import Steps, as_part
from engine.viewport import Viewport

if TYPE_CHECKING:
    from engine.render.zoom import Zoom

_SOURCE_LINES = 256
"""A thinner band would have a network spend much of its time on the context above and below."""
_FEWEST_PIXELS, _MOST_PIXELS = 2_000_000, 16_000_000


def render_for_file(zoom: Zoom, view: Viewport, path: Path, dpi: Dpi | None) -> Steps[ImageWriter]:
    """Return a writer that has every band. Nothing is at `path` until somebody finishes that, on any thread."""
    writer = ImageWriter(path, view.width, view.height, dpi)
    band_area = min(max(_SOURCE_LINES * view.scale_y * view.width, _FEWEST_PIXELS), _MOST_PIXELS)
    count = min(max(round(view.frame_rect.area / band_area), 1), view.height)
    for number in range(count):
        band = Rect(0, view.height * number // count, view.width, view.height * (number + 1) // count)
        started = next(FEATURES.clock)
        writer.add((yield from as_part(zoom.render_steps(view.cropped(band)), number, count)))
        FEATURES.drop_unused(zoom.work, started)  # What this band did not need lies above it.
    return writer
