"""Named ways to train: a network's shape, its data, its loss and its schedule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from engine.models import itsrn, lnfsr
from engine.models.checkpoint import NetworkConfig
from engine.models.validation import check_counts, check_numbers, require
from engine.training.damage import Damage
from engine.training.losses import Loss, absolute_error, patch_decibels
from engine.training.mixture import Mixture, Scales

STEPS = "steps"
"""This setting says how long a run is. Changing it, unlike any other, does not start another run."""


@dataclass(frozen=True)
class HalvingSchedule:
    """A fixed number of steps, with the learning rate halved at given fractions of them."""

    steps: int
    halvings: tuple[float, ...]

    def __post_init__(self) -> None:
        check_counts(1, steps=self.steps)
        for fraction in self.halvings:
            check_numbers(0, 1, halvings=fraction)

    def rate_factor(self, progress: float, step: int) -> float:
        return 0.5 ** sum(progress >= halving for halving in self.halvings)


@dataclass(frozen=True)
class LinearSchedule:
    """A short warm-up, then a linear decay that reaches zero as the steps run out, or without them the minutes."""

    minutes: float
    steps: int | None = None
    warm_up_steps: int = 100
    """A run of a given number of steps spends at most a fifth of them on this."""

    def __post_init__(self) -> None:
        check_counts(1, warm_up_steps=self.warm_up_steps, steps=1 if self.steps is None else self.steps)

    def rate_factor(self, progress: float, step: int) -> float:
        warm_up = min(self.warm_up_steps, self.steps / 5) if self.steps else self.warm_up_steps
        return min(1, (step + 1) / warm_up) * (1 - progress)


@dataclass(frozen=True)
class Recipe:
    name: str
    network: NetworkConfig
    mixture: Mixture
    schedule: HalvingSchedule | LinearSchedule
    adam_rate: float
    muon_rate: float | None = None
    loss: Loss = absolute_error
    half_precision: bool = True
    """Whether to use bf16 where the hardware has it."""
    settings: tuple[tuple[str, str], ...] = ()
    """These are the fields in which it differs from the recipe of its name: see `engine.training.settings`."""

    def __post_init__(self) -> None:
        check_numbers(0, adam_rate=self.adam_rate, muon_rate=self.muon_rate or 0)
        network, patch = self.network, self.mixture.patch
        if isinstance(network, itsrn.ItsrnConfig):
            require(patch % network.window == 0, f"patch must be a multiple of window ({network.window}), not {patch}")
        else:
            problem = f"stages make x{network.scale}, so all the pairs must have that scale"
            require(network.scale == self.mixture.fixed_scale, f"{problem}; choose the recipe of the scale you want")


SCREEN_MIXTURE = Mixture(
    batch=9,
    patch=40,
    points=1792,
    reduced_scales=Scales(1.2, 4.4, favourites=(2, 2, 3, 3, 4, 4)),
    redrawn_scales=Scales(1.2, 8, favourites=(1.5, 2, 2, 2, 4, 4, 8, 8, 8)),
    reduced_share=0.215,
    scene_share=0.115,
    stored_share=0.545,
    rule_share=0.06,
    colourless_share=0.03,
    photograph_share=0.035,
    other_kernel_share=0.08,
    soft_photograph_share=0.4,
    shrunk_share=0.09,
    stretched_share=0.11,
    hidpi_share=0.12,
    reduced_damage=Damage(faint_noise=0.02, grain=0.02, palette=0.01, compression=0.29, usual_quality=92),
    redrawn_damage=Damage(faint_noise=0.03, grain=0.03, palette=0.015, compression=0.22, usual_quality=52),
    turned_share=0.03,
    inverted_share=0.2,
    seek_detail=True,
)


def _itsrn_recipes() -> Iterator[Recipe]:
    yield Recipe("itsrn-fast", itsrn.FAST, SCREEN_MIXTURE, LinearSchedule(120), 1.5e-3, 4e-3, patch_decibels)
    mixture = replace(SCREEN_MIXTURE, batch=24, points=2048)
    yield Recipe("itsrn-best", itsrn.BEST, mixture, LinearSchedule(130), 1e-3, 4e-3, patch_decibels)
    schedule = HalvingSchedule(2_000_000, halvings=(0.4, 0.8, 0.9, 0.95))
    yield (paper := Recipe("itsrn-paper", itsrn.PAPER, Mixture(), schedule, adam_rate=2e-4, half_precision=False))
    yield replace(paper, name="itsrn-paper-jpeg", mixture=Mixture(reduced_damage=Damage(jpeg_qualities=(75, 85, 95))))


def _lnfsr_recipes(scale: int) -> Iterator[Recipe]:
    def at_scale(mixture: Mixture, patch: int, points: int | None) -> Mixture:
        fixed = Scales(scale, scale)
        return replace(mixture, patch=patch, points=points, reduced_scales=fixed, redrawn_scales=fixed)

    mixture = at_scale(replace(SCREEN_MIXTURE, batch=8), patch=24, points=(24 * scale) ** 2)
    yield Recipe(f"lnfsr-x{scale}", lnfsr.compact(scale), mixture, LinearSchedule(15), 2e-3, 6e-3, patch_decibels)
    # An epoch is 800 images ten times each. The paper gives no batch size; 16 makes it 500 steps.
    for name, network, epochs, halving_epochs in [("paper", lnfsr.paper, 1000, 200), ("light", lnfsr.light, 500, 150)]:
        halvings = tuple(epoch / epochs for epoch in range(halving_epochs, epochs, halving_epochs))
        mixture, schedule = at_scale(Mixture(), patch=48, points=None), HalvingSchedule(500 * epochs, halvings)
        yield Recipe(f"lnfsr-{name}-x{scale}", network(scale), mixture, schedule, adam_rate=1e-4, half_precision=False)


RECIPES = {recipe.name: recipe for recipe in chain(_itsrn_recipes(), *map(_lnfsr_recipes, lnfsr.SCALES))}
