"""A pair of images that are painted together: the screen's and the master."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

MASTER_SCALE = 8
Colour = tuple[int, int, int]


class Box(NamedTuple):
    """A box is a rectangle of whole screen pixels."""

    x: int
    y: int
    width: int
    height: int

    def inset(self, margin: int) -> "Box":
        return Box(self.x + margin, self.y + margin, max(1, self.width - 2 * margin), max(1, self.height - 2 * margin))

    @property
    def corners(self) -> tuple[int, int, int, int]:
        return self.x, self.y, self.x + self.width, self.y + self.height

    @property
    def master_size(self) -> tuple[int, int]:
        return self.width * MASTER_SCALE, self.height * MASTER_SCALE


@dataclass(frozen=True)
class Rasteriser:
    """How a renderer turns a shape's coverage into screen pixels. The default is plain anti-aliasing."""

    aliased: bool = False
    subpixel_filter: tuple[float, ...] | None = None
    """These weights blend neighbouring subpixels, for ClearType-style text."""
    blue_first: bool = False
    fringe_strength: float = 1.0
    """Below 1, subpixel text is mixed with its grey form, as ClearType's tuner allows."""
    aliased_rows: bool = False
    """Windows' GDI smooths text along the rows only."""
    boost: float = 0.0
    """Text renderers strengthen partly covered pixels."""
    gamma: float = 1.0
    """Ink and background are mixed after being raised to this power."""

    def coverage(self, mask: Image.Image) -> NDArray[np.float32]:
        """Return the coverage, as height x width x (1 or 3), of a mask at the master's resolution."""
        if self.subpixel_filter:
            if self.aliased_rows:
                rows = np.asarray(mask, np.float32)[MASTER_SCALE // 2 :: MASTER_SCALE] / 255
            else:
                rows = np.asarray(mask.reduce((1, MASTER_SCALE)), np.float32) / 255
            thirds = rows.repeat(3, axis=1).reshape(len(rows), -1, MASTER_SCALE).mean(-1)
            weights = np.array(self.subpixel_filter, np.float32) / sum(self.subpixel_filter)
            spread = np.convolve(thirds.ravel(), weights, "same").reshape(len(rows), -1, 3)
            spread += (1 - self.fringe_strength) * (spread.mean(-1, keepdims=True) - spread)
            covered = spread[..., ::-1] if self.blue_first else spread
        else:
            covered = np.asarray(mask.reduce(MASTER_SCALE), np.float32)[..., None] / 255
        if self.aliased:
            return (covered > 0.42).astype(np.float32)
        return np.asarray(covered + self.boost * covered * (1 - covered), np.float32)


SMOOTH = Rasteriser()


class Canvas:
    """Everything painted may reach past the edges, and is clipped."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.screen = Image.new("RGB", (size, size))
        self.master = Image.new("RGB", (size * MASTER_SCALE, size * MASTER_SCALE))

    def fill(self, box: Box, colour: Colour) -> None:
        self.screen.paste(colour, box.corners)
        self.master.paste(colour, tuple(edge * MASTER_SCALE for edge in box.corners))  # type: ignore[arg-type]

    def paste(self, box: Box, pixels: Image.Image, enlarge: Image.Resampling) -> None:
        """Place screen pixels whose truth is themselves enlarged: as blocks for pixel art, smoothly for gradients."""
        self.screen.paste(pixels, box[:2])
        self.master.paste(pixels.resize(box.master_size, enlarge), (box.x * MASTER_SCALE, box.y * MASTER_SCALE))

    def paint(
        self,
        box: Box,
        ink: Colour,
        mask: Image.Image,
        rasteriser: Rasteriser = SMOOTH,
        master_mask: Image.Image | None = None,
    ) -> None:
        """Paint through a mask of `box.master_size`. Give `master_mask` if the shape differs when drawn larger."""
        self.master.paste(ink, (box.x * MASTER_SCALE, box.y * MASTER_SCALE), master_mask or mask)
        behind = np.asarray(self.screen.crop(box.corners), np.float32)
        covered, gamma = np.clip(rasteriser.coverage(mask), 0, 1), rasteriser.gamma
        mixed = (covered * np.array(ink, np.float32) ** gamma + (1 - covered) * behind**gamma) ** (1 / gamma)
        self.screen.paste(Image.fromarray(mixed.round().astype(np.uint8)), box[:2])

    @contextmanager
    def shape(self, box: Box, ink: Colour, rasteriser: Rasteriser = SMOOTH) -> Iterator[ImageDraw.ImageDraw]:
        """Paint whatever the caller draws with 255, in master pixels from the corner of `box`."""
        mask = Image.new("L", box.master_size)
        yield ImageDraw.Draw(mask)
        self.paint(box, ink, mask, rasteriser)
