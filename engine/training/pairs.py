"""Training pairs: a small square patch, and the truth for it at some scale."""

import functools
import io
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from engine.errors import CrispZoomError, printable
from engine.images import flatten, read_image
from engine.training.scenes import MASTER_SCALE, FontLibrary, draw_scene

Resampling = Image.Resampling
PickScale = Callable[[Random], float]
_OTHER_KERNELS = (Resampling.HAMMING, Resampling.HAMMING, Resampling.BILINEAR, Resampling.LANCZOS)


class Pair(NamedTuple):
    small: Image.Image
    truth: Image.Image

    @property
    def scale(self) -> float:
        return self.truth.width / self.small.width


class ScenePairs:
    """Scenes drawn on the spot, with the same scene drawn larger as the truth."""

    def __init__(self, fonts: FontLibrary, patch: int) -> None:
        self._fonts, self._patch = fonts, patch

    def draw(self, rng: Random, pick_scale: PickScale) -> list[Pair]:
        scene = draw_scene(rng, self._fonts, 3 * self._patch)
        return _redrawn(scene.screen, scene.master, self._patch, 9, rng, pick_scale)


class StoredPairs:
    """The same from files, such as a browser's.

    At x2 a renderer still hints and strengthens its text, so a drawing at that scale is a better truth than the master.
    """

    def __init__(self, screens: Sequence[Path], patch: int) -> None:
        self._screens, self._patch = screens, patch

    def draw(self, rng: Random, pick_scale: PickScale) -> list[Pair]:
        screen = _read(path := rng.choice(self._screens))
        if not screen or min(screen.size) < self._patch or not (master := _read_drawn(MASTER_SCALE, path, screen)):
            return []
        double = _read_drawn(2, path, screen) if drawn_at(2, path).exists() else None
        return _redrawn(screen, master, self._patch, 40, rng, pick_scale, double)


class ReducedPairs:
    """Real images as the truth for their own bicubic reduction (ITSRN++ section 3.4)."""

    def __init__(
        self, images: Sequence[Path], screens: Sequence[Path], patch: int, seek_detail: bool, other_kernel_share: float
    ) -> None:
        """The `screens` of stored pairs make up a quarter, for their many fonts and scripts."""
        self._paths, self._patch = [*images, *screens], patch
        self._seek_detail, self._other_kernel_share = seek_detail, other_kernel_share
        # A folder counts as the square root of its size, so that a small one of another kind is not drowned.
        folder_sizes = Counter(path.parent for path in images)
        weights = [folder_sizes[path.parent] ** -0.5 for path in images]
        self._weights = weights + [sum(weights) / 3 / len(screens) for _ in screens]

    def draw(self, rng: Random, pick_scale: PickScale) -> list[Pair]:
        """None at a scale for which the image is too small."""
        if (image := _read(rng.choices(self._paths, self._weights)[0])) is None:
            return []
        detail, pairs = _Detail(image), []
        for _ in range(24):
            side = round(self._patch * pick_scale(rng))
            if side > min(image.size):
                continue
            x, y = detail.pick_corner(rng, side, tries=12 if self._seek_detail else 1)
            box = (x, y, x + side, y + side)
            kernel = rng.choice(_OTHER_KERNELS) if rng.random() < self._other_kernel_share else Resampling.BICUBIC
            pairs.append(Pair(image.resize((self._patch, self._patch), kernel, box), image.crop(box)))
        return pairs


Source = ScenePairs | StoredPairs | ReducedPairs
"""Each `draw` gives several pairs from one picture."""


class Sources(NamedTuple):
    scenes: ScenePairs | None
    stored: StoredPairs | None
    reduced: ReducedPairs | None


def drawn_at(scale: int, screen: Path) -> Path:
    return screen.with_name(f"{screen.stem.removesuffix('-x1')}-x{scale}{screen.suffix}")


def _read_drawn(scale: int, path: Path, screen: Image.Image) -> Image.Image | None:
    drawn = _read(drawn_at(scale, path))
    if drawn and drawn.size != (screen.width * scale, screen.height * scale):
        raise CrispZoomError(f"{drawn_at(scale, path)}: not {scale} times as large as {path.name}")
    return drawn


