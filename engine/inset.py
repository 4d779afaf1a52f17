"""Makes an inset: the whole image with one region boxed, and that region enlarged beside it."""

from dataclasses import dataclass

import numpy as np

from engine.geometry import Rect
from engine.images import Pixels

BOX_COLOUR = (230, 30, 30)
_BELOW_ADVANTAGE = 1.3
"""The enlargement goes below the image only if that makes the sheet smaller by this factor."""


@dataclass(frozen=True)
class InsetLayout:
    """A layout says where the parts of an inset lie, in the pixels of its sheet."""

    sheet: Rect
    image: Rect
    box: Rect
    enlargement: Rect
    line_width: int

    @classmethod
    def of(cls, image: Rect, source_rect: Rect, enlarged: Rect) -> "InsetLayout":
        """Keep the image at its own size, and put the enlargement as near to the box as the sheet allows."""
        line = max(2, round(max(image.width, image.height) / 450))
        margin, gap = 2 * line, 8 * line
        placed, box = image.moved(margin, margin), source_rect.moved(margin, margin)
        left, top = (box.left + box.right - enlarged.width) // 2, (box.top + box.bottom - enlarged.height) // 2
        level = (placed | enlarged.moved(margin, margin)).holding(enlarged.moved(left, top))
        beside, below = enlarged.moved(placed.right + gap, level.top), enlarged.moved(level.left, placed.bottom + gap)
        chosen = below if _BELOW_ADVANTAGE * (placed | below).area < (placed | beside).area else beside
        return cls((placed | chosen).grown(margin), placed, box, chosen, line)

    @property
    def lines(self) -> list[Rect]:
        """These are the sides of the two frames. Each lies outside what it frames, and so hides none of it."""
        return [side for rect in (self.box, self.enlargement) for side in rect.grown(self.line_width).without(rect)]


def compose_inset(layout: InsetLayout, pixels: Pixels, enlarged: Pixels) -> Pixels:
    """Draw the sheet. Its empty parts are white, or transparent if the image has alpha."""
    channels = pixels.shape[2]
    sheet = np.full((layout.sheet.height, layout.sheet.width, channels), 255, np.uint8)
    sheet[..., 3:] = 0
    sheet[layout.image.slices], sheet[layout.enlargement.slices] = pixels, enlarged
    for line in layout.lines:
        sheet[line.slices] = (*BOX_COLOUR, 255)[:channels]
    return sheet
