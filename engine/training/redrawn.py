"""Pairs whose truth is the same content drawn larger."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image
from PIL.Image import Resampling

from engine.errors import CrispZoomError
from engine.training.damage import with_faint_noise, with_grain
from engine.training.pairs import Detail, Pair, PickScale, read_or_skip
from engine.training.scenes import MASTER_SCALE, FontLibrary, draw_rules, draw_scene

_SHRINKING = {Resampling.BILINEAR: 4, Resampling.BICUBIC: 3, Resampling.LANCZOS: 2, Resampling.HAMMING: 1}
_STRETCHING = {Resampling.BILINEAR: 9, Resampling.BICUBIC: 5, Resampling.LANCZOS: 3, Resampling.NEAREST: 2}
_DISPLAY_SCALES = (1.25, 1.25, 1.5, 1.5, 1.75, 2, 2)

Square = tuple[float, float, float]
"""A square is its left, its top and its side, in pixels of the screen."""


@dataclass(frozen=True)
class Cutter:
    """Cuts pairs from a picture that was drawn at several scales."""

    patch: int
    shrunk_share: float = 0.0
    """This share of the inputs is reduced from a larger drawing, as a chat program reduces a HiDPI capture."""
    stretched_share: float = 0.0
    """This share is enlarged from the screen's pixels, as display scaling enlarges an old program."""
    hidpi_share: float = 0.0
    """This share is the picture at x2, as a HiDPI screen shows it. Only scales that the master covers can have any."""

    def cut(self, drawings: dict[int, Image.Image], count: int, rng: Random, pick_scale: PickScale) -> list[Pair]:
        """`drawings` holds the picture at scale 1, at MASTER_SCALE and perhaps at 2."""
        detail = Detail(drawings[1])
        return [
            self._pair(drawings, *detail.pick_corner(rng, self.patch), round(self.patch * pick_scale(rng)), rng)
            for _ in range(count)
        ]

    def _pair(self, drawings: dict[int, Image.Image], x: int, y: int, side: int, rng: Random) -> Pair:
        def resampled(scale: int, square: Square, new_side: int, kernel: Resampling) -> Image.Image:
            left, top, length = (value * scale for value in square)
            return drawings[scale].resize((new_side, new_side), kernel, (left, top, left + length, top + length))

        square: Square = (x, y, self.patch)
        chance = rng.random()
        if chance < self.stretched_share:
            length = self.patch / rng.choice([rng.choice(_DISPLAY_SCALES), rng.uniform(1.05, 2.3)])
            square = (x + rng.uniform(0, self.patch - length), y + rng.uniform(0, self.patch - length), length)
            small = resampled(1, square, self.patch, _pick(rng, _STRETCHING))
            kernel = Resampling.HAMMING if side < length * MASTER_SCALE else Resampling.BICUBIC
            return Pair(small, resampled(MASTER_SCALE, square, side, kernel))

        if chance > 1 - self.hidpi_share and side <= self.patch * MASTER_SCALE / 2:
            square = (x + self.patch // 4, y + self.patch // 4, self.patch / 2)
            small = resampled(2 if 2 in drawings else MASTER_SCALE, square, self.patch, Resampling.BOX)
            return Pair(small, resampled(MASTER_SCALE, square, side, Resampling.HAMMING))

        kernel = Resampling.BOX if self.patch * MASTER_SCALE % side == 0 else Resampling.HAMMING
        truth = resampled(MASTER_SCALE, square, side, kernel)
        if chance < self.stretched_share + self.shrunk_share:
            larger = rng.choice([scale for scale in drawings if scale > 1])
            return Pair(resampled(larger, square, self.patch, _pick(rng, _SHRINKING)), truth)
        if 2 in drawings and side == 2 * self.patch:
            truth = _with_luma(truth, resampled(2, square, side, Resampling.NEAREST))
        return Pair(resampled(1, square, self.patch, Resampling.NEAREST), truth)


@dataclass(frozen=True)
class ScenePairs:
    """Scenes that are drawn on the spot."""

    fonts: FontLibrary
    cutter: Cutter

    def draw(self, rng: Random, pick_scale: PickScale) -> list[Pair]:
        scene = draw_scene(rng, self.fonts, 3 * self.cutter.patch)
        return self.cutter.cut({1: scene.screen, MASTER_SCALE: scene.master}, 9, rng, pick_scale)


@dataclass(frozen=True)
class RulePairs:
    """Straight lines on plain, noisy and grainy panels. Without them, a network takes noise for bends and for lines."""

    cutter: Cutter

    def draw(self, rng: Random, pick_scale: PickScale) -> list[Pair]:
        scene = draw_rules(rng, self.cutter.patch)
        [pair] = self.cutter.cut({1: scene.screen, MASTER_SCALE: scene.master}, 1, rng, pick_scale)
        if (chance := rng.random()) < 0.22:
            return [with_grain(pair, rng)]
        return [with_faint_noise(pair, rng) if chance < 0.64 else pair]


@dataclass(frozen=True)
class StoredPairs:
    """Pictures from files, such as a browser's.

    At x2 a renderer still hints and strengthens its text, so a drawing at that scale is a better truth than the master.
    """

    screens: Sequence[Path]
    cutter: Cutter

    def draw(self, rng: Random, pick_scale: PickScale) -> list[Pair]:
        screen = read_or_skip(path := rng.choice(self.screens))
        if not screen or min(screen.size) < self.cutter.patch:
            return []
        if not (master := _read_drawn(MASTER_SCALE, path, screen)):
            return []
        drawings = {1: screen, MASTER_SCALE: master}
        if drawn_at(2, path).exists() and (double := _read_drawn(2, path, screen)):
            drawings[2] = double
        return self.cutter.cut(drawings, 40, rng, pick_scale)


def drawn_at(scale: int, screen: Path) -> Path:
    """Return the file that holds the picture of `screen`, which is named NAME-x1, at another scale."""
    return screen.with_name(f"{screen.stem.removesuffix('-x1')}-x{scale}{screen.suffix}")


def _read_drawn(scale: int, path: Path, screen: Image.Image) -> Image.Image | None:
    drawn = read_or_skip(drawn_at(scale, path))
    if drawn and drawn.size != (screen.width * scale, screen.height * scale):
        raise CrispZoomError(f"{drawn_at(scale, path)}: not {scale} times as large as {path.name}")
    return drawn


def _with_luma(image: Image.Image, other: Image.Image) -> Image.Image:
    """Take the luma alone from `other`, whose subpixel fringes must not be learnt."""
    change = np.asarray(other.convert("L"), np.int16) - np.asarray(image.convert("L"))
    return Image.fromarray((np.asarray(image) + change[..., None]).clip(0, 255).astype(np.uint8))


def _pick(rng: Random, kernels: dict[Resampling, int]) -> Resampling:
    return rng.choices(list(kernels), list(kernels.values()))[0]
