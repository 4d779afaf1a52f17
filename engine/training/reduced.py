"""Pairs in which a real image is the truth for its own reduction (ITSRN++ section 3.4)."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

from PIL import Image
from PIL.Image import Resampling

from engine.training.mixture import Mixture
from engine.training.pairs import Detail, Pair, PickScale, SiftedImages, read_or_skip, turned

_OTHER_KERNELS = (Resampling.HAMMING, Resampling.HAMMING, Resampling.BILINEAR, Resampling.LANCZOS)


class ReducedPairs:
    def __init__(self, images: Sequence[Path], screens: Sequence[Path], mixture: Mixture) -> None:
        """The `screens` of stored pairs make up a quarter, for their many fonts and scripts."""
        self._paths, self._mixture = [*images, *screens], mixture
        # A folder counts as the square root of its size, so that a small one of another kind is not drowned.
        folder_sizes = Counter(path.parent for path in images)
        weights = [folder_sizes[path.parent] ** -0.5 for path in images]
        self._weights = weights + [sum(weights) / 3 / len(screens) for _ in screens]

    def draw(self, rng: Random, pick_scale: PickScale) -> list[Pair]:
        image = read_or_skip(rng.choices(self._paths, self._weights)[0])
        return _reduced_pairs(image, Detail(image), self._mixture, rng, pick_scale) if image else []


class PhotographPairs(SiftedImages):
    """Photographs are rare among screenshots. Without a share of their own, a network sharpens them like soft text."""

    def __init__(self, images: Sequence[Path], mixture: Mixture) -> None:
        super().__init__(images)
        self._mixture = mixture

    def _cut(self, image: Image.Image, rng: Random, pick_scale: PickScale) -> list[Pair]:
        if not (detail := Detail(image)).is_photograph:
            return []
        return [turned(pair, rng) for pair in _reduced_pairs(image, detail, self._mixture, rng, pick_scale)]


def _reduced_pairs(
    image: Image.Image, detail: Detail, mixture: Mixture, rng: Random, pick_scale: PickScale
) -> list[Pair]:
    """An image gives no pair at a scale for which it is too small."""
    pairs = []
    for _ in range(24):
        side = round(mixture.patch * pick_scale(rng))
        if side > min(image.size):
            continue
        x, y = detail.pick_corner(rng, side, tries=12 if mixture.seek_detail and not detail.is_photograph else 1)
        box = (x, y, x + side, y + side)
        kernel = rng.choice(_OTHER_KERNELS) if rng.random() < mixture.other_kernel_share else Resampling.BICUBIC
        truth = image.crop(box)
        if detail.is_photograph and rng.random() < mixture.soft_photograph_share:
            side = max(side, round(mixture.patch * mixture.redrawn_scales(rng)))
            truth = truth.resize((side, side), Resampling.BICUBIC)
        pairs.append(Pair(image.resize((mixture.patch, mixture.patch), kernel, box), truth))
    return pairs
