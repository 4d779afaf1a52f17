"""What a network that is run on whole tiles has made of each cell of a grid fixed to the image."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.backends.feature_cache import CacheSection
from engine.backends.painter import Work, replicated_crop
from engine.geometry import EMPTY, Rect
from engine.images import Pixels


def as_levels(colours: Tensor) -> Tensor:
    return (colours.float() * 255).round().clamp(0, 255).byte()


class Tiling(NamedTuple):
    """The network is given each square cell of this side together with a margin around it."""

    side: int
    margin: int
    inside_image: bool = False
    """Whether what it is given is pushed inside the image. Otherwise the image's border is repeated outward."""


class TileCache:
    """A cell's result is *defined* as the network's on that cell and its margin, so no view can change it.

    `network` maps tiles x height x width x 3 pixels to tiles x height x width x channels, possibly `factor` times
    larger on each side.
    """

    def __init__(
        self, pixels: Pixels, work: Work, network: Callable[[Tensor], Tensor], tiling: Tiling, factor: int = 1
    ) -> None:
        self._pixels, self._work, self._network, self._tiling, self._factor = pixels, work, network, tiling, factor
        self._image = Rect.of_array(pixels.shape)
        self._results = CacheSection[Tensor](work)

    def read(self, source_rect: Rect, batch: int = 1) -> Tensor:
        """Return the results for a rectangle. With a repeated border, it may reach one pixel outside the image."""
        cells, inside = self._cells(source_rect), source_rect & self._image
        results = {cell: result for cell in cells if (result := self._results.get(cell)) is not None}
        missing = [cell for cell in cells if cell not in results]
        for start in range(0, len(missing), batch):
            results |= self._compute(missing[start : start + batch])
        lines: dict[int, list[Tensor]] = {}
        for cell in cells:
            edges = zip(cell & inside, inside, source_rect, strict=True)
            part = Rect(*(outer if own == limit else own for own, limit, outer in edges))
            part = part.within(self._kept(cell)).scaled(self._factor)
            lines.setdefault(cell.top, []).append(results[cell][part.slices])
        return torch.cat([torch.cat(line, 1) for line in lines.values()])

    def forget(self, source_rect: Rect) -> Rect:
        """Drop the cells that saw these pixels, and return the area that they cover."""
        affected = EMPTY
        for cell in self._cells(source_rect.grown(self._tiling.side + 2 * self._tiling.margin)):
            if not (self._given(cell) & source_rect).is_empty:
                self._results.drop(cell)
                affected |= cell
        return affected

    def _compute(self, cells: Sequence[Rect]) -> dict[Rect, Tensor]:
        crops, results = np.stack([replicated_crop(self._pixels, self._given(cell)) for cell in cells]), {}
        for cell, whole in zip(cells, self._network(torch.from_numpy(crops)), strict=True):
            results[cell] = kept = whole[self._kept(cell).within(self._given(cell)).scaled(self._factor).slices].clone()
            self._results.put(cell, kept, kept.nbytes)
            self._work.encoded += (cell & self._image).area
        return results

    def _given(self, cell: Rect) -> Rect:
        with_margin = cell.grown(self._tiling.margin)
        return self._image.holding(with_margin) if self._tiling.inside_image else with_margin

    def _kept(self, cell: Rect) -> Rect:
        """A result is kept one pixel wider than its cell, for what the outermost cells must add."""
        return cell.grown(1) & self._given(cell)

    def _cells(self, source_rect: Rect) -> list[Rect]:
        return list((source_rect & self._image).grid_cells(self._tiling.side, self._tiling.side))
