"""Renders the frames of one live monitor. Everything here runs on the engine thread."""

from dataclasses import replace

import numpy as np

from engine import Zoom
from engine.backends.painter import replicated_crop
from engine.geometry import Rect
from engine.render.scrolling import scrolled_rows
from engine.viewport import Viewport
from viewer.state.source import LiveFrame

_MARGIN = 24
_SCROLL_ROOM = 1024


class LiveZoom:
    """Keeps a `Zoom` whose image is the monitor, so that a moving region or view is only a pan.

    If it `follows_scrolling`, the image is a taller sheet on which a scrolling page stays put, and only the rows that
    come into view are new work. The tile grid then shifts against the monitor, so that is for previews alone.
    """

    def __init__(self, first: LiveFrame, method: str, device: str, follows_scrolling: bool) -> None:
        self._room = _SCROLL_ROOM * follows_scrolling
        self._sheet = Rect.of_size(first.monitor.width, first.monitor.height + 2 * self._room)
        self.zoom = Zoom(np.zeros((self._sheet.height, self._sheet.width, 3), np.uint8), method, device)
        self.has_scrolled = False
        self._frame, self._scrolled = first, 0
        self._written: tuple[LiveFrame, Rect] | None = None

    def update(self, frame: LiveFrame, view: Viewport) -> None:
        """Take in a frame, or at least what this view of it needs."""
        in_view = view.source_under(view.frame_rect) & frame.rect
        rows = self._follow_scrolling(frame, in_view) if self._room else 0
        self.has_scrolled = bool(rows)
        self._frame, (dx, dy) = frame, self._offset(frame)
        # With the region's own border as its context, live looks as it will when frozen.
        needed = frame.rect.grown(_MARGIN)
        if rows:  # What has just left the view is on the sheet already, and a toolbar there would only spoil it.
            around = in_view.grown(_MARGIN)
            needed = around._replace(top=in_view.top) if rows > 0 else around._replace(bottom=in_view.bottom)
        needed &= self._sheet.moved(-dx, -dy)
        if self._written != (frame, needed):
            pixels = frame.pixels if needed == frame.rect else replicated_crop(frame.pixels, needed)
            self.zoom.update(pixels, needed.moved(dx, dy)[:2])
            self._written = frame, needed

    def own_view(self, view: Viewport) -> Viewport:
        """Turn a view of the latest frame into the same view of the `Zoom`'s image."""
        dx, dy = self._offset(self._frame)
        # At a fractional scale, a preview is up to half a device pixel off, so that it can reuse what is painted.
        scrolled = round(self._scrolled * view.scale_y) / view.scale_y
        return replace(view, x=view.x + dx, y=view.y + dy - self._scrolled + scrolled)

    def _offset(self, frame: LiveFrame) -> tuple[int, int]:
        return frame.corner[0], frame.corner[1] + self._room + self._scrolled

    def _follow_scrolling(self, frame: LiveFrame, in_view: Rect) -> int:
        """Move the monitor over the sheet by as many rows as the page has scrolled, and return their number."""
        last = self._frame
        comparable = frame is not last and (frame.corner, frame.rect) == (last.corner, last.rect) and in_view.area
        rows = scrolled_rows(last.pixels[in_view.slices], frame.pixels[in_view.slices]) if comparable else 0
        if abs(self._scrolled + rows) <= self._room - _MARGIN:
            self._scrolled += rows
        else:  # The sheet has run out. Starting from its other end gives the longest run before that happens again.
            self._scrolled = (_MARGIN - self._room) * (1 if rows > 0 else -1)
        return rows
