"""The back end of the methods that run no network: raw pixels, bicubic, and results that were made elsewhere."""

from __future__ import annotations

from collections.abc import Generator, Sequence

from engine.backends.painter import MakePainter, Tile
from engine.backends.resample import AreaPainter, BicubicPainter, NearestPainter
from engine.geometry import EMPTY, Rect
from engine.methods.method import Family, Method
from engine.reference import Reference
from engine.viewport import Viewport


def prepare(method: Method) -> MakePainter:
    if method.family is Family.RESULT_IMAGE:
        return lambda pixels, work: ResultPainter(Reference.matching(pixels.shape, method.model, method.name))
    painter = NearestPainter if method.family is Family.NEAREST else BicubicPainter
    return lambda pixels, work: painter(pixels)


class ResultPainter:
    """Shows a result image as if it were a method's. Where the source is shown reduced, so is the result."""

    def __init__(self, result: Reference) -> None:
        self._result, self._bicubic, self._area = result, BicubicPainter(result.pixels), AreaPainter(result.pixels)

    def tile_size(self, view: Viewport) -> tuple[int, int]:
        return self._bicubic.tile_size(view)

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        painter = self._bicubic if view.scale >= 1 else self._area
        return painter.paint(self._result.own_view(view), frame_rects)

    def forget(self, source_rect: Rect) -> Rect:
        return EMPTY
