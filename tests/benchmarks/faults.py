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


def tint(enlarge):
    """Return the percentage of pixels with a visible colour, in grey text that was drawn with subpixel fringes."""
    shares = []
    for size, (ink, paper) in product((11, 13, 16), (("black", "white"), ("#e0e0e0", "#202020"))):
        thirds = np.asarray(text(size, ink, paper, 3).convert("L").reduce((1, 3)), float)
        pixels = ndimage.uniform_filter1d(thirds, 3, axis=1).reshape(len(thirds), -1, 3)
        shares.append((np.ptp(enlarge(pixels.round().astype(np.uint8)), axis=2) > 12).mean())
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
    "Dents in a straight border, levels": dents,
    "Fine detail in film grain, times bicubic's": worms,
    "Fine detail in blurred-out text, times bicubic's": unblurring,
    "JPEG noise between letters, levels": scratches,
}
