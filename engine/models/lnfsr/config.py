"""The shape of an LNFSR, and the shapes that have names."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

from engine.models.validation import check_choice, check_counts, check_tuple, require

SCALES = (2, 3, 4)
Branch = Literal["deep", "feedback", "non-local"]


@dataclass(frozen=True)
class LnfsrConfig:
    """The defaults are the paper's configuration (section 3.4)."""

    stages: tuple[int, ...]
    """The factors by which the non-local block enlarges in turn. Their product is the network's scale."""
    channels: int = 64
    large_channels: int = 64
    """Of the deep and feedback branches' maps at output resolution, where a channel costs scale² times as much."""
    non_local_channels: int = 128
    iterations: int = 6
    deep_layers: int = 3
    """VDSR layers in each iteration's segment."""
    feedback_groups: int = 6
    branches: tuple[Branch, ...] = ("deep", "feedback", "non-local")
    """Table 1 keeps one at a time."""
    gated: bool = False
    """Predict a correction to the bilinear image, and only where there is contrast: see `engine.models.gate`."""

    def __post_init__(self) -> None:
        check_counts(1, channels=self.channels, large_channels=self.large_channels, iterations=self.iterations)
        check_counts(1, deep_layers=self.deep_layers, feedback_groups=self.feedback_groups)
        check_counts(2, non_local_channels=self.non_local_channels)  # Queries and keys have half as many.
        check_choice("gated", self.gated, (False, True))
        check_tuple("stages", self.stages)
        for factor in self.stages:
            check_counts(2, stages=factor)
        check_tuple("branches", self.branches)
        for branch in self.branches:
            check_choice("branches", branch, get_args(Branch))
        require(len(set(self.branches)) == len(self.branches), f"branches must all differ, not be {self.branches}")

    @property
    def scale(self) -> int:
        return math.prod(self.stages)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict` after a trip through JSON."""
        return cls(**{**fields, "stages": tuple(fields["stages"]), "branches": tuple(fields["branches"])})


def paper(scale: int) -> LnfsrConfig:
    return LnfsrConfig(stages=(2, 2) if scale == 4 else (scale,))


def light(scale: int) -> LnfsrConfig:
    """LNFSR-L (section 4.2)."""
    return replace(paper(scale), channels=32, large_channels=32, non_local_channels=64, iterations=4)


def compact(scale: int) -> LnfsrConfig:
    """What ships. One stage even at x4: attention in a second would cost sixteen times as much as in the first."""
    return LnfsrConfig(
        stages=(scale,),
        channels=32,
        large_channels=8,
        non_local_channels=8,
        iterations=2,
        deep_layers=4,
        feedback_groups=2,
        gated=True,
    )
