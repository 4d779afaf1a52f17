"""`Zoom`: any view of one image under one method. The window and the command line both render through it."""

from __future__ import annotations

import math
import time
from collections.abc import Generator
from contextlib import closing
from functools import partial

import numpy as np

from engine import methods
from engine.backends.choice import Placement, choice_for
from engine.backends.feature_cache import FEATURES
from engine.backends.painter import Painter, Tile, Work
from engine.backends.resample import AreaPainter
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels
from engine.render.changes import changed_rects
from engine.render.frame_cache import FrameCache
from engine.render.matte import Backdrops, MattePainter
from engine.saving import check_output_size
from engine.steps import Steps, finish
from engine.viewport import Point, Viewport

_LARGEST_KEPT_FRAME = 40_000_000
"""In pixels: above an 8K window. A larger frame is an export, which nobody pans."""


class Zoom:
    """A Zoom renders only what is in view, and keeps what the next view can use. It belongs to one thread.

    `pixels` is uint8, height x width x 3 or 4, and is copied. `method` is a built-in name, a model's file, or a torch
    module or function. `precise` gives up the quickest arithmetic, for results that agree between machines.
    """

    def __init__(
        self,
        pixels: Pixels,
        method: methods.MethodLike = methods.DEFAULT,
        device: str = "auto",
        precise: bool = False,
    ) -> None:
        _check_pixels(pixels)
        self.method = methods.load_method(method)
        self._choice = choice_for(self.method, str(device), precise)
        self._placement = self._choice.placement
        self.work = Work()
        self._running: Generator[Tile] | None = None
        self._start(np.array(pixels, order="C"))

    @classmethod
    def sharing(cls, pixels: Pixels, method: methods.MethodLike, device: str = "auto", precise: bool = False) -> Zoom:
        """Make a Zoom without the copy, for pixels that nobody will write to. Nor will `update`."""
        zoom = cls(pixels[:1, :1], method, device, precise)
        zoom._start(np.ascontiguousarray(pixels), shared=True)
        return zoom

    @property
    def placement(self) -> Placement:
        """This is where the latest frame was rendered, or else where the first will be."""
        return self._placement

    def look_for_gpu(self) -> None:
        """With the device `auto`, try the GPUs in the background now, and not only after seconds of rendering."""
        self._choice.look_for_gpu()

    def render(self, x: float, y: float, scale: float | Point, width: int, height: int) -> Pixels:
        """Return a new frame whose corner is at source point (x, y). Outside the image it is zero."""
        return finish(self.render_steps(Viewport.of(x, y, scale, width, height)))

    def render_steps(self, view: Viewport) -> Steps[Pixels]:
        """Do as `render` does, with progress and a way to cancel."""
        frame, painted, covered = self._blank_frame(view), 0, self._covered(view)
        with closing(self.tiles(view)) as tiles:
            for frame_rect, pixels in tiles:
                frame[frame_rect.slices] = pixels
                painted += frame_rect.area
                yield painted / covered.area
        return frame

    def tiles(self, view: Viewport, focus: Point | None = None) -> Generator[Tile]:
        """Yield read-only tiles that cover the image in view: those at hand, then the rest from `focus` outward.

        Stop at any time; finished work is kept. The next call to `tiles`, `render` or `update` ends this iterator.
        """
        self._stop()
        with FEATURES.lock:
            FEATURES.frame_areas[self] = view.frame_rect.area
        self._running = self._tiles_on_any_backend(view, focus or view.centre)
        return self._running

    def unpainted_area(self, view: Viewport) -> int:
        """Return how many pixels of this view are not at hand from the last frame, and would have to be painted."""
        shift = self._frame.anchor.whole_pixel_shift(view) if self._frame else None
        if self._frame is None or shift is None:
            return self._covered(view).area
        return self._frame.missing_area(self._covered(view).moved(*shift))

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
            affected = {key: painter.forget(source_rect) for key, painter in self._painters.items()}
            if self._frame:
                self._frame.forget(affected[self._uses_method(self._frame.anchor)])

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
        """Make a frame that is zero outside the image. The view's tiles fill the rest."""
        check_output_size(view.width, view.height)
        frame = np.empty((view.height, view.width, self._pixels.shape[2]), np.uint8)
        for outside in view.frame_rect.without(self._covered(view)):
            frame[outside.slices] = 0
        return frame

    def _covered(self, view: Viewport) -> Rect:
        """Return the part of the frame that lies over the image."""
        return view.frame_over(Rect.of_array(self._pixels.shape)) & view.frame_rect

    def _uses_method(self, view: Viewport) -> bool:
        enlarges = view.scale > 1 and min(view.scale_x, view.scale_y) >= 1
        return enlarges or not self.method.only_enlarges

    def _painter(self, of_method: bool) -> Painter:
        if of_method not in self._painters:
            make = partial(self._placement.make_painter, work=self.work) if of_method else AreaPainter
            self._painters[of_method] = MattePainter(self._backdrops, make) if self._backdrops else make(self._pixels)
        return self._painters[of_method]

    def _tiles_on_any_backend(self, view: Viewport, focus: Point) -> Generator[Tile]:
        """A frame comes from one back end. If that fails, the frame starts again on the next."""
        while True:
            before, self._placement = self._placement, self._choice.placement
            if self._placement.backend is not before.backend:
                self._painters, self._frame = {}, None
            try:
                return (yield from self._tiles(view, focus))
            except CrispZoomError:
                raise
            except Exception as error:
                if not (self._uses_method(view) and self._choice.give_up(self._placement.backend, error)):
                    raise

    def _tiles(self, view: Viewport, focus: Point) -> Generator[Tile]:
        painter = self._painter(self._uses_method(view))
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
                started = time.perf_counter()
                fresh = None if gap.is_empty else next(painted)
                self._choice.count_time(time.perf_counter() - started)
                rect, pixels = cache.complete(cell, cell & covered, fresh, keep=covered.area <= _LARGEST_KEPT_FRAME)
                yield Tile(rect.moved(-dx, -dy), pixels)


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
