"""A result that was made elsewhere, shown as if it were a method."""

from __future__ import annotations

import hashlib
from collections.abc import Generator, Sequence
from pathlib import Path

from engine.evaluation.reference import Reference
from engine.geometry import EMPTY, Rect
from engine.images import read_image
from engine.methods import Method, MethodInfo
from engine.render.painter import Tile
from engine.render.resample import BicubicPainter
from engine.viewport import Viewport


def load_result_image(name: str) -> Method:
    result = read_image(Path(name))
    info = MethodInfo(name, digest=hashlib.sha256(result.data).hexdigest()[:12])
    return Method(info, lambda pixels, work: ResultPainter(Reference.matching(pixels.shape, result, name)))


class ResultPainter(BicubicPainter):
    def __init__(self, result: Reference) -> None:
        super().__init__(result.pixels)
        self._result = result

    def paint(self, view: Viewport, frame_rects: Sequence[Rect]) -> Generator[Tile]:
        return super().paint(self._result.own_view(view), frame_rects)

    def forget(self, source_rect: Rect) -> Rect:
        return EMPTY
