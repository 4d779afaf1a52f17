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

from engine.backends.painter import Tile, replicated_crop
from engine.evaluation.protocols import Protocol
from engine.geometry import Rect
from engine.methods import Method
from engine.reference import Reference
from engine.viewport import Point, Viewport
from viewer.qt_images import paintable_image
from viewer.source import Source
from viewer.state import Kind, Layer

if TYPE_CHECKING:
    from engine import Zoom

_PROGRESS_SECONDS = 0.05
_LIVE_MARGIN = 24


@dataclass(frozen=True)
class Request:
    source: Source
    view: Viewport
    reference: Reference | None = None
    protocol: Protocol | None = None
    digest: str | None = None
    """For a method from a file, this tells one version of the file from the next."""

    def continues(self, other: Request) -> bool:
        """Whether the two differ at most in their view, or in their frame of one live session."""
        same = (self.reference, self.protocol, self.digest) == (other.reference, other.protocol, other.digest)
        return same and self.source.continues(other.source)


class Stage(Enum):
    PART = auto()
    """More is on its way, and may be worth waiting for."""
    PREVIEW = auto()
    """A quicker method has filled the frame, so any newer request should go before this one's final picture."""
    FINAL = auto()


class Cost(NamedTuple):
    """Of a whole frame of one source at one scale. A pan, which reuses most of a frame, does not change it."""

    seconds: float = 0.0
    encoded: int = 0
    """Source pixels that went through the network, and were not in its cache."""


@dataclass(frozen=True, eq=False)
class Picture:
    request: Request
    view: Viewport
    """The view of the source that `image` is."""
    image: QImage
    ready: tuple[Rect, ...]
    """The parts of `image` that are painted."""
    stage: Stage
    cost: Cost
    method: Method
    device: str

    @property
    def final(self) -> bool:
        return self.stage is Stage.FINAL


class PictureMaker:
    """Makes one layer's pictures, and keeps its `Zoom` from one request to the next."""

    def __init__(self, layer: Layer, device: str) -> None:
        self._layer, self._device = layer, device
        self._kept: tuple[Request, Zoom] | None = None
        self._costed: Request | None = None
        self._cost, self._timing = Cost(), True
        self.seconds_spent = 0.0
        """The latest request has taken this long so far."""

    def share_to_paint(self, request: Request) -> float:
        """Return the share of the request's frame that is not at hand. The layer must be a method's result."""
        if (rect := request.view.frame_over(request.source.rect) & request.view.frame_rect).is_empty:
            return 0.0
        view = _on_plane(request.view.cropped(rect), request.source)
        return self._zoom_for(request).unpainted_area(view) / request.view.frame_rect.area

    def pictures(self, request: Request, focus: Point | None) -> Generator[Picture | None]:
        """A picture now and then while the work is slow, and the final one; None between them."""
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
        """The view that the picture will be, which holds only what lies over the image, and its tiles."""
        view, reference, kind = request.view, request.reference, self._layer.kind
        if reference and request.protocol and kind is Kind.ERROR:
            from engine.evaluation.heat import error_tiles

            rect = reference.rect_under(view).grown(1) & reference.grid.frame_rect
            if not rect.is_empty:
                return reference.grid.cropped(rect), error_tiles(zoom, reference, rect, request.protocol)
        else:
            own = reference.own_view(view) if reference and kind is Kind.REFERENCE else view
            rect = own.frame_over(reference.grid.frame_rect if reference else request.source.rect) & view.frame_rect
            if not rect.is_empty:
                on_plane = _on_plane(own.cropped(rect), request.source)
                return view.cropped(rect), zoom.tiles(on_plane, (focus[0] - rect.left, focus[1] - rect.top))
        return view, (tile for tile in list[Tile]())

    def _zoom_for(self, request: Request) -> Zoom:
        from engine import Zoom
        from engine.images import flatten

        source, (method, kind) = request.source, self._layer
        if self._kept and self._kept[0] is request:
            return self._kept[1]
        if self._kept and replace(request, protocol=self._kept[0].protocol).continues(self._kept[0]):
            zoom = self._kept[1]
        elif request.reference:
            pixels = request.reference.pixels if kind is Kind.REFERENCE else flatten(source.pixels)
            zoom = Zoom.sharing(pixels, method, self._device, precise=True)
        elif source.plane:
            zoom = Zoom(np.zeros((source.plane.height, source.plane.width, 3), np.uint8), method, self._device)
        else:
            zoom = Zoom.sharing(source.pixels, method, self._device)
        if source.plane:
            # With the region's own border as its context, live looks as it will when frozen.
            monitor = Rect.of_size(source.plane.width, source.plane.height)
            padded = source.rect.moved(*source.corner).grown(_LIVE_MARGIN) & monitor
            zoom.update(replicated_crop(source.pixels, padded.moved(-source.corner[0], -source.corner[1])), padded[:2])
        self._kept = request, zoom
        return zoom


def _on_plane(view: Viewport, source: Source) -> Viewport:
    """Turn a view of a live frame into the same view of its monitor. A still is its own plane."""
    return replace(view, x=view.x + source.corner[0], y=view.y + source.corner[1])
