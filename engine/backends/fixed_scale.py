"""Painters for results that exist at fixed scales only. At any other magnification they are resampled."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.backends.painter import Tile, Work, network_strength
from engine.backends.resample import Taps, bicubic_taps, bicubic_tile, resample
from engine.backends.tile_cache import TileCache, Tiling
from engine.geometry import EMPTY, Rect
from engine.images import Pixels
from engine.methods import factor_for
from engine.viewport import Viewport

if TYPE_CHECKING:
    from torch import Tensor


class Upscaler(NamedTuple):
    """`enlarge` maps a batch of uint8 tiles to larger ones."""

    enlarge: Callable[[Tensor], Tensor]
    tiling: Tiling


class FixedScalePainter:
    """This uses the smallest factor that is no smaller than the view's scale, or else the largest."""

    def __init__(self, upscalers: Mapping[int, Upscaler], pixels: Pixels, work: Work) -> None:
        self._pixels = pixels
        self._side = min(upscaler.tiling.side for upscaler in upscalers.values())
        self._results = {factor: TileCache(pixels, work, *upscaler, factor) for factor, upscaler in upscalers.items()}

    def tile_size(self, view: Viewport) -> tuple[int, int]:
        """Match a source tile, so that there is about one run of the network between chances to cancel."""
        side = min(round(self._side * view.scale), 512)
        return side, side

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        factor, (height, width, _) = factor_for(tuple(self._results), view.scale), self._pixels.shape
        for frame_rect in frame_rects:
            xs, ys = view.source_centres(frame_rect)
            columns = bicubic_taps(xs * factor, view.scale_x / factor, width * factor)
            rows = bicubic_taps(ys * factor, view.scale_y / factor, height * factor)
            (left, right), (top, bottom) = (
                (int(taps.indices.min()), int(taps.indices.max()) + 1) for taps in (columns, rows)
            )
            source_rect = Rect(left, top, right, bottom).coarsened(factor)
            enlarged = self._results[factor].read(source_rect).numpy()
            columns = Taps(columns.indices - source_rect.left * factor, columns.weights)
            pixels = resample(enlarged, columns, Taps(rows.indices - source_rect.top * factor, rows.weights))
            if (strength := network_strength(view)) < 1:
                plain = bicubic_tile(self._pixels, view, frame_rect)
                pixels = np.rint(strength * pixels + (1 - strength) * plain).astype(np.uint8)
            yield Tile(frame_rect, pixels)

    def forget(self, source_rect: Rect) -> Rect:
        affected = EMPTY
        for results in self._results.values():
            affected |= results.forget(source_rect)
        return affected.grown(2)
