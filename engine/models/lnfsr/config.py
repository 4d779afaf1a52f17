"""The shape of an LNFSR, and the shapes that have names."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

from engine.models.validation import check_choice, check_counts, check_tuple, require

SCALES = (2, 3, 4)
Branch = Literal["deep", "feedback", "non-local"]
BackProjection = Literal["stage", "input"]


@dataclass(frozen=True)
class LnfsrConfig:
    """The default sizes are the paper's (section 3.4). A checkpoint that lacks a field means that field's default."""

    stages: tuple[int, ...]
    """The non-local block enlarges by these factors in turn. Their product is the network's scale."""
    channels: int = 64
    large_channels: int = 64
    """The width of the deep and feedback branches at output resolution, where a channel costs scale² times as much."""
    non_local_channels: int = 128
    iterations: int = 6
    deep_layers: int = 3
    """Each iteration's segment of the VDSR has this many layers."""
    feedback_groups: int = 6
    branches: tuple[Branch, ...] = ("deep", "feedback", "non-local")
    """Each iteration runs these blocks side by side. Table 1 keeps one at a time."""
    up_layers: bool = True
    """Without them the iterations stay at the input's size, and the reconstruction enlarges (Table 2)."""
    fusion: bool = True
    """Without it each block reads its own last output (Table 2)."""
    delivery: bool = True
    """Without these layers the blocks read the features as they are (Table 2)."""
    back_projection: BackProjection = "stage"
    """A second non-local stage measures its error against its own input, or against the block's, as CSNLN's does."""
    attention_window: int | None = None
    """The non-local block attends within squares of this side, or over its whole input if None."""
    gated: bool = False
    """Whether it only corrects the bilinear image, and only where there is contrast: see `engine.models.gate`."""

    def __post_init__(self) -> None:
        check_counts(1, channels=self.channels, large_channels=self.large_channels, iterations=self.iterations)
        check_counts(1, deep_layers=self.deep_layers, feedback_groups=self.feedback_groups)
        check_counts(2, non_local_channels=self.non_local_channels)  # Queries and keys have half as many.
        for name in ("gated", "up_layers", "fusion", "delivery"):
            check_choice(name, getattr(self, name), (False, True))
        require(self.fusion or not self.up_layers, "fusion can be left out only together with up_layers")
        check_choice("back_projection", self.back_projection, get_args(BackProjection))
        check_tuple("stages", self.stages)
        for factor in self.stages:
            check_counts(2, stages=factor)
        if (window := self.attention_window) is not None:
            check_counts(2, attention_window=window)
            require(window % self.scale == 0, f"attention_window must be a multiple of the scale, not {window}")
        check_tuple("branches", self.branches)
        for branch in self.branches:
            check_choice("branches", branch, get_args(Branch))
        require(len(set(self.branches)) == len(self.branches), f"branches must all differ, not be {self.branches}")

    @property
    def scale(self) -> int:
        return math.prod(self.stages)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Undo `dataclasses.asdict` after a trip through JSON."""
        return cls(**{**fields, "stages": tuple(fields["stages"]), "branches": tuple(fields["branches"])})


def paper(scale: int) -> LnfsrConfig:
    return LnfsrConfig((2, 2), back_projection="input") if scale == 4 else LnfsrConfig((scale,))


def light(scale: int) -> LnfsrConfig:
    """Return the shape of LNFSR-L (section 4.2)."""
    return replace(paper(scale), channels=32, large_channels=32, non_local_channels=64, iterations=4)


def compact(scale: int) -> LnfsrConfig:
    """Return the shape that ships. It has one stage even at x4, since a second would cost sixteen times as much."""
    return LnfsrConfig(
        stages=(scale,),
        channels=32,
        large_channels=8,
        non_local_channels=8,
        iterations=2,
        deep_layers=4,
        feedback_groups=2,
        attention_window=12,
        gated=True,
    )
