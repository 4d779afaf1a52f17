"""What frames ask of a GPU: launches, transfers and device memory, and their time beside plain torch on that GPU.

The counts hold for any device. Vulkan's software driver takes minutes to give them, and its times mean nothing.
"""

from dataclasses import replace

from engine.backends.gpu.device import open_device
from engine.backends.painter import Work
from engine.backends.registry import BACKENDS
from engine.geometry import Rect
from engine.methods import load_method
from engine.viewport import Viewport
from tests.benchmarks.common import busiest_corner, screenshot, seconds, table

HEADING = "Frame", "Launches", "Uploaded MB", "Read back MB", "Touched MB"


def paint(painter, view, rect=None):
    rect = rect or view.frame_rect
    list(painter.paint(view, [cell & rect for cell in rect.grid_cells(*painter.tile_size(view))]))


def frames(make_painter, pixels, sizes):
    """Yield the name of each frame and the work of painting it, copy back included."""
    for name, (width, height) in sizes.items():
        (x, y), own = busiest_corner(pixels, width // 4, height // 4), pixels.copy()
        painter, nearer = make_painter(own, Work()), Viewport.of(x + 3.3, y + 2.1, 4.3, width, height)
        letter = Rect.of_size(10, 16, x + 230, y + 120)

        def keystroke(own=own, painter=painter, nearer=nearer, letter=letter):
            own[letter.slices] ^= 255
            paint(painter, nearer, nearer.frame_over(painter.forget(letter)))

        yield f"{name}, first at x4", (paint, painter, Viewport.of(x, y, 4, width, height))
        yield f"{name}, zoom to x4.3", (paint, painter, nearer)
        yield f"{name}, keystroke", (keystroke,)


def run(options):
    method, device = load_method(options.method), "vulkan" if options.device == "cpu" else options.device
    backends = [backend for backend in BACKENDS if backend.device == device and backend.supports(method)]
    pixels = screenshot(options.screens[len(options.screens) // 2], at_least=(960, 540))
    sizes = {"1080p": (1920, 1080)} | ({} if options.counts_only else {"4K": (3840, 2160)})
    traffic, rows = open_device(device).traffic, {}
    for backend in backends:
        make_painter = backend.prepare(method, True)
        for _, work in () if options.counts_only else frames(make_painter, pixels, sizes):
            seconds(*work)  # This lets the device's memory grow and its clocks rise.
        for name, work in frames(make_painter, pixels, sizes):
            before, taken = replace(traffic), seconds(*work)
            launches, *sizes_in_bytes = (value - getattr(before, field) for field, value in vars(traffic).items())
            row = rows.setdefault(name, [name, launches, *(f"{size / 1e6:.4g}" for size in sizes_in_bytes)])
            row += [] if options.counts_only else [f"{1e3 * taken:.1f}"]
    times = [] if options.counts_only else [f"{backend.name}, ms" for backend in backends]
    return table((*HEADING, *times), rows.values())
