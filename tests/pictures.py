"""Generated images for the tests and the benchmarks."""

import string
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def page(width, height, seed=0, scale=1):
    """Text, a dark panel and a circle. With `scale`, the same page drawn that much larger."""
    rng, factor = Random(seed), 4
    image = Image.new("RGB", (width * factor, height * factor), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(13 * factor)
    draw.rectangle((0, height * 2 // 3 * factor, width * factor, height * factor), "#20242c")
    for y in range(2, height, 19):
        words = ("".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))) for _ in range(1 + width // 45))
        ink = "#e0e0e0" if y > height * 2 // 3 - 8 else rng.choice(["black", "black", "#1050c0"])
        draw.text((3 * factor, y * factor), " ".join(words), ink, font)
    draw.ellipse([edge * factor for edge in (width - 40, 10, width - 10, 40)], "#e04030", "black", factor)
    pixels = np.array(image.reduce(factor // scale))
    pixels.flags.writeable = False
    return pixels


def large_page(width, height, seed=0):
    tile = page(480, 285, seed)
    return np.ascontiguousarray(np.tile(tile, (-(-height // 285), -(-width // 480), 1))[:height, :width])


def noise(width, height, channels=3, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, channels), np.uint8)


def saved(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def levels_apart(first, second):
    assert first.shape == second.shape
    return int(np.abs(first.astype(int) - second).max())
