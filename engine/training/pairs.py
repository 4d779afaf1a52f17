"""A training pair is a small square patch and the truth for it at some scale. This is what all kinds share."""

import functools
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from engine.errors import CrispZoomError, printable
from engine.images import flatten, read_image

PickScale = Callable[[Random], float]
Axis = tuple[float, ...]
"""An axis is a direction in RGB."""


class Pair(NamedTuple):
    small: Image.Image
    truth: Image.Image
    unknown_axis: Axis = (0.0, 0.0, 0.0)
    """Errors along this unit vector are ignored. It runs from paper to ink if only the colours of text are known."""

    @property
    def scale(self) -> float:
        return self.truth.width / self.small.width


class Source(Protocol):
    def draw(self, rng: Random, pick_scale: PickScale) -> list[Pair] | None:
        """Return the pairs that one picture gives, which may be none, or None if no picture will ever give any."""


class SiftedImages(ABC):
    """A source that only some images suit. One that gives no pairs is never read again."""

    def __init__(self, images: Sequence[Path]) -> None:
        self._images = list(images)

    def draw(self, rng: Random, pick_scale: PickScale) -> list[Pair] | None:
        if not self._images:
            return None
        image = read_or_skip(path := rng.choice(self._images))
        pairs = self._cut(image, rng, pick_scale) if image else []
        if not pairs:
            self._images.remove(path)
        return pairs

    @abstractmethod
    def _cut(self, image: Image.Image, rng: Random, pick_scale: PickScale) -> list[Pair]:
        """Return the image's pairs, or none if it does not suit."""


def turned(pair: Pair, rng: Random) -> Pair:
    """Apply one of the seven other flips and rotations."""
    turn = rng.choice(list(Image.Transpose))
    return pair._replace(small=pair.small.transpose(turn), truth=pair.truth.transpose(turn))


def inverted(pair: Pair) -> Pair:
    """Make a dark theme from a light one."""
    return pair._replace(small=ImageOps.invert(pair.small), truth=ImageOps.invert(pair.truth))


def read_or_skip(path: Path) -> Image.Image | None:
    """Read an image, or name it once and return None: one bad file should not end hours of training."""
    try:
        return Image.fromarray(flatten(read_image(path)))
    except CrispZoomError as error:
        _say_once(f"left out: {printable(str(error))}")
        return None


@functools.cache
def _say_once(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


class Detail:
    """Knows where an image has edges."""

    _CELL = 4

    def __init__(self, image: Image.Image) -> None:
        grey = np.asarray(image.convert("L"), np.int16)
        steps = np.abs(np.diff(grey, axis=1, append=grey[:, -1:]))
        self._density = np.asarray(Image.fromarray((steps > 12).astype(np.uint8) * 255).reduce(self._CELL))
        self._size = image.size
        self.is_photograph = np.count_nonzero(steps) > 0.55 * steps.size
        """Neighbouring pixels are mostly equal on a screen, and mostly unequal in a photograph."""

    def pick_corner(self, rng: Random, side: int, tries: int = 3) -> tuple[int, int]:
        """Choose the corner of a square among `tries` random ones, in favour of those with more edges."""
        corners = [(rng.randint(0, self._size[0] - side), rng.randint(0, self._size[1] - side)) for _ in range(tries)]
        cells = side // self._CELL
        edges = [int(self._density[y // self._CELL :, x // self._CELL :][:cells, :cells].sum()) for x, y in corners]
        return rng.choices(corners, [1 + count**2 for count in edges])[0]
