"""`crispzoom train`, `scenes` and `weights`."""

from __future__ import annotations

import importlib.util
import json
import os
from argparse import Namespace
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from engine.bundled import WEIGHTS
from engine.errors import CrispZoomError
from engine.files import atomic_write, check_free
from viewer.cli import arguments
from viewer.cli.terminal import Progress

if TYPE_CHECKING:
    from engine.training.loop import TrainingOptions


def add_commands(add: arguments.AddCommand) -> None:
    train = add("train", help="train a network")
    train.add_argument(
        "recipe", metavar="RECIPE", help="such as itsrn-fast or itsrn-paper; a wrong name lists them all"
    )
    train.add_argument("-o", "--output", required=True, type=Path, metavar="FILE", help="the checkpoint to write")
    train.add_argument(
        "--minutes",
        type=arguments.positive,
        metavar="N",
        help="the time budget; with a number of steps, it only stops the run",
    )
    train.add_argument("--resume", type=Path, metavar="FILE", help="go on from this checkpoint")
    train.add_argument("--teacher", type=Path, metavar="FILE", help="a larger ITSRN++ to distil")
    train.add_argument("--compile", action="store_true", help="fuse each step with torch.compile, for a GPU")
    add_training_options(train)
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

    _add_scene_options(scenes)
    for parser in (scenes, weights):
        parser.add_argument("--force", action="store_true", help="replace existing files")


def add_training_options(parser: arguments.Parser, needs_steps: bool = False) -> None:
    """Add the options that `train` and `ablate` share."""
    steps_help = "fit the learning rate's schedule to this many steps, and train for them"
    parser.add_argument("--steps", required=needs_steps, type=arguments.count, metavar="N", help=steps_help)
    set_help = "change a field of the recipe, such as reweighting=tanh or batch=4; a wrong name lists them all"
    parser.add_argument(
        "--set", action="append", default=[], type=arguments.setting, metavar="FIELD=VALUE", help=set_help
    )
    data_help = "a folder of images or pairs"
    parser.add_argument("--data", action="append", default=[], type=Path, metavar="DIR", help=data_help)
    parser.add_argument("--workers", type=arguments.count, metavar="N", help="processes that make batches")
    parser.add_argument("--force", action="store_true", help="replace existing files")
    _add_scene_options(parser)
    parser.add_device()


def _add_scene_options(parser: arguments.Parser) -> None:
    fonts_help = "draw scenes with the fonts in this folder instead of the system's"
    parser.add_argument("--fonts", action="append", default=[], type=Path, metavar="DIR", help=fonts_help)
    parser.add_argument("--seed", default=0, type=arguments.count, metavar="N")


def settings_of(options: Namespace) -> dict[str, str]:
    """Return what `--set` and `--steps` change in a recipe."""
    return dict(options.set) | ({} if options.steps is None else {"steps": str(options.steps)})


def training_options(options: Namespace, output: Path) -> TrainingOptions:
    from engine.models.devices import CPU, training_device
    from engine.training.loop import TrainingOptions

    device, workers = training_device(options.device), options.workers
    if workers is None:
        workers = 0 if device == CPU else min(12, (os.cpu_count() or 2) - 1)
    return TrainingOptions(output, device, seed=options.seed, workers=workers)


def _train(options: Namespace) -> None:
    require_extra()
    if not (options.resume and options.resume.resolve() == options.output.resolve()):
        check_free(options.output, options.force)
    from engine.models.checkpoint import Checkpoint
    from engine.training.data import TrainingData
    from engine.training.loop import Trainer
    from engine.training.settings import recipe_for

    recipe = recipe_for(options.recipe, settings_of(options), options.resume and Checkpoint.load(options.resume))
    how = replace(
        training_options(options, options.output),
        minutes=options.minutes,
        resume=options.resume,
        teacher=options.teacher,
        compiled=options.compile,
    )
    data = TrainingData(recipe.mixture, options.data, options.fonts)
    trainer = Trainer(recipe, data, how)
    run = trainer.run
    budget = f" for {run.budget_minutes - run.minutes:.3g} minutes" if run.budget_minutes else ""
    changes = f" ({', '.join(map('='.join, recipe.settings))})" if recipe.settings else ""
    print(
        f"Training {recipe.name}{changes} on {how.device.type}{budget} with {', '.join(data.description)}", flush=True
    )
    trainer.train()
    print(f"Saved {options.output}" + ("" if run.progress >= 1 else f"; go on with --resume {options.output}"))


def _scenes(options: Namespace) -> None:
    require_extra()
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


def require_extra() -> None:
    if not importlib.util.find_spec("freetype"):
        raise CrispZoomError('training needs the `train` extra: pip install ".[train]" in the checkout')
