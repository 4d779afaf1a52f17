"""`crispzoom train`, `scenes` and `weights`."""

import importlib.util
import json
import os
from argparse import Namespace
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from random import Random

from engine.bundled import WEIGHTS
from engine.errors import CrispZoomError
from engine.files import atomic_write, check_free
from viewer.cli import arguments
from viewer.cli.terminal import Progress


def add_commands(add: arguments.AddCommand) -> None:
    train = add("train", help="train a network")
    train.add_argument(
        "recipe", metavar="RECIPE", help="such as itsrn-fast or itsrn-paper; a wrong name lists them all"
    )
    train.add_argument("-o", "--output", required=True, type=Path, metavar="FILE", help="the checkpoint to write")
    train.add_argument("--minutes", type=arguments.positive, metavar="N", help="the time budget")
    train.add_argument(
        "--data", action="append", default=[], type=Path, metavar="DIR", help="a folder of images or pairs"
    )
    train.add_argument("--resume", type=Path, metavar="FILE", help="go on from this checkpoint")
    train.add_argument("--teacher", type=Path, metavar="FILE", help="a larger ITSRN++ to distil")
    train.add_argument("--workers", type=arguments.count, metavar="N", help="processes that make batches")
    train.add_device()
    train.set_defaults(run=_train)

    scenes = add("scenes", help="write generated training pairs")
    scenes.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    scenes.add_argument("--count", default=16, type=arguments.count, metavar="N")
    scenes.add_argument("--browser", action="store_true", help="web pages drawn by Chromium, for `train --data`")
    scenes.set_defaults(run=_scenes)

    weights = add("weights", help="describe a checkpoint, or write a compact copy of it")
    weights.add_argument("checkpoint", type=Path, metavar="FILE", help="or a shipped one's name, such as itsrn-fast")
    weights.add_argument("-o", "--output", type=Path, metavar="FILE", help="write it in fp16, without optimiser state")
    weights.set_defaults(run=_weights)

    for parser in (train, scenes):
        fonts_help = "draw scenes with the fonts in this folder instead of the system's"
        parser.add_argument("--fonts", action="append", default=[], type=Path, metavar="DIR", help=fonts_help)
        parser.add_argument("--seed", default=0, type=arguments.count, metavar="N")
    for parser in (train, scenes, weights):
        parser.add_argument("--force", action="store_true", help="replace existing files")


def _train(options: Namespace) -> None:
    _require_extra()
    if not (options.resume and options.resume.resolve() == options.output.resolve()):
        check_free(options.output, options.force)
    from engine.models.devices import CPU, training_device
    from engine.training.data import TrainingData
    from engine.training.loop import Trainer, TrainingOptions
    from engine.training.recipes import RECIPES

    if (recipe := RECIPES.get(options.recipe)) is None:
        raise CrispZoomError(f"no such recipe: {options.recipe}; choose from {', '.join(RECIPES)}")
    device, workers = training_device(options.device), options.workers
    if workers is None:
        workers = 0 if device == CPU else min(12, (os.cpu_count() or 2) - 1)
    data = TrainingData(recipe.mixture, options.data, options.fonts)
    settings = TrainingOptions(
        options.output, device, options.minutes, options.resume, options.seed, workers, teacher=options.teacher
    )
    trainer = Trainer(recipe, data, settings)
    run = trainer.run
    budget = f" for {run.budget_minutes - run.minutes:.3g} minutes" if run.budget_minutes else ""
    print(f"Training {recipe.name} on {device.type}{budget} with {', '.join(data.description)}", flush=True)
    trainer.train()
    print(f"Saved {options.output}" + ("" if run.progress >= 1 else f"; go on with --resume {options.output}"))


def _scenes(options: Namespace) -> None:
    _require_extra()
    from engine.training.browser import browser_pairs
    from engine.training.scenes import FontLibrary, scene_pairs

    pairs = (browser_pairs if options.browser else scene_pairs)(
        Random(options.seed), FontLibrary(options.fonts), options.count
    )
    with Progress(options.count) as progress, closing(pairs):
        for number, pair in enumerate(pairs):
            for scale, encoded in pair.items():
                check_free(path := options.output / f"{number:04}-x{scale}.png", options.force)
                with atomic_write(path) as file:
                    file.write(encoded)
            progress.next()


def _weights(options: Namespace) -> None:
    from engine.models.checkpoint import Checkpoint

    shipped = WEIGHTS / f"{options.checkpoint.name}.safetensors"
    checkpoint = Checkpoint.load(
        shipped if shipped.exists() and not options.checkpoint.exists() else options.checkpoint
    )
    if options.output:
        check_free(options.output, options.force)
        checkpoint.save(options.output, compact=True)
        checkpoint = Checkpoint.load(options.output)
    description = {"weights": checkpoint.weight_count, "hash": checkpoint.digest}
    details = {"config": asdict(checkpoint.network.config), "runs": [asdict(run) for run in checkpoint.runs]}
    print(json.dumps(description | details, indent=2))


def _require_extra() -> None:
    if not importlib.util.find_spec("freetype"):
        raise CrispZoomError('training needs the `train` extra: pip install ".[train]" in the checkout')
