"""The papers' ablation tables: which variants each has, what the paper found, and how to train them alike."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from engine.errors import CrispZoomError
from engine.models.checkpoint import Checkpoint
from engine.training.data import TrainingData
from engine.training.loop import Trainer, TrainingOptions
from engine.training.recipes import RECIPES, STEPS, Recipe
from engine.training.settings import with_settings


@dataclass(frozen=True)
class Variant:
    label: str
    settings: Mapping[str, str]
    published: tuple[tuple[float, float], ...]
    """The paper's PSNR and SSIM on each of its table's data sets."""


@dataclass(frozen=True)
class Ablation:
    title: str
    default_recipe: str
    scale: int
    protocol: str
    datasets: tuple[str, ...]
    """These are the paper's test sets."""
    variants: tuple[Variant, ...]

    def recipes(self, name: str | None, settings: Mapping[str, str]) -> list[Recipe]:
        """Return each variant's recipe. All start from the named one, with these settings."""
        usual = RECIPES[self.default_recipe]
        fitting = {key: each for key, each in RECIPES.items() if type(each.network) is type(usual.network)}
        if (base := fitting.get(name or usual.name)) is None:
            raise CrispZoomError(f"{self.title} cannot start from {name}; choose from {', '.join(fitting)}")
        base = with_settings(base, settings)
        if varied := [key for key, _ in base.settings if any(key in variant.settings for variant in self.variants)]:
            raise CrispZoomError(f"{varied[0]} is what {self.title} varies, and cannot be set")
        return [with_settings(base, variant.settings) for variant in self.variants]


_FULL_ITSRN = (31.66, 0.9597), (27.84, 0.9149)
_FULL_LNFSR = Variant("All three blocks and all layers", {}, ((37.90, 0.9603),))

ABLATIONS = {
    "itsrn-1": Ablation(
        "ITSRN++ Table I (the upsampler)",
        *("itsrn-fast", 4, "screen", ("SCI2K", "SCID")),
        (
            Variant("Only V (bilinear)", {"upsampler": "bilinear"}, ((28.03, 0.9275), (24.35, 0.8498))),
            Variant("Concatenation (LIIF)", {"upsampler": "liif"}, ((31.25, 0.9571), (27.37, 0.9073))),
            Variant("Modulation", {}, _FULL_ITSRN),
        ),
    ),
    "itsrn-2": Ablation(
        "ITSRN++ Table II (the reweighting function)",
        *("itsrn-fast", 4, "screen", ("SCI2K", "SCID")),
        (
            Variant("sin", {}, _FULL_ITSRN),
            Variant("tanh", {"reweighting": "tanh"}, ((31.42, 0.9587), (27.67, 0.9135))),
            Variant("sigmoid", {"reweighting": "sigmoid"}, ((31.36, 0.9585), (27.58, 0.9120))),
            Variant("softmax", {"reweighting": "softmax"}, ((31.29, 0.9578), (27.52, 0.9113))),
        ),
    ),
    "itsrn-3": Ablation(
        "ITSRN++ Table III (the dual-branch block)",
        *("itsrn-fast", 4, "screen", ("SCID",)),
        (
            Variant("Sequential", {"branches": "sequential"}, ((26.92, 0.9033),)),
            Variant("Attention only", {"branches": "attention"}, ((27.38, 0.9099),)),
            Variant("Convolution only", {"branches": "convolution"}, ((26.24, 0.8942),)),
            Variant("Parallel, convolution on the input", {"branches": "convolution-on-input"}, ((27.63, 0.9133),)),
            Variant("Parallel, convolution on V", {}, _FULL_ITSRN[1:]),
        ),
    ),
    "lnfsr-1": Ablation(
        "LNFSR Table 1 (the three blocks)",
        *("lnfsr-x2", 2, "natural", ("Set5",)),
        (
            Variant("Only DP", {"branches": "deep"}, ((37.37, 0.9581),)),
            Variant("Only FB", {"branches": "feedback"}, ((37.57, 0.9590),)),
            Variant("Only CSNL", {"branches": "non-local"}, ((37.84, 0.9600),)),
            _FULL_LNFSR,
        ),
    ),
    "lnfsr-2": Ablation(
        "LNFSR Table 2 (the up, fusion and delivery layers)",
        *("lnfsr-x2", 2, "natural", ("Set5",)),
        (
            Variant("Without up layers", {"up_layers": "false"}, ((37.80, 0.9600),)),
            Variant("Without delivery", {"delivery": "false"}, ((37.68, 0.9594),)),
            Variant(
                "Without up, fusion and delivery",
                {"up_layers": "false", "fusion": "false", "delivery": "false"},
                ((37.66, 0.9593),),
            ),
            _FULL_LNFSR,
        ),
    ),
}


def checkpoint_path(folder: Path, recipe: Recipe) -> Path:
    """Name a variant's file after its settings, so that tables which share a variant share its file too."""
    parts = [recipe.name, *(f"{key}-{text}" for key, text in recipe.settings if key != STEPS)]
    return folder / f"{'+'.join(parts).replace(':', '_')}.safetensors"


def earlier_training(recipe: Recipe, data: TrainingData, options: TrainingOptions) -> Checkpoint | None:
    """Load what an earlier call left of this very run. A file of any other run is an error."""
    if not options.output.exists():
        return None
    checkpoint = Checkpoint.load(options.output)
    wanted = [(recipe.name, dict(recipe.settings), options.seed, data.description)]
    if [(run.recipe, run.settings, run.seed, run.data) for run in checkpoint.runs] != wanted:
        problem = "it was trained with other steps, data or another seed"
        raise CrispZoomError(f"{options.output}: {problem}; choose another folder, or give --force to replace it")
    return checkpoint


def train_variant(
    recipe: Recipe, data: TrainingData, options: TrainingOptions, earlier: Checkpoint | None
) -> Checkpoint:
    """Train a variant, or what is left of it. Raises KeyboardInterrupt, after saving, if the run was stopped."""
    if earlier and earlier.runs[-1].progress >= 1:
        return earlier
    tqdm.write(f"Training {options.output}")
    checkpoint = Trainer(recipe, data, replace(options, resume=options.output if earlier else None)).train()
    if checkpoint.runs[-1].progress < 1:
        tqdm.write("Stopped. The same command goes on from here.")
        raise KeyboardInterrupt
    return checkpoint
