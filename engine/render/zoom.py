"""`Zoom`: any view of one image under one method. The window and the command line both render through it."""

from __future__ import annotations

import math
import os
from collections.abc import Generator
from contextlib import closing
from functools import partial

import numpy as np

from engine import methods
from engine.errors import CrispZoomError, is_out_of_memory
from engine.geometry import Rect
from engine.images import Pixels
from engine.render.changes import changed_rects
from engine.render.frame_cache import FrameCache
from engine.render.matte import Backdrops, MattePainter
from engine.render.painter import Painter, Tile, Work
from engine.render.resample import AreaPainter
from engine.saving import check_output_size
from engine.steps import Steps, finish
from engine.viewport import Point, Viewport

_LARGEST_KEPT_FRAME = 40_000_000
"""In pixels: above an 8K window. A larger frame is an export, which nobody pans."""


class Zoom:
    """Renders only what is in view, and keeps what the next view can use. It belongs to one thread.

    `pixels` is uint8, height x width x 3 or 4, and is copied. `method` is a name from `engine.methods.TITLES` or the
    path of a checkpoint. `precise` keeps the network in fp32, for results that agree between machines.
    """

    def __init__(
        self,
        pixels: Pixels,
        method: str | os.PathLike[str] = methods.DEFAULT,
        device: str = "auto",
        precise: bool = False,
    ) -> None:
        _check_pixels(pixels)
        self._method = methods.load_method(os.fspath(method), str(device), precise)
        self.work = Work()
        self._running: Generator[Tile] | None = None
        self._start(np.array(pixels, order="C"))

    @classmethod
    def sharing(cls, pixels: Pixels, method: str, device: str = "auto", precise: bool = False) -> Zoom:
        """Without the copy, for pixels that nobody will write to. `update` will not write to them either."""
        zoom = cls(pixels[:1, :1], method, device, precise)
        zoom._start(np.ascontiguousarray(pixels), shared=True)
        return zoom

    @property
    def method(self) -> methods.MethodInfo:
        return self._method.info

    def render(self, x: float, y: float, scale: float | Point, width: int, height: int) -> Pixels:
        """A new frame whose corner is at source point (x, y). Outside the image it is zero."""
        return finish(self.render_steps(Viewport.of(x, y, scale, width, height)))

    def render_steps(self, view: Viewport) -> Steps[Pixels]:
        """`render`, with progress and a way to cancel."""
        frame, painted, covered = self._blank_frame(view), 0, self._covered(view)
        with closing(self.tiles(view)) as tiles:
            for frame_rect, pixels in tiles:
                frame[frame_rect.slices] = pixels
                painted += frame_rect.area
                yield painted / covered.area
        return frame

    def tiles(self, view: Viewport, focus: Point | None = None) -> Generator[Tile]:
        """Read-only tiles that together cover the image in view: those at hand, then the rest from `focus` outward.

        Stop at any time; finished work is kept. The next call to `tiles`, `render` or `update` ends this iterator.
        """
        self._stop()
        self._running = self._tiles_on_any_device(view, focus or view.centre)
        return self._running

    def update(self, pixels: Pixels, corner: tuple[int, int] | None = None) -> None:
        """Take the next frame of the same size, or a part of it at `corner`. Only what changed is computed again."""
        _check_pixels(pixels)
        image, part = Rect.of_array(self._pixels.shape), Rect.of_array(pixels.shape).moved(*corner or (0, 0))
        if part != (part & image if corner else image) or pixels.shape[2] != self._pixels.shape[2]:
            raise CrispZoomError(f"a frame of shape {pixels.shape} does not fit {self._pixels.shape}; make a new Zoom")
        self._stop()
        if self._shared:
            self._start(self._pixels.copy())
        for changed in changed_rects(self._pixels[part.slices], pixels):
            source_rect = changed.moved(part.left, part.top)
            self._pixels[source_rect.slices] = pixels[changed.slices]
            if self._backdrops:
                self._backdrops.refresh(source_rect)
            affected = {enlarges: painter.forget(source_rect) for enlarges, painter in self._painters.items()}
            if self._frame:
                self._frame.forget(affected[_enlarges(self._frame.anchor)])

    def _start(self, pixels: Pixels, shared: bool = False) -> None:
        self._pixels, self._shared = pixels, shared
        self._backdrops = Backdrops(pixels) if pixels.shape[2] == 4 else None
        self._painters: dict[bool, Painter] = {}
        self._frame: FrameCache | None = None

    def _stop(self) -> None:
        """End the current iterator, and with it all work in other threads."""
        if self._running:
            self._running.close()
            self._running = None

    def _blank_frame(self, view: Viewport) -> Pixels:
        """Zero outside the image; the view's tiles fill the rest."""
        check_output_size(view.width, view.height)
        frame = np.empty((view.height, view.width, self._pixels.shape[2]), np.uint8)
        for outside in view.frame_rect.without(self._covered(view)):
            frame[outside.slices] = 0
        return frame

    def _covered(self, view: Viewport) -> Rect:
        """The part of the frame that lies over the image."""
        return view.frame_over(Rect.of_array(self._pixels.shape)) & view.frame_rect

    def _painter(self, enlarges: bool) -> Painter:
        if enlarges not in self._painters:
            make = partial(self._method.make_painter, work=self.work) if enlarges else AreaPainter
            self._painters[enlarges] = MattePainter(self._backdrops, make) if self._backdrops else make(self._pixels)
        return self._painters[enlarges]

    def _tiles_on_any_device(self, view: Viewport, focus: Point) -> Generator[Tile]:
        try:
            yield from self._tiles(view, focus)
        except RuntimeError as error:
            if not (self._method.on_cpu and is_out_of_memory(error)):
                raise
            self._method = self._method.on_cpu()
            self._start(self._pixels, self._shared)
            yield from self._tiles(view, focus)

    def _tiles(self, view: Viewport, focus: Point) -> Generator[Tile]:
        painter = self._painter(_enlarges(view))
        shift = self._frame.anchor.whole_pixel_shift(view) if self._frame else None
        if self._frame is None or shift is None:
            self._frame, shift = FrameCache(view, painter.tile_size(view)), (0, 0)
        cache, (dx, dy) = self._frame, shift
        covered = self._covered(view).moved(dx, dy)
        focus = (focus[0] + dx, focus[1] + dy)
        gaps = [(cell, cache.missing(cell, cell & covered)) for cell in cache.focus_on(covered)]
        gaps.sort(key=lambda item: (not item[1].is_empty, _distance(item[0], focus)))
        with closing(painter.paint(cache.anchor, [gap for _, gap in gaps if not gap.is_empty])) as painted:
            for cell, gap in gaps:
                fresh = None if gap.is_empty else next(painted)
                rect, pixels = cache.complete(cell, cell & covered, fresh, keep=covered.area <= _LARGEST_KEPT_FRAME)
                yield Tile(rect.moved(-dx, -dy), pixels)


def _enlarges(view: Viewport) -> bool:
    return view.scale > 1 and min(view.scale_x, view.scale_y) >= 1


def _distance(rect: Rect, point: Point) -> float:
    return math.hypot(
        max(rect.left - point[0], 0, point[0] - rect.right), max(rect.top - point[1], 0, point[1] - rect.bottom)
    )


def _check_pixels(pixels: Pixels) -> None:
    if not isinstance(pixels, np.ndarray):
        raise CrispZoomError(f"pixels must be a numpy array, not {type(pixels).__name__}")
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or not pixels.size:
        raise CrispZoomError(
            f"pixels must be uint8, height x width x 3 or 4, not {pixels.dtype} of shape {pixels.shape}"
        )
