"""Real black, grey or white text with subpixel fringes, as Windows and other desktops draw it.

No generated page imitates those renderers closely. The shape of such text at a larger size is unknown, but its colour
is known: it has none. Renderers blend each channel by itself, so the same text can also be given any ink and paper.
"""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from engine.training.pairs import Pair, PickScale, SiftedImages
from engine.training.scenes import colours

_FRINGE_LEVELS = 24
_LEAST_FRINGE_SHARE = 0.04
_COLOURLESS_LEVELS = 8
_RECOLOURED_SHARE = 0.45
_STEP = 4
"""Patches are looked for this many pixels apart."""


class ColourlessPairs(SiftedImages):
    def __init__(self, images: Sequence[Path], patch: int) -> None:
        super().__init__(images)
        self._patch = patch

    def _cut(self, image: Image.Image, rng: Random, pick_scale: PickScale) -> list[Pair]:
        if not (corners := colourless_corners(image, self._patch)):
            return []
        pairs = []
        for x, y in rng.sample(corners, min(12, 1 + len(corners) // 20)):
            small, side = image.crop((x, y, x + self._patch, y + self._patch)), round(self._patch * pick_scale(rng))
            small, axis = _recoloured(small, rng) if rng.random() < _RECOLOURED_SHARE else (small, np.ones(3))
            truth = small.reduce(self._patch).resize((side, side))
            pairs.append(Pair(small, truth, tuple(axis / np.linalg.norm(axis))))
        return pairs


def _recoloured(text: Image.Image, rng: Random) -> tuple[Image.Image, NDArray[np.float64]]:
    """Return the text in coloured ink, and the step from its new paper to that ink."""
    paper = rng.choice([(255, 255, 255), colours.background(rng)])
    step, levels = np.subtract(colours.ink(rng, paper, 1), paper, dtype=float), np.asarray(text) / 255
    coverage = 1 - levels if np.median(levels) > 0.5 else levels
    return Image.fromarray((paper + coverage * step).round().astype(np.uint8)), step


def colourless_corners(image: Image.Image, patch: int) -> list[list[int]]:
    """Find the (x, y) of patches that have many strongly coloured pixels, but no colour once blurred sideways."""
    if min(image.size) < patch:
        return []
    sideways = ImageFilter.BoxBlur((4, 0))
    fringes = _share_in_patches(_saturation(image) > _FRINGE_LEVELS, patch)
    if fringes.max() < _LEAST_FRINGE_SHARE:
        return []
    coloured = _share_in_patches(_saturation(image.filter(sideways).filter(sideways)) > _COLOURLESS_LEVELS, patch)
    corners: list[list[int]] = (np.argwhere((fringes >= _LEAST_FRINGE_SHARE) & (coloured == 0)) * _STEP).tolist()
    return [[x, y] for y, x in corners]


def _saturation(image: Image.Image) -> NDArray[np.uint8]:
    red, green, blue = map(np.asarray, image.split())
    return np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)


def _share_in_patches(marked: NDArray[np.bool_], patch: int) -> NDArray[np.float64]:
    sums = np.pad(marked.cumsum(0, dtype=np.int32).cumsum(1, dtype=np.int32), ((1, 0), (1, 0)))
    before, after = slice(None, -patch, _STEP), slice(patch, None, _STEP)
    return (sums[after, after] - sums[after, before] - sums[before, after] + sums[before, before]) / patch**2
