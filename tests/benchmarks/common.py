import time

import numpy as np

from engine.images import flatten, read_image


def table(heading, rows):
    return [f"| {' | '.join(map(str, row))} |" for row in (heading, ["---"] * len(heading), *rows)]


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def screenshot(path, at_least=(0, 0)):
    """Repeated, if it is smaller than `at_least`."""
    pixels = flatten(read_image(path))
    extra = [max(0, wanted - side) for wanted, side in zip(at_least[::-1], pixels.shape, strict=False)]
    return np.pad(pixels, ((0, extra[0]), (0, extra[1]), (0, 0)), "wrap")


def busiest_corner(pixels, width, height):
    """Of the rectangle with the most edges."""
    edges = np.abs(np.diff(pixels[..., 1].astype(np.int16), axis=1, prepend=0)) > 16
    edges[:, 0] = False
    sums = np.pad(edges.cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    counts = sums[height:, width:] + sums[:-height, :-width] - sums[height:, :-width] - sums[:-height, width:]
    top, left = np.unravel_index(counts.argmax(), counts.shape)
    return int(left), int(top)
