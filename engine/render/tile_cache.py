"""What a network made of each tile of a grid fixed to the image, kept under a memory budget."""

from collections import OrderedDict
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from engine.geometry import Rect
from engine.images import Pixels
from engine.render.painter import CACHE_BYTES, Work, replicated_crop


def as_levels(colours: Tensor) -> Tensor:
    return (colours.float() * 255).round().clamp(0, 255).byte()


class TileCache:
    """A tile's result is *defined* as the network's on that tile plus a fixed margin, so no view can change it.

    `network` maps tiles x height x width x 3 pixels to tiles x height x width x channels, possibly `factor` times
    larger on each side.
    """

    def __init__(
        self, pixels: Pixels, work: Work, network: Callable[[Tensor], Tensor], side: int, margin: int, factor: int = 1
    ) -> None:
        self._pixels, self._work, self._network = pixels, work, network
        self._side, self._margin, self._factor = side, margin, factor
        self._image = Rect.of_array(pixels.shape)
        self._results: OrderedDict[Rect, Tensor] = OrderedDict()
        self._budget_bytes = CACHE_BYTES

    def _compute(self, cells: Sequence[Rect]) -> None:
        """As one batch."""
        crops = np.stack([replicated_crop(self._pixels, cell.grown(self._margin)) for cell in cells])
        core = Rect.of_size(self._side, self._side, self._margin, self._margin).grown(1).scaled(self._factor)
        for cell, result in zip(cells, self._network(torch.from_numpy(crops)), strict=True):
            self._results[cell] = result[core.slices].clone()
            self._work.encoded += (cell & self._image).area

    def read(self, source_rect: Rect, batch: int = 1) -> Tensor:
        """The results for a rectangle that reaches at most one pixel outside the image."""
        missing = [cell for cell in self._cells(source_rect) if cell not in self._results]
        for start in range(0, len(missing), batch):
            self._compute(missing[start : start + batch])
        lines: dict[int, list[Tensor]] = {}
        inside = source_rect & self._image
        for cell in self._cells(source_rect):
            self._results.move_to_end(cell)
            # Each result is kept one pixel wider than its cell, for what the outermost ones must add.
            edges = zip(cell & inside, inside, source_rect, strict=True)
            part = Rect(*(outer if own == limit else own for own, limit, outer in edges))
            part = part.within(cell.grown(1)).scaled(self._factor)
            lines.setdefault(cell.top, []).append(self._results[cell][part.slices])
        tile_bytes = next(iter(self._results.values())).nbytes
        while len(self._results) > max(1, self._budget_bytes // tile_bytes):
            self._results.popitem(last=False)
        return torch.cat([torch.cat(line, 1) for line in lines.values()])

    def forget(self, source_rect: Rect) -> Rect:
        """Drop the tiles that saw these pixels, and return the area that they cover."""
        for cell in self._cells(source_rect.grown(self._margin)):
            self._results.pop(cell, None)
        return source_rect.grown(self._margin).coarsened(self._side).scaled(self._side)

    def shrink(self) -> None:
        self._results.clear()
        self._budget_bytes //= 4

    def _cells(self, source_rect: Rect) -> list[Rect]:
        return list((source_rect & self._image).grid_cells(self._side, self._side))
