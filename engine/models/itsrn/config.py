"""The shape of an ITSRN++, and the shapes that have names."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

Reweighting = Literal["sin", "tanh", "sigmoid", "softmax"]


@dataclass(frozen=True)
class Stage:
    channels: int
    single_blocks: int
    dual_blocks: int


@dataclass(frozen=True)
class ItsrnConfig:
    """The defaults are the paper's configuration (section 5.1)."""

    stages: tuple[Stage, ...] = (Stage(64, 2, 0), Stage(64, 6, 2), Stage(128, 6, 2), Stage(192, 4, 12))
    heads: int = 8
    window: int = 16
    feed_forward_ratio: int = 3
    squeeze_ratio: int = 4
    pool_radius: int | None = None
    """Channel attention pools over a sliding box of this radius, or over the whole input if None."""
    branches: Literal["both", "attention", "convolution"] = "both"
    """What a dual-branch block keeps (Table III)."""
    upsampler_channels: int = 256
    mlp_channels: tuple[int, ...] = (256, 256, 256)
    reweighting: Reweighting = "sin"
    """The function σ of Eq. 4 (Table II)."""
    blend: Literal["colours", "features"] = "colours"
    """Eq. 5 blends four predicted colours. Blending the features instead needs one MLP pass, not four."""
    gated: bool = False
    """Predict a correction to the bilinear image, and only where there is contrast: see `engine.models.gate`."""
    max_scale: float = 4.0
    """The largest scale seen in training. The scale token stops there."""

    def __post_init__(self) -> None:
        if min(self.heads, self.window) < 1 or any(s.channels % self.heads for s in self.stages if s.dual_blocks):
            raise ValueError("the windows or the heads do not fit the channels")
        if self.reweighting not in get_args(Reweighting):
            raise ValueError(f"no such reweighting: {self.reweighting}")

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict` after a trip through JSON."""
        stages = tuple(Stage(**stage) for stage in fields["stages"])
        return cls(**{**fields, "stages": stages, "mlp_channels": tuple(fields["mlp_channels"])})


PAPER = ItsrnConfig()

FAST = ItsrnConfig(
    stages=(Stage(32, 3, 1),),
    heads=2,
    window=4,
    feed_forward_ratio=2,
    squeeze_ratio=2,
    pool_radius=1,
    upsampler_channels=32,
    mlp_channels=(32, 32),
    blend="features",
    gated=True,
    max_scale=8.0,
)

BEST = replace(FAST, stages=(Stage(64, 5, 1),), heads=4, upsampler_channels=64, mlp_channels=(64, 64))
