"""Transparency, for painters that know only RGB."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from engine.backends.painter import Painter, Tile, replicated_crop
from engine.geometry import Rect
from engine.images import Pixels, frozen
from engine.jit import kernel
from engine.viewport import Viewport


class Backdrops:
    """These are an RGBA image as seen over black and over white."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.over_black, self.over_white = (np.empty((*pixels.shape[:2], 3), np.uint8) for _ in range(2))
        self.refresh(Rect.of_array(pixels.shape))

    def refresh(self, source_rect: Rect) -> None:
        _composite(frozen(self.pixels.view()), self.over_black, self.over_white, *source_rect)


class MattePainter:
    """This painter paints the image over black and over white, and takes alpha from the difference.

    A network thus sees only ordinary screen content, colours hidden under alpha 0 have no effect, and the result
    has no fringe on any background.
    """

    def __init__(self, backdrops: Backdrops, make_painter: Callable[[Pixels], Painter]) -> None:
        self._pixels = backdrops.pixels
        self._black, self._white = make_painter(backdrops.over_black), make_painter(backdrops.over_white)

    def tile_size(self, view: Viewport) -> tuple[int, int]:
        return self._black.tile_size(view)

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        with (
            closing(self._black.paint(view, frame_rects)) as over_black,
            closing(self._white.paint(view, frame_rects)) as over_white,
        ):
            for (frame_rect, black), (_, white) in zip(over_black, over_white, strict=True):
                target = np.empty((*black.shape[:2], 4), np.uint8)
                _separate(black, white, target)
                if min(view.scale_x, view.scale_y) >= 1:
                    self._keep_to_source(view, frame_rect, target)
                yield Tile(frame_rect, target)

    def forget(self, source_rect: Rect) -> Rect:
        return self._black.forget(source_rect) | self._white.forget(source_rect)

    def _keep_to_source(self, view: Viewport, frame_rect: Rect, target: Pixels) -> None:
        source_rect = view.source_under(frame_rect).grown(1)
        centres = zip(view.source_centres(frame_rect), source_rect[:2], strict=True)
        xs, ys = ((values - origin - 0.5).round(6) for values, origin in centres)
        _keep_to_neighbours(replicated_crop(self._pixels, source_rect), xs, ys, target)


@kernel
def _composite(pixels: Pixels, black: Pixels, white: Pixels, left: int, top: int, right: int, bottom: int) -> None:
    for y in range(np.uint32(top), np.uint32(bottom)):
        for x in range(np.uint32(left), np.uint32(right)):
            alpha = np.int32(pixels[y, x, 3])
            for channel in range(3):
                black[y, x, channel] = (pixels[y, x, channel] * alpha + 127) // 255
                white[y, x, channel] = black[y, x, channel] + 255 - alpha


@kernel
def _separate(black: Pixels, white: Pixels, target: Pixels) -> None:
    for v in range(target.shape[0]):
        for u in range(target.shape[1]):
            showing_through = 0
            for channel in range(3):
                showing_through += int(np.int32(white[v, u, channel]) - np.int32(black[v, u, channel]))
            alpha = min(max(255 - (showing_through + 1) // 3, 0), 255)
            unmultiply = 127.5 / alpha if alpha else 0.0
            for channel in range(3):
                doubled = np.int32(black[v, u, channel]) + np.int32(white[v, u, channel]) - (255 - alpha)
                target[v, u, channel] = min(max(doubled * unmultiply + 0.5, 0.0), 255.0)
            target[v, u, 3] = alpha


@kernel
def _keep_to_neighbours(source: Pixels, xs: NDArray[np.float64], ys: NDArray[np.float64], target: Pixels) -> None:
    """Alpha stays within that of the nearest source pixels, and where those are all alike the result is theirs."""
    for v in range(len(ys)):
        top, bottom = int(ys[v]), int(np.ceil(ys[v]))
        for u in range(len(xs)):
            left, right = int(xs[u]), int(np.ceil(xs[u]))
            alike = True
            for channel in range(4):
                upper, lower = source[top], source[bottom]
                corners = upper[left, channel], upper[right, channel], lower[left, channel], lower[right, channel]
                alike &= min(corners) == max(corners)
            target[v, u, 3] = min(max(target[v, u, 3], min(corners)), max(corners))
            if alike and target[v, u, 3]:
                for channel in range(3):
                    target[v, u, channel] = source[top, left, channel]
