"""`crispzoom ablate`: trains the variants of a paper's table alike, and prints the table."""

from __future__ import annotations

import functools
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import CrispZoomError
from engine.evaluation import tables
from engine.evaluation.datasets import Dataset, plan_cases
from engine.evaluation.protocols import PROTOCOLS
from engine.methods import LabelledMethod
from engine.steps import finish
from viewer.cli import arguments, training
from viewer.cli.terminal import Progress, print_table

if TYPE_CHECKING:
    from engine.models.checkpoint import Checkpoint
    from engine.training.ablations import Ablation


def add_commands(add: arguments.AddCommand) -> None:
    parser = add("ablate", help="train the variants of a paper's table for equal steps, and print the table")
    parser.add_argument("tables", nargs="+", metavar="TABLE", help="itsrn-1, itsrn-2, itsrn-3, lnfsr-1 or lnfsr-2")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="a folder for the checkpoints")
    parser.add_argument("--recipe", help="the one that the variants change (default: itsrn-fast or lnfsr-x2)")
    test_help = "references to score the variants on; repeat for several (default: held-out training pairs)"
    parser.add_argument("--test", action="append", default=[], metavar="[LABEL=]HR_DIR", help=test_help)
    training.add_training_options(parser, needs_steps=True)
    parser.add_table_forms()
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> None:
    """Everything that could be refused is looked at before the first variant trains."""
    training.require_extra()
    from engine.training.ablations import ABLATIONS, checkpoint_path, earlier_training, train_variant
    from engine.training.data import TrainingData

    if unknown := [name for name in options.tables if name not in ABLATIONS]:
        raise CrispZoomError(f"no such table: {unknown[0]}; choose from {', '.join(ABLATIONS)}")
    ablations, settings = [ABLATIONS[name] for name in options.tables], training.settings_of(options)
    recipes = [ablation.recipes(options.recipe, settings) for ablation in ablations]
    datasets = [Dataset.from_folder(folder) for folder in options.test]
    plan_cases(datasets, [], [])
    data_for = functools.cache(lambda mixture: TrainingData(mixture, options.data, options.fonts))
    jobs = {}
    for recipe in (recipe for group in recipes for recipe in group):
        path = checkpoint_path(options.output, recipe)
        job = recipe, data_for(recipe.mixture), training.training_options(options, path)
        jobs[path] = (*job, None if options.force else earlier_training(*job))

    with redirect_stdout(sys.stderr):
        trained = {path: train_variant(*job) for path, job in jobs.items()}
    for index, (ablation, group) in enumerate(zip(ablations, recipes, strict=True)):
        paths = [checkpoint_path(options.output, recipe) for recipe in group]
        table = _table(ablation, {path: trained[path] for path in paths}, datasets, options.device)
        print_table("\n" * bool(index) + (options.table_form or tables.as_text)(table))


def _table(ablation: Ablation, trained: dict[Path, Checkpoint], datasets: list[Dataset], device: str) -> tables.Table:
    from engine.evaluation.comparison import score_cases

    labels, runs = [variant.label for variant in ablation.variants], [each.runs[-1] for each in trained.values()]
    counts = [tables.Cell((each.weight_count,)) for each in trained.values()]
    columns = [tables.Column("", "Weights", counts, (",",), ranked=False)]
    shared = [f"{key}={text}" for key, text in runs[0].settings.items() if all(key in run.settings for run in runs)]
    recipe = " ".join([runs[0].recipe, *(each for each in shared if not each.startswith("steps="))])
    caption = f"{ablation.title}, with {recipe} trained for {runs[0].steps:,} steps from seed {runs[0].seed}."
    if datasets:
        scale = getattr(next(iter(trained.values())).network.config, "scale", ablation.scale)  # An LNFSR has only one.
        methods = [LabelledMethod(str(path), label) for path, label in zip(trained, labels, strict=True)]
        with Progress(1) as progress:
            steps = score_cases(plan_cases(datasets, [scale], methods), device, PROTOCOLS[ablation.protocol])
            columns += tables.score_columns(finish(steps, progress.within))
        caption += f" {tables.score_caption(ablation.protocol)}"
    else:
        for case in runs[0].validation:
            columns.append(tables.Column("", case, [tables.Cell((run.validation[case],)) for run in runs], ("+.2f",)))
        caption += " Ours are gains over bicubic in dB on held-out pairs, and the paper's are PSNR in dB / SSIM."
    for index, dataset in enumerate(ablation.datasets):
        published = [tables.Cell(variant.published[index]) for variant in ablation.variants]
        columns.append(tables.Column("Paper", f"{dataset} ×{ablation.scale}", published))
    return tables.Table("Variant", labels, columns, caption)
