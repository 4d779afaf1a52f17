"""Whether the zoom tells the truth: no overshoot, no invented characters, and none of the faults in `faults`.

Needs Tesseract and the DejaVu and Liberation fonts.
"""

import io
import subprocess
from functools import partial
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from engine import Zoom
from engine.training.scenes import Canvas
from engine.training.scenes.canvas import Box
from engine.training.scenes.pixel_art import draw_pixel_art
from tests.benchmarks.common import screenshot, table
from tests.benchmarks.faults import FAULTS

LOOK_ALIKES = ["0", "O", "1", "l", "I", "3", "8", "5", "6", "rn", "m"]
FONTS = ["DejaVuSans.ttf", "DejaVuSansMono.ttf", "LiberationSans-Regular.ttf", "LiberationSerif-Regular.ttf"]
SCALE = 4


def enlarged(pixels, method):
    return Zoom(pixels, method).render(0, 0, SCALE, SCALE * pixels.shape[1], SCALE * len(pixels))


def overshoot(pixels, method):
    """The share of output pixels more than 16 levels outside the range of their 3x3 source neighbours."""
    low, high = (
        extreme(pixels, (3, 3, 1)).astype(int).repeat(SCALE, 0).repeat(SCALE, 1)
        for extreme in (ndimage.minimum_filter, ndimage.maximum_filter)
    )
    result = enlarged(pixels, method)
    return ((result < low - 16) | (result > high + 16)).any(-1).mean()


def pixel_art(rng):
    (canvas := Canvas(96)).fill(box := Box(0, 0, 96, 96), grey := (rng.randint(0, 255),) * 3)
    draw_pixel_art(canvas, rng, box, grey)
    return np.asarray(canvas.screen)


def look_alikes(rng, font, size, kind):
    """Lines of them, and the text. A reduced page is drawn twice as large first."""
    factor = 2 if kind == "reduced" else 1
    lines = [" ".join("".join(rng.choices(LOOK_ALIKES, k=5)) for _ in range(4)) for _ in range(6)]
    image = Image.new("RGB", (24 * size * factor, 13 * size * factor), "white")
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text(
            (4 * factor, (2 * row + 0.5) * size * factor // 1), line, "black", ImageFont.truetype(font, size * factor)
        )
    image = image.resize((24 * size, 13 * size), Image.Resampling.BICUBIC)
    if kind == "JPEG":
        image.save(file := io.BytesIO(), "JPEG", quality=75)
        image = Image.open(file)
    return np.asarray(image), "".join("".join(lines).split())


def read(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    command = ["tesseract", "-", "-", "--psm", "6", "-c", "load_system_dawg=0", "-c", "load_freq_dawg=0"]
    return "".join(
        subprocess.run(command, input=file.getvalue(), capture_output=True, check=True).stdout.decode().split()
    )


def edit_distance(first, second):
    row = list(range(len(second) + 1))
    for count, letter in enumerate(first, 1):
        previous, row = row, [count]
        for index, other in enumerate(second):
            row.append(min(row[-1] + 1, previous[index + 1] + 1, previous[index] + (letter != other)))
    return row[-1]


def run(options):
    rng, methods, rows = Random("fidelity"), ("bicubic", options.method), []
    contents = {
        "generated dithering, bevels and sprites": [pixel_art(rng) for _ in range(60)],
        "the screenshots": [screenshot(path)[:720, :1280] for path in options.screens],
    }
    for name, images in contents.items():
        rows.append(
            (f"Overshoot on {name}", *(f"{np.mean([overshoot(i, method) for i in images]):.2%}" for method in methods))
        )
    for name, measure in FAULTS.items():
        rows.append((name, *(f"{measure(partial(enlarged, method=method)):.2f}" for method in methods)))
    for kind in ("native", "reduced", "JPEG"):
        pages = [look_alikes(rng, font, size, kind) for font in FONTS for size in range(8, 14)]
        errors = (
            sum(edit_distance(read(enlarged(pixels, method)), text) for pixels, text in pages) for method in methods
        )
        rows.append(
            (f"Character errors, {kind}", *(f"{count / sum(len(text) for _, text in pages):.1%}" for count in errors))
        )
    return table(("At x4", *methods), rows)
