"""Named ways to train: a network's shape, its data, its loss and its schedule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from engine.models import itsrn, lnfsr
from engine.models.checkpoint import NetworkConfig
from engine.training.damage import Damage
from engine.training.losses import Loss, absolute_error, patch_decibels
from engine.training.mixture import Mixture, Scales


@dataclass(frozen=True)
class StepSchedule:
    """A fixed number of steps, with the learning rate halved at given fractions of them."""

    steps: int
    halvings: tuple[float, ...]

    def rate_factor(self, progress: float, step: int) -> float:
        return 0.5 ** sum(progress >= halving for halving in self.halvings)


@dataclass(frozen=True)
class TimeSchedule:
    """Fills a time budget: a short warm-up, then a linear decay that reaches zero as the time runs out."""

    minutes: float
    warm_up_steps: int = 100

    def rate_factor(self, progress: float, step: int) -> float:
        return min(1, (step + 1) / self.warm_up_steps) * (1 - progress)


@dataclass(frozen=True)
class Recipe:
    name: str
    network: NetworkConfig
    mixture: Mixture
    schedule: StepSchedule | TimeSchedule
    adam_rate: float
    muon_rate: float | None = None
    loss: Loss = absolute_error
    half_precision: bool = True
    """Use bf16 where the hardware has it."""


SCREEN_MIXTURE = Mixture(
    batch=9,
    patch=40,
    points=3072,
    reduced_scales=Scales(1.2, 4.4, favourites=(2, 2, 3, 3, 4, 4)),
    redrawn_scales=Scales(1.2, 8, favourites=(1.5, 2, 2, 2, 4, 4, 8, 8, 8)),
    reduced_share=0.24,
    scene_share=0.17,
    stored_share=0.52,
    rule_share=0.04,
    colourless_share=0.03,
    other_kernel_share=0.08,
    soft_photograph_share=0.5,
    shrunk_share=0.09,
    stretched_share=0.11,
    reduced_damage=Damage(faint_noise=0.02, grain=0.02, palette=0.01, compression=0.2, usual_quality=92),
    redrawn_damage=Damage(faint_noise=0.03, grain=0.025, palette=0.015, compression=0.17, usual_quality=52),
    turned_share=0.03,
    inverted_share=0.2,
    seek_detail=True,
    reuse=3,
)


def _itsrn_recipes() -> Iterator[Recipe]:
    yield Recipe("itsrn-fast", itsrn.FAST, SCREEN_MIXTURE, TimeSchedule(120), 1.5e-3, 4e-3, patch_decibels)
    mixture = replace(SCREEN_MIXTURE, batch=11, points=2304, reuse=2)
    yield Recipe("itsrn-best", itsrn.BEST, mixture, TimeSchedule(130), 8e-4, 2.5e-3, patch_decibels)
    schedule = StepSchedule(2_000_000, halvings=(0.4, 0.8, 0.9, 0.95))
    yield Recipe("itsrn-paper", itsrn.PAPER, Mixture(), schedule, adam_rate=2e-4, half_precision=False)


def _lnfsr_recipes(scale: int) -> Iterator[Recipe]:
    def at_scale(mixture: Mixture, patch: int) -> Mixture:
        fixed, points = Scales(scale, scale), (patch * scale) ** 2
        return replace(mixture, patch=patch, points=points, reduced_scales=fixed, redrawn_scales=fixed)

    mixture = at_scale(replace(SCREEN_MIXTURE, batch=8), patch=24)
    yield Recipe(f"lnfsr-x{scale}", lnfsr.compact(scale), mixture, TimeSchedule(15), 2e-3, 6e-3, patch_decibels)
    # An epoch is 800 images ten times each. The paper gives no batch size; 16 makes it 500 steps.
    for name, network, epochs, halving_epochs in [("paper", lnfsr.paper, 1000, 200), ("light", lnfsr.light, 500, 150)]:
        halvings = tuple(epoch / epochs for epoch in range(halving_epochs, epochs, halving_epochs))
        mixture, schedule = at_scale(Mixture(), patch=48), StepSchedule(500 * epochs, halvings)
        yield Recipe(f"lnfsr-{name}-x{scale}", network(scale), mixture, schedule, adam_rate=1e-4, half_precision=False)


RECIPES = {recipe.name: recipe for recipe in chain(_itsrn_recipes(), *map(_lnfsr_recipes, lnfsr.SCALES))}
