"""What a recipe's batches are made of."""

from dataclasses import dataclass
from random import Random

from engine.models.validation import check_counts, check_numbers, require
from engine.training.damage import Damage

UNDAMAGED = Damage()
_LARGEST_SCALE = 64


@dataclass(frozen=True)
class Scales:
    """A scale is half the time one of the `favourites`, if there are any, and otherwise from `low` to `high`."""

    low: float
    high: float
    favourites: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        check_numbers(1, _LARGEST_SCALE, low=self.low)
        check_numbers(self.low, _LARGEST_SCALE, high=self.high)
        for scale in self.favourites:
            check_numbers(1, _LARGEST_SCALE, favourites=scale)

    def __call__(self, rng: Random) -> float:
        if self.favourites and rng.random() < 0.5:
            return rng.choice(self.favourites)
        return rng.uniform(self.low, self.high)


@dataclass(frozen=True)
class Mixture:
    """The defaults are the paper's (ITSRN++ sections 3.4 and 5.1)."""

    batch: int = 16
    patch: int = 48
    points: int | None = 48 * 48
    """This many pixels of the truth are compared for each patch. None means all, and needs one fixed scale."""
    reduced_scales: Scales = Scales(1, 4)
    redrawn_scales: Scales = Scales(1, 4)

    # The kinds of pair. A kind that a run has no data for leaves its share to the others.
    reduced_share: float = 1.0
    scene_share: float = 0.0
    stored_share: float = 0.0
    rule_share: float = 0.0
    colourless_share: float = 0.0
    photograph_share: float = 0.0

    other_kernel_share: float = 0.0
    """This share of the reduced pairs is made with a filter other than bicubic."""
    soft_photograph_share: float = 0.0
    """This share of the photographs has its truth enlarged smoothly to a redrawn scale, to stay soft there."""
    shrunk_share: float = 0.0
    stretched_share: float = 0.0
    hidpi_share: float = 0.0
    """These three are shares of the redrawn pairs: see `Cutter`."""
    reduced_damage: Damage = UNDAMAGED
    redrawn_damage: Damage = UNDAMAGED
    turned_share: float = 7 / 8
    inverted_share: float = 0.0
    """This share of the real images is turned into its negative."""
    seek_detail: bool = False
    """Whether to prefer patches, and points within them, where there are edges."""
    reuse: int = 1
    """A sample serves this many times on average. More than once pays only if the device waits for data."""

    def __post_init__(self) -> None:
        check_counts(1, batch=self.batch, reuse=self.reuse)
        check_counts(8, patch=self.patch)
        check_numbers(0, 1, **{name: share for name, share in vars(self).items() if name.endswith("_share")})
        if self.points is None:
            require(self.fixed_scale, "points can be none only if all the pairs have one scale")
        else:
            check_counts(1, points=self.points)

    @property
    def fixed_scale(self) -> float | None:
        """This is the scale of every pair, if they all have the same."""
        ranges = self.reduced_scales, self.redrawn_scales
        scales = {scale for each in ranges for scale in (each.low, each.high, *each.favourites)}
        return scales.pop() if len(scales) == 1 else None
