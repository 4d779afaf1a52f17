"""Frames on the busiest part of each screenshot, as medians over the screenshots."""

import io
from collections import defaultdict
from statistics import median

import numpy as np
from PIL import Image

from engine import Zoom
from tests import pictures
from tests.benchmarks.common import busiest_corner, screenshot, seconds, table
from tests.benchmarks.yardstick import yardstick

HD, UHD = (1920, 1080), (3840, 2160)


def cases(path, options, peer):
    def fresh(pixels, x, y, scale, size, precise=False):
        (zoom := Zoom(pixels, options.method, options.device, precise)).render(x, y, scale, *size)
        return zoom

    pixels = screenshot(path, at_least=(496, 270))
    x, y = busiest_corner(pixels[:, :-16], 480, 270)
    typed = pixels.copy()
    typed[y + 120 : y + 136, x + 230 : x + 240] ^= 255
    yield "SPAN-sized network", seconds(peer)
    yield "First frame at x4", seconds(fresh, pixels, x, y, 4, HD)
    zoom = fresh(pixels, x, y, 4, HD)
    yield "Zoom to x4.3", seconds(zoom.render, x + 3.3, y + 2.1, 4.3, *HD)
    yield "Keystroke", seconds(lambda: (zoom.update(typed), zoom.render(x + 3.3, y + 2.1, 4.3, *HD)))
    yield "Pan by 40 pixels", seconds(zoom.render, x + 3.3 + 40 / 4.3, y + 2.1, 4.3, *HD)
    yield "Zoom to x32", seconds(zoom.render, x + 210, y + 118, 32, *HD)
    yield "First frame at x4 in fp32", seconds(fresh, pixels, x, y, 4, HD, True)

    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=75)
    yield "First frame at x4, JPEG at quality 75", seconds(fresh, np.asarray(Image.open(file)), x, y, 4, HD)
    yield "First frame at x4, nothing flat", seconds(fresh, pictures.noise(480, 270), 0, 0, 4, HD)
    wide = screenshot(path, at_least=(1536, 864))
    yield "First frame at x1.25", seconds(fresh, wide, *busiest_corner(wide, 1536, 864), 1.25, HD)
    x, y = busiest_corner(wide, 960, 540)
    yield "First 4K frame at x4", seconds(fresh, wide, x, y, 4, UHD)
    yield "4K zoom to x4.3", seconds(fresh(wide, x, y, 4, UHD).render, x + 3.3, y + 2.1, 4.3, *UHD)


def run(options):
    times, peer = defaultdict(list), yardstick()
    list(cases(options.screens[0], options, peer))  # Loads the weights and the kernels.
    for path in options.screens:
        for name, taken in cases(path, options, peer):
            times[name].append(taken)
    baseline = median(times["SPAN-sized network"])
    rows = [
        (name, f"{1e3 * median(all_):.1f}", f"{1e3 * max(all_):.1f}", f"{baseline / median(all_):.1f}")
        for name, all_ in times.items()
    ]
    return table(("Frame", "Median ms", "Slowest ms", "Times as fast"), rows)
