"""Shows a quicker method first while the chosen one cannot keep up. Everything here runs on the engine thread."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from engine.viewport import Point
from viewer.canvas.pictures import Picture, PictureMaker, Request, Stage
from viewer.state.rendition import Rendition
from viewer.state.source import LiveFrame

KEEP_UP_SECONDS = 0.04
"""A picture that would take longer than this gets a preview."""
_LIVE_PAN_SECONDS = 0.005
"""A live view moves with the pointer at every frame, so its edge must be painted well within one."""
_REST_SECONDS = 0.12
_LARGE_SHARE = 0.1
"""A change to this much of the frame is a movement, such as scrolling. Less is typing, or a clock."""


class PreviewingMaker:
    """Makes a rendition's pictures as `PictureMaker` does, but fills the wait for a slow one with a preview."""

    def __init__(self, rendition: Rendition, preview_method: str, device: str) -> None:
        self._chosen = PictureMaker(rendition, device)
        self._quick = PictureMaker(Rendition(preview_method), device, follows_scrolling=True)
        self._last_request: Request | None = None
        self._frame_seconds: float | None = None
        """The chosen method would take this long for a whole frame, going by its last sizeable piece of work."""

    def pictures(self, request: Request, focus: Point | None) -> Generator[Picture | None]:
        last, self._last_request = self._last_request, request
        share, preview = self._chosen.share_to_paint(request), None
        has_moved = bool(last and last.view != request.view)
        allowed = (
            min(KEEP_UP_SECONDS, _LIVE_PAN_SECONDS)
            if has_moved and isinstance(request.source, LiveFrame)
            else KEEP_UP_SECONDS
        )
        if share and (self._frame_seconds is None or share * self._frame_seconds > allowed):
            is_moving = (
                has_moved
                or self._quick.has_scrolled(request)
                or (last and self._quick.share_to_paint(request) > _LARGE_SHARE)
            )
            with closing(self._quick.pictures(request, focus)) as quick:
                for preview in quick:
                    stage = Stage.PREVIEW if is_moving and preview and preview.final else Stage.PART
                    yield preview and replace(preview, stage=stage)
            # Slow work cannot be dropped at once, so it starts only when the movement seems to have ended.
            rested = time.monotonic() + (_REST_SECONDS if is_moving else 0)
            while time.monotonic() < rested:
                time.sleep(0.002)
                yield None

        with closing(self._chosen.pictures(request, focus)) as chosen:
            for picture in chosen:
                if picture and share >= _LARGE_SHARE:
                    self._note_speed(picture, share)
                yield replace(preview, stage=Stage.PREVIEW) if preview and picture and not picture.final else picture

    def _note_speed(self, picture: Picture, share: float) -> None:
        """An unfinished picture shows only how long a frame takes at least."""
        seconds = self._chosen.seconds_spent / share
        self._frame_seconds = seconds if picture.final else max(seconds, self._frame_seconds or 0)
