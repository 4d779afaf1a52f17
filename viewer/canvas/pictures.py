"""Turns a frozen request into frozen pictures. Everything here runs on the engine thread."""

from __future__ import annotations

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtGui import QImage

from engine.backends.painter import Tile
from engine.evaluation.protocols import Protocol
from engine.geometry import Rect
from engine.methods import Method
from engine.reference import Reference
from engine.viewport import Point, Viewport
from viewer.qt_images import paintable_image
from viewer.state.rendition import Kind, Rendition
from viewer.state.source import LiveFrame, Source

if TYPE_CHECKING:
    from engine import Zoom
    from viewer.canvas.live_zoom import LiveZoom

_PROGRESS_SECONDS = 0.05


@dataclass(frozen=True)
class Request:
    source: Source
    view: Viewport
    reference: Reference | None = None
    protocol: Protocol | None = None
    digest: str | None = None
    """For a method from a file, this tells one version of the file from the next."""
    result: Method | None = None
    """For a folder of results, this is the source's own."""

    def continues(self, other: Request) -> bool:
        """Return whether the two differ at most in their view, or in their frame of one live session."""
        same = (self.reference, self.protocol, self.digest) == (other.reference, other.protocol, other.digest)
        return same and self.result == other.result and self.source.continues(other.source)


class Stage(Enum):
    PART = auto()
    """More is on its way, and may be worth waiting for."""
    PREVIEW = auto()
    """A quicker method has filled the frame, so any newer request should go before this one's final picture."""
    FINAL = auto()


class Cost(NamedTuple):
    """A whole frame of one source cost this at one scale. A pan, which reuses most of a frame, does not change it."""

    seconds: float = 0.0
    encoded: int = 0
    """This many source pixels went through the network, and were not in its cache."""


@dataclass(frozen=True, eq=False)
class Picture:
    request: Request
    view: Viewport
    """`image` shows this view of the source."""
    image: QImage
    ready: tuple[Rect, ...]
    """These parts of `image` are painted."""
    stage: Stage
    cost: Cost
    method: Method
    device: str

    @property
    def final(self) -> bool:
        return self.stage is Stage.FINAL


class PictureMaker:
    """Makes one rendition's pictures, and keeps its `Zoom` from one request to the next."""

    def __init__(self, rendition: Rendition, device: str, follows_scrolling: bool = False) -> None:
        self._rendition, self._device, self._follows_scrolling = rendition, device, follows_scrolling
        self._live: LiveZoom | None = None
        self._kept: tuple[Request, Zoom] | None = None
        self._costed: Request | None = None
        self._cost, self._timing = Cost(), True
        self.seconds_spent = 0.0
        """The latest request has taken this long so far."""

    def share_to_paint(self, request: Request) -> float:
        """Return the share of the request's frame that is not at hand. The rendition must be a method's result."""
        if (rect := request.view.frame_over(request.source.rect) & request.view.frame_rect).is_empty:
            return 0.0
        zoom = self._zoom_for(request)
        return zoom.unpainted_area(self._own_view(request.view.cropped(rect))) / request.view.frame_rect.area

    def has_scrolled(self, request: Request) -> bool:
        """Return whether the request's live frame is the last one scrolled, if this maker follows scrolling."""
        self._zoom_for(request)
        return bool(self._live and self._live.has_scrolled)

    def pictures(self, request: Request, focus: Point | None) -> Generator[Picture | None]:
        """Yield a picture now and then while the work is slow, and then the final one. Other steps yield None."""
        try:
            yield from self._pictures(request, focus)
        except Exception:
            self._kept = None  # The next view starts afresh.
            raise

    def _pictures(self, request: Request, focus: Point | None) -> Generator[Picture | None]:
        old, self._costed, self.seconds_spent = self._costed, request, 0.0
        if not (old and old.source is request.source and old.view.scale == request.view.scale):
            self._cost, self._timing = Cost(), True
        zoom = self._zoom_for(request)
        view, tiles = self._tiles(zoom, request, focus or request.view.centre)
        encoded_before = zoom.work.encoded - self._cost.encoded
        frame, ready, unposted = None, list[Rect](), 0.0

        def picture(final: bool) -> Picture:
            image = QImage() if frame is None else paintable_image(frame)
            painted = (view.frame_rect,) if final and ready else tuple(ready)
            stage = Stage.FINAL if final else Stage.PART
            return Picture(request, view, image, painted, stage, self._cost, zoom.method, zoom.placement.device)

        with closing(tiles):
            resumed = time.perf_counter()
            for rect, pixels in tiles:
                if frame is None:
                    frame = np.empty((view.height, view.width, pixels.shape[2]), np.uint8)
                frame[rect.slices] = pixels
                ready.append(rect)
                unposted += (spent := time.perf_counter() - resumed)
                self.seconds_spent += spent
                if self._timing:
                    self._cost = Cost(self._cost.seconds + spent, zoom.work.encoded - encoded_before)
                if due := unposted > _PROGRESS_SECONDS * max(1, view.frame_rect.area / 4e6):
                    unposted = 0.0
                yield picture(final=False) if due else None
                resumed = time.perf_counter()
        self._timing = False
        yield picture(final=True)

    def _tiles(self, zoom: Zoom, request: Request, focus: Point) -> tuple[Viewport, Generator[Tile]]:
        """Return the picture's view, which holds only what lies over the image, and the tiles that fill it."""
        view, reference, kind = request.view, request.reference, self._rendition.kind
        if reference and request.protocol and kind is Kind.ERROR:
            from engine.evaluation.heat import error_tiles

            rect = reference.rect_under(view).grown(1) & reference.grid.frame_rect
            if not rect.is_empty:
                return reference.grid.cropped(rect), error_tiles(zoom, reference, rect, request.protocol)
        else:
            own = reference.own_view(view) if reference and kind is Kind.REFERENCE else view
            rect = own.frame_over(reference.grid.frame_rect if reference else request.source.rect) & view.frame_rect
            if not rect.is_empty:
                on_monitor = self._own_view(own.cropped(rect))
                return view.cropped(rect), zoom.tiles(on_monitor, (focus[0] - rect.left, focus[1] - rect.top))
        return view, (tile for tile in list[Tile]())

    def _zoom_for(self, request: Request) -> Zoom:
        from engine import Zoom
        from engine.images import flatten
        from viewer.canvas.live_zoom import LiveZoom

        source, method, kind = request.source, request.result or self._rendition.method, self._rendition.kind
        if self._kept and self._kept[0] is request:
            return self._kept[1]
        if self._kept and replace(request, protocol=self._kept[0].protocol).continues(self._kept[0]):
            zoom = self._kept[1]
        elif request.reference:
            pixels = request.reference.pixels if kind is Kind.REFERENCE else flatten(source.pixels)
            zoom = Zoom.sharing(pixels, method, self._device, precise=True)
        elif isinstance(source, LiveFrame):
            self._live = LiveZoom(source, self._rendition.method, self._device, self._follows_scrolling)
            zoom = self._live.zoom
        else:
            zoom = Zoom.sharing(source.pixels, method, self._device)
        if not isinstance(source, LiveFrame):
            self._live = None
        elif self._live:
            self._live.update(source, request.view)
        self._kept = request, zoom
        return zoom

    def _own_view(self, view: Viewport) -> Viewport:
        return self._live.own_view(view) if self._live else view
