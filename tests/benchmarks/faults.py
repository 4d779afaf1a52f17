"""Measures of faults that an eye finds at once and PSNR hardly sees. Each takes a function that enlarges by four."""

import io
from itertools import product

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage

WORDS = "Minimum fill: 38 jobs, quartz & wax"


def text(size, ink, paper, factor=1):
    """Draw three lines, `factor` times larger than on the screen."""
    draw = ImageDraw.Draw(image := Image.new("RGB", (150 * factor, 60 * factor), paper))
    for line in range(3):
        draw.text((2 * factor, (2 + 19 * line) * factor), WORDS[6 * line :], ink, ImageFont.load_default(size * factor))
    return image


def with_fringes(size, ink, paper):
    """Draw the text as a subpixel renderer does, in which each channel has its own coverage."""
    thirds = np.asarray(text(size, "white", "black", 3).convert("L").reduce((1, 3))) / 255
    coverage = ndimage.uniform_filter1d(thirds, 3, axis=1).reshape(len(thirds), -1, 3)
    return (paper + coverage * np.subtract(ink, paper)).round().astype(np.uint8)


def tint(enlarge):
    """Return the percentage of pixels with a visible colour, in grey text that was drawn with subpixel fringes."""
    pages = [with_fringes(size, *colours) for size, colours in product((11, 13, 16), ((0, 255), (224, 32)))]
    return 100 * np.mean([np.ptp(enlarge(page), axis=2) > 12 for page in pages])


def mottling(enlarge):
    """Return the percentage of pixels that are visibly no blend of ink and paper, in coloured subpixel text."""
    shares = []
    for size, (ink, paper) in product((11, 13, 16), (((51, 102, 204), 255), ((240, 140, 60), 32))):
        offsets, axis = enlarge(with_fringes(size, ink, paper)) - float(paper), np.subtract(ink, paper)
        shares.append((np.linalg.norm(np.cross(offsets, axis), axis=2) > 12 * np.linalg.norm(axis)).mean())
    return 100 * np.mean(shares)


def dents(enlarge):
    """Return how many levels the side of a box strays along its length at worst, on a faintly noisy panel."""
    rng, strays = np.random.default_rng(1), []
    for paper, step, thickness in product((40, 235), (25, 80), (1, 2)):
        panel = np.full((120, 120), float(paper))
        panel[10:-10, 10:-10] += step if paper < 128 else -step
        panel[10 + thickness : -10 - thickness, 10 + thickness : -10 - thickness] = paper
        result = enlarge(np.dstack([(panel + rng.normal(0, 1.1, panel.shape)).round().astype(np.uint8)] * 3))[..., 1]
        for side in (result[24:64, 80:-80], result.T[24:64, 80:-80]):
            strays.append(np.abs(side - np.median(side, axis=1)[:, None]).max())
    return np.mean(strays)


def fine_detail(image):
    """Return the strength of what is finer than the source's pixels."""
    grey = np.asarray(image, float).mean(-1)
    return (grey - ndimage.gaussian_filter(grey, 1.2))[8:-8, 8:-8].std()


def against_bicubic(enlarge, images):
    smooth = [image.resize((4 * image.width, 4 * image.height), Image.Resampling.BICUBIC) for image in images]
    return np.mean([fine_detail(enlarge(np.asarray(a))) / fine_detail(b) for a, b in zip(images, smooth, strict=True)])


def worms(enlarge):
    """Return the fine detail in film grain, as a multiple of bicubic's."""
    rng = np.random.default_rng(2)
    fields = [ndimage.gaussian_filter(rng.normal(tone, 30, (80, 80, 3)), (0.45, 0.45, 1)) for tone in (50, 110, 180)]
    return against_bicubic(enlarge, [Image.fromarray(field.clip(0, 255).astype(np.uint8)) for field in fields])


def unblurring(enlarge):
    """Return the same for text that was blurred to hide it."""
    return against_bicubic(enlarge, [text(14, "black", "white").filter(ImageFilter.GaussianBlur(r)) for r in (2.5, 4)])


def unpixelating(enlarge):
    """Return the most levels by which the inside of a block changes, in text that was pixelated to hide it."""
    changes = []
    for block in (5, 6, 10):
        means = np.asarray(text(16, "black", "white").reduce(block))
        blocks = enlarge(means.repeat(block, 0).repeat(block, 1)).reshape(len(means), 4 * block, -1, 4 * block, 3)
        changes.append(np.abs(blocks[:, 6:-6, :, 6:-6].astype(int) - means[:, None, :, None]).max())
    return max(changes)


def photograph(rng, side=256):
    """Draw shaded, textured discs that overlap, as a lens sees them. They have the statistics of a natural scene."""
    picture, (rows, columns) = np.full((side, side, 3), 128.0), np.mgrid[:side, :side]
    for radius in np.geomspace(side / 3, 5, 120):
        x, y = rng.uniform(0, side, 2)
        shading = ((columns - x) * rng.normal() + (rows - y) * rng.normal()) * 20 / radius
        inside = np.hypot(columns - x, rows - y) < radius
        picture[inside] = rng.uniform(30, 220) + rng.normal(0, 18, 3) + shading[inside, None]
    texture = sum(ndimage.gaussian_filter(rng.normal(0, 8 * size, (side, side)), size) for size in (1, 2, 4, 8))
    focused = ndimage.gaussian_filter(picture + texture[..., None], (*[rng.uniform(1, 2.5)] * 2, 0))
    return Image.fromarray((focused + rng.normal(0, 1, focused.shape)).round().clip(0, 255).astype(np.uint8))


def hardening(enlarge):
    """Return the error on soft photographs that were reduced by four, as a multiple of bicubic's."""
    rng, ratios = np.random.default_rng(3), []
    for truth in (photograph(rng) for _ in range(6)):
        small = truth.resize((truth.width // 4, truth.height // 4), Image.Resampling.BICUBIC)
        ours, bicubic = enlarge(np.asarray(small)), small.resize(truth.size, Image.Resampling.BICUBIC)
        ratios.append(np.std(np.asarray(truth, float) - ours) / np.std(np.asarray(truth, float) - bicubic))
    return np.mean(ratios)


def scratches(enlarge):
    """Return the mean error in levels on the paper between the letters of text that was saved as JPEG at 45."""
    errors = []
    for size in (12, 16):
        truth = text(size, "black", "#f0f0f0", 4)
        truth.reduce(4).save(file := io.BytesIO(), "JPEG", quality=45)
        paper = ndimage.minimum_filter(np.asarray(truth)[..., 0], 7) == 0xF0
        errors.append(np.abs(enlarge(np.asarray(Image.open(file))).astype(int) - 0xF0)[paper].mean())
    return np.mean(errors)


FAULTS = {
    "Tint on grey subpixel text, % of pixels": tint,
    "Stray hues in coloured subpixel text, % of pixels": mottling,
    "Dents in a straight border, levels": dents,
    "Fine detail in film grain, times bicubic's": worms,
    "Fine detail in blurred-out text, times bicubic's": unblurring,
    "Change inside the blocks of pixelated text, levels": unpixelating,
    "Error on soft photographs, times bicubic's": hardening,
    "JPEG noise between letters, levels": scratches,
}
