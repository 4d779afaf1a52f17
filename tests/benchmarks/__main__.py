"""The benchmarks: `python -m tests.benchmarks NAME [FOLDER]`. They print Markdown tables and assert nothing."""

import argparse
import importlib
import tempfile
from pathlib import Path

from engine.images import images_in
from tests import pictures

BENCHMARKS = {
    "frames": "frames of Zoom beside a SPAN-sized network",
    "stages": "how near the kernels come to the processor's limit, and what is outside them",
    "gpu": "launches, transfers, memory traffic and time of frames on a GPU",
    "window": "launch, repaints, rest and memory of the real window",
    "sets": "delays and memory of the window with a hundred 2K images and five folders of results",
    "live": "delay, frame rate, rest and memory of the live magnifier",
    "commands": "upscale, compare, eval and training, at two sizes",
    "fidelity": "overshoot, tint, dents, invented detail, and look-alike characters under Tesseract",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument(
        "name", choices=BENCHMARKS, help="; ".join(f"{name}: {text}" for name, text in BENCHMARKS.items())
    )
    parser.add_argument("folder", nargs="?", type=Path, help="of screenshots (default: generated pages)")
    parser.add_argument("--method", default="itsrn-fast")
    parser.add_argument("--device", default="cpu", help="for `frames` and `gpu`")
    parser.add_argument("--counts-only", action="store_true", help="run `gpu` once at 1080p, for a software driver")
    parser.add_argument("--minutes", type=float, default=1, help="how long `live` watches its memory")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        generated = (
            pictures.saved(Path(scratch, "pages", f"{n}.png"), pictures.large_page(1920, 1080, n)) for n in range(5)
        )
        options.screens = images_in(options.folder) if options.folder else list(generated)
        print("\n".join(importlib.import_module(f"tests.benchmarks.{options.name}").run(options)))
