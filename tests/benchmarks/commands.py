"""Whole commands, start-up included, each at a usual size and at ten times that."""

import subprocess
import sys
import time

from engine.models.checkpoint import Checkpoint
from tests import pictures
from tests.benchmarks.common import screenshot, seconds, table
from tests.xserver import ROOT

# The child reads its own peak memory: what `wait4` reports would start from this process's.
PROGRAM = "import sys, viewer.cli; s = viewer.cli.main(); print(open('/proc/self/status').read()); sys.exit(s)"


def measured(*words):
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", PROGRAM, *map(str, words)], cwd=ROOT, text=True)
    kilobytes = int(output.partition("VmHWM:")[2].split()[0])
    return f"{time.perf_counter() - start:.1f} s, {kilobytes * 1024 / 1e6:.0f} MB"


PILLOW = """import sys, PIL.Image
image = PIL.Image.open(sys.argv[1])
image.resize((2 * image.width, 2 * image.height), PIL.Image.Resampling.BICUBIC).save(sys.argv[2])"""


def quickest(*words):
    """Return the least wall time of three runs of Python with these arguments."""
    command = [sys.executable, *map(str, words)]
    return min(seconds(lambda: subprocess.run(command, cwd=ROOT, check=True)) for _ in range(3))


def ratio_rows(small, large, method, output):
    upscale = ("main.py", "upscale", "-o", output, "--force", "--method", method, "--scale")
    for name, ours, theirs in (
        ("x4 of 384x216, against `import torch`", (*upscale, 4, small), ("-c", "import torch")),
        ("x2 of a 4K screenshot, against Pillow's bicubic", (*upscale, 2, large), ("-c", PILLOW, large, output)),
    ):
        taken, other = quickest(*ours), quickest(*theirs)
        yield name, f"{taken:.2f} s", f"{other:.2f} s", f"{taken / other:.2f}"


def run(options):
    scratch, screens = options.scratch, options.screens

    def image(width, height, index=0, folder="."):
        pixels = screenshot(screens[(len(screens) // 2 + index) % len(screens)], (width, height))[:height, :width]
        return pictures.saved(scratch / folder / f"{width}x{height}-{index}.png", pixels)

    def folder(count, width, height):
        return [image(width, height, index, f"{count}-{width}") for index in range(count)][0].parent  # noqa: RUF015

    def upscale(path, method=options.method):
        return measured("upscale", path, "-o", f"{scratch / 'out'}/", "--scale", 2, "--method", method, "--force")

    def compare(width, height):
        words = ("--reference", image(2 * width, 2 * height), "--method", options.method)
        return measured("compare", image(width, height), *words)

    def evaluate(count):
        return measured("eval", folder(count, 1280, 720), "--scale", 2, "--method", options.method)

    def train(recipe):
        measured("train", recipe, "--steps", 1, "-o", scratch / f"warm-{recipe}.safetensors")  # This compiles kernels.
        measured("train", recipe, "--minutes", 0.25, "-o", output := scratch / f"{recipe}.safetensors")
        return f"{(run := Checkpoint.load(output).runs[-1]).steps / run.minutes / 60:.1f} steps a second"

    upscale(image(32, 32))  # Compiles what has not been compiled.
    compare(32, 32)
    rows = [
        ("`upscale` x2, a 32x32 icon / 100x100", upscale(image(32, 32)), upscale(image(100, 100))),
        ("`upscale` x2, a 4K screenshot / 83 megapixels", upscale(image(3840, 2160)), upscale(image(12_144, 6830))),
        ("`upscale` x2, 20 / 200 files of 800x600", upscale(folder(20, 800, 600)), upscale(folder(200, 800, 600))),
        (
            "`upscale` x2 with LNFSR, 400x300 / 1265x949",
            upscale(image(400, 300), "lnfsr"),
            upscale(image(1265, 949), "lnfsr"),
        ),
        ("`compare` at x2, 960x540 / 3036x1708", compare(960, 540), compare(3036, 1708)),
        ("`eval` at x2, 10 / 100 files of 1280x720", evaluate(10), evaluate(100)),
        ("`train itsrn-fast` / `lnfsr-x4`", train("itsrn-fast"), train("lnfsr-x4")),
    ]
    ratios = ratio_rows(image(384, 216), image(3840, 2160), options.method, scratch / "ratio.png")
    return [*table(("Command", "First", "Second"), rows), "", *table(("`upscale`", "Ours", "Other", "Ratio"), ratios)]
