"""ITSRN++ through its torch module, for shapes that the kernels do not cover and for when they fail."""

from __future__ import annotations

from collections.abc import Generator, Sequence

import torch
from torch import Tensor

from engine.backends.painter import Tile, Work, network_strength, replicated_crop
from engine.backends.tile_cache import TileCache, Tiling, as_levels
from engine.geometry import Rect
from engine.images import Pixels
from engine.models.devices import precision
from engine.models.itsrn import Itsrn
from engine.viewport import Viewport

_SOURCE_TILE = 128
_MAX_MARGIN = 32
"""A network that sees further than this is cut off here, at the price of faint seams."""


class TorchPainter:
    def __init__(self, network: Itsrn, pixels: Pixels, work: Work, half: bool = False) -> None:
        self._network, self._pixels, self._work, self._half = network, pixels, work, half
        self._device = next(network.parameters()).device
        on_gpu, window = self._device.type != "cpu", network.config.window
        # The pieces are small enough to cancel, and for a laptop GPU's memory.
        self._tile_size = (512, 288) if on_gpu else (128, 128)
        self._batch, self._query_floats = (4, 2**24) if on_gpu else (1, 2**19)
        margin = min((network.context_radius or _MAX_MARGIN) + 1, _MAX_MARGIN)
        side, margin = (-(-length // window) * window for length in (_SOURCE_TILE, margin))
        self._codes = TileCache(pixels, work, self._encode, Tiling(side, margin))

    def tile_size(self, view: Viewport) -> tuple[int, int]:
        return self._tile_size

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        for frame_rect in frame_rects:
            yield Tile(frame_rect, self._paint_tile(view, frame_rect))

    def forget(self, source_rect: Rect) -> Rect:
        return self._codes.forget(source_rect).grown(1)

    def _encode(self, crops: Tensor) -> Tensor:
        codes = self._network.encode(self._upload(crops) / 255)
        return codes.half() if self._half else codes

    @torch.inference_mode()
    def _paint_tile(self, view: Viewport, frame_rect: Rect) -> Pixels:
        source_rect = view.source_under(frame_rect) & Rect.of_array(self._pixels.shape).grown(1)
        image = self._upload(torch.from_numpy(replicated_crop(self._pixels, source_rect)))[None] / 255
        # Points are measured from the crop while still in float64, which MPS lacks.
        centres = zip(view.source_centres(frame_rect), source_rect[:2], strict=True)
        xs, ys = (self._upload(torch.from_numpy(values - origin).float()) for values, origin in centres)
        scale = torch.tensor([[view.scale_x, view.scale_y]], device=self._device)
        band = max(1, self._query_floats // (4 * self._network.config.upsampler_channels * len(xs)))
        levels = []
        with precision(self._device, self._half):
            codes = self._codes.read(source_rect, self._batch)[None]
            for band_ys in ys.split(band):
                points = torch.stack(torch.meshgrid(xs, band_ys, indexing="xy"), -1).view(1, -1, 2)
                colours = self._network.query(image, codes, points, scale, network_strength(view))
                levels.append(as_levels(colours[0]))
        self._work.queried += frame_rect.area
        tile = torch.empty(len(ys), len(xs), 3, dtype=torch.uint8, pin_memory=self._device.type == "cuda")
        return tile.copy_(torch.cat(levels).view_as(tile)).numpy()

    def _upload(self, tensor: Tensor) -> Tensor:
        if self._device.type == "cuda":
            return tensor.pin_memory().to(self._device, non_blocking=True)
        return tensor.to(self._device)
