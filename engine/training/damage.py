"""What a screenshot goes through before somebody zooms it: noise, a small palette and lossy compression.

Rescaling is not here but in `redrawn.py`, because it needs the whole picture and not one patch.
"""

import io
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from engine.models.validation import check_numbers
from engine.training.pairs import Pair

_CODECS = {"JPEG": 70, "WEBP": 24, "AVIF": 6}
"""Each codec is chosen this often. WebP and AVIF are single frames of VP8 and AV1, so they stand for video too."""
_TWICE_SHARE = 0.15
_LARGEST_BLOCK = 16
_GRAIN_KEPT = 0.85


@dataclass(frozen=True)
class Damage:
    """The share of inputs that suffers each kind of damage. One input may suffer several."""

    faint_noise: float = 0.0
    grain: float = 0.0
    palette: float = 0.0
    compression: float = 0.0
    usual_quality: int = 60
    """Qualities run from 30 to 98, and this is the commonest."""
    jpeg_qualities: tuple[int, ...] = ()
    """If there are any, every input ends as an ordinary JPEG at one of these (ITSRN++ section 4 and Table VI)."""

    def __post_init__(self) -> None:
        check_numbers(0, 1, faint_noise=self.faint_noise, grain=self.grain)
        check_numbers(0, 1, palette=self.palette, compression=self.compression)
        check_numbers(30, 98, usual_quality=self.usual_quality)
        for quality in self.jpeg_qualities:
            check_numbers(1, 100, jpeg_qualities=quality)

    def __call__(self, pair: Pair, rng: Random) -> Pair:
        if rng.random() < self.faint_noise:
            pair = with_faint_noise(pair, rng)
        if rng.random() < self.grain:
            pair = with_grain(pair, rng)
        if rng.random() < self.palette:
            pair = with_small_palette(pair, rng)
        if rng.random() < self.compression:
            for _ in range(1 + (rng.random() < _TWICE_SHARE)):
                [codec] = rng.choices(list(_CODECS), list(_CODECS.values()))
                pair = compressed(pair, rng, round(rng.triangular(28, 99, self.usual_quality)), codec)
        if self.jpeg_qualities:
            pair = compressed(pair, rng, rng.choice(self.jpeg_qualities), full_chroma_share=0)
        return pair


def with_faint_noise(pair: Pair, rng: Random) -> Pair:
    """Add noise of a level or two, as translucent panels have.

    The truth gets the same noise enlarged bilinearly, which is what a gated network draws when it corrects nothing.
    """
    noise = _noise(rng, pair.small.width, rng.uniform(0.3, 2.2), colour_share=rng.choice([0, 0, 0.5, 1]))
    return _with_noise(pair, noise, Image.Resampling.BILINEAR)


def with_grain(pair: Pair, rng: Random) -> Pair:
    """Add film or sensor grain. The truth gets it enlarged smoothly, so that no lines are drawn into it.

    There it is also a little weaker, which offsets the urge to sharpen that a network learns from everything else.
    """
    noise = _noise(rng, pair.small.width, rng.uniform(2.5, 20), colour_share=rng.choice([0, rng.random()]))
    if radius := rng.choice([0, rng.uniform(0.3, 0.9)]):
        levels = Image.fromarray((noise + 128).round().clip(0, 255).astype(np.uint8))
        noise = np.asarray(levels.filter(ImageFilter.GaussianBlur(radius)), np.float32) - 128
    return _with_noise(pair, noise, Image.Resampling.BICUBIC, _GRAIN_KEPT)


def _noise(rng: Random, side: int, levels: float, colour_share: float) -> NDArray[np.float32]:
    normal = np.random.default_rng(rng.getrandbits(64)).standard_normal((side, side, 4), np.float32)
    return np.rint((normal[..., :1] + colour_share * normal[..., 1:]) * levels, dtype=np.float32)


def _with_noise(pair: Pair, noise: NDArray[np.float32], kernel: Image.Resampling, kept: float = 1.0) -> Pair:
    small = (np.asarray(pair.small) + noise).clip(0, 255)
    added = (kept * (small - np.asarray(pair.small))).astype(np.float32)
    enlarged = [Image.fromarray(added[..., channel]).resize(pair.truth.size, kernel) for channel in range(3)]
    truth = (np.asarray(pair.truth) + np.dstack([np.asarray(plane) for plane in enlarged])).round().clip(0, 255)
    return pair._replace(small=Image.fromarray(small.astype(np.uint8)), truth=Image.fromarray(truth.astype(np.uint8)))


def with_small_palette(pair: Pair, rng: Random) -> Pair:
    """Quantise the input as a GIF or a palette PNG does. A patch gets only a few of a whole image's 256 colours."""
    palette = pair.small.quantize(rng.randint(8, 40), rng.choice([Image.Quantize.MEDIANCUT, Image.Quantize.FASTOCTREE]))
    dither = Image.Dither.FLOYDSTEINBERG if rng.random() < 0.3 else Image.Dither.NONE
    return pair._replace(small=pair.small.quantize(palette=palette, dither=dither).convert("RGB"))


def compressed(pair: Pair, rng: Random, quality: int, codec: str = "JPEG", full_chroma_share: float = 0.2) -> Pair:
    """Pass the input through a lossy codec, with its block grid anywhere, since users crop."""
    left, top = rng.randrange(_LARGEST_BLOCK), rng.randrange(_LARGEST_BLOCK)
    padded = Image.fromarray(np.pad(np.asarray(pair.small), ((top, 0), (left, 0), (0, 0)), "reflect"))
    subsampling = "4:4:4" if rng.randrange(5) < 5 * full_chroma_share else "4:2:0"
    options: dict[str, dict[str, object]] = {
        "JPEG": {"subsampling": subsampling},
        "AVIF": {"speed": 9, "max_threads": 1},
    }
    padded.save(file := io.BytesIO(), codec, quality=quality, **options.get(codec, {}))
    return pair._replace(small=Image.open(file).convert("RGB").crop((left, top, *padded.size)))