def _redrawn(
    screen: Image.Image,
    master: Image.Image,
    patch: int,
    count: int,
    rng: Random,
    pick_scale: PickScale,
    double: Image.Image | None = None,
) -> list[Pair]:
    """A few of the inputs are resampled, like a HiDPI capture shown at half size."""
    detail, pairs = _Detail(screen), []
    for _ in range(count):
        x, y = detail.pick_corner(rng, patch)
        box = (x, y, x + patch, y + patch)
        master_box = (x * MASTER_SCALE, y * MASTER_SCALE, box[2] * MASTER_SCALE, box[3] * MASTER_SCALE)
        side = round(patch * pick_scale(rng))
        area = Resampling.BOX if patch * MASTER_SCALE % side == 0 else Resampling.HAMMING
        small, truth = screen.crop(box), master.resize((side, side), area, master_box)
        if rng.random() < 0.06:
            small = master.resize(small.size, rng.choice([Resampling.BICUBIC, rng.choice(_OTHER_KERNELS)]), master_box)
        elif double and side == 2 * patch:
            truth = _with_luma(truth, double.crop((2 * x, 2 * y, 2 * x + side, 2 * y + side)))
        pairs.append(Pair(small, truth))
    return pairs


def _with_luma(image: Image.Image, other: Image.Image) -> Image.Image:
    """Takes the luma alone from `other`, whose subpixel fringes must not be learnt."""
    change = np.asarray(other.convert("L"), np.int16) - np.asarray(image.convert("L"))
    return Image.fromarray((np.asarray(image) + change[..., None]).clip(0, 255).astype(np.uint8))


def _read(path: Path) -> Image.Image | None:
    """One bad file should not end hours of training."""
    try:
        return Image.fromarray(flatten(read_image(path)))
    except CrispZoomError as error:
        _say_once(f"left out: {printable(str(error))}")
        return None


@functools.cache
def _say_once(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


class _Detail:
    """Where an image has edges."""

    _CELL = 4

    def __init__(self, image: Image.Image) -> None:
        grey = np.asarray(image.convert("L"), np.int16)
        edges = np.abs(np.diff(grey, axis=1, append=grey[:, -1:])) > 12
        self._density = np.asarray(Image.fromarray(edges.astype(np.uint8) * 255).reduce(self._CELL))
        self._size = image.size

    def pick_corner(self, rng: Random, side: int, tries: int = 3) -> tuple[int, int]:
        """The corner of a square, chosen among `tries` random ones in favour of those with more edges."""
        corners = [(rng.randint(0, self._size[0] - side), rng.randint(0, self._size[1] - side)) for _ in range(tries)]
        cells = side // self._CELL
        edges = [int(self._density[y // self._CELL :, x // self._CELL :][:cells, :cells].sum()) for x, y in corners]
        return rng.choices(corners, [1 + count**2 for count in edges])[0]


def compressed(pair: Pair, rng: Random, quality: int) -> Pair:
    """The input after JPEG, with its block grid anywhere, since users crop."""
    left, top = rng.choice([(0, 0), (rng.randrange(8), rng.randrange(8))])
    padded = Image.fromarray(np.pad(np.asarray(pair.small), ((top, 0), (left, 0), (0, 0)), "edge"))
    padded.save(file := io.BytesIO(), "JPEG", quality=quality, subsampling=rng.choice([0, 2, 2, 2, 2]))
    return pair._replace(small=Image.open(file).crop((left, top, *padded.size)))


def turned(pair: Pair, rng: Random) -> Pair:
    """One of the seven other flips and rotations."""
    turn = rng.choice(list(Image.Transpose))
    return Pair(pair.small.transpose(turn), pair.truth.transpose(turn))


def inverted(pair: Pair) -> Pair:
    """A dark theme from a light one."""
    return Pair(ImageOps.invert(pair.small), ImageOps.invert(pair.truth))
