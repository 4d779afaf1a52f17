"""The shape of an ITSRN++, and the shapes that have names."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

from engine.models.validation import check_choice, check_counts, check_numbers, check_tuple, require

Reweighting = Literal["sin", "tanh", "sigmoid", "softmax"]
Branches = Literal["both", "attention", "convolution", "sequential", "convolution-on-input"]
UpsamplerKind = Literal["modulation", "bilinear", "liif"]
Offsets = Literal["pixels", "normalised"]
ScaleToken = Literal["inverse", "scale"]
Blend = Literal["colours", "features"]


@dataclass(frozen=True)
class Stage:
    """A stage of the backbone has this width, and its single-branch blocks come before its dual-branch ones."""

    channels: int
    single_blocks: int
    dual_blocks: int

    def __post_init__(self) -> None:
        check_counts(1, channels=self.channels)
        check_counts(0, single_blocks=self.single_blocks, dual_blocks=self.dual_blocks)


@dataclass(frozen=True)
class ItsrnConfig:
    """The default sizes are the paper's (section 5.1). A checkpoint that lacks a field means that field's default."""

    stages: tuple[Stage, ...] = (Stage(64, 2, 0), Stage(64, 6, 2), Stage(128, 6, 2), Stage(192, 4, 12))
    heads: int = 8
    window: int = 16
    feed_forward_ratio: int = 3
    squeeze_ratio: int = 4
    pool_radius: int | None = None
    """Channel attention pools over a sliding box of this radius, or over the whole input if None."""
    branches: Branches = "both"
    """Which branches a dual-branch block has, and what they read (Table III)."""
    upsampler: UpsamplerKind = "modulation"
    """The upsampler follows Eq. 4, or else Eq. 11 or Eq. 10 (Table I)."""
    offsets: Offsets = "pixels"
    """Eq. 3's offsets are in source pixels, or in coordinates from -1 to 1 times the image's size, as in ITSRN."""
    scale_token: ScaleToken = "inverse"
    """S of Eq. 4 is one over the scale, as in ITSRN, or the scale itself, as section 3.2 has it."""
    upsampler_channels: int = 256
    mlp_channels: tuple[int, ...] = (256, 256, 256)
    reweighting: Reweighting = "sin"
    """This is the function σ of Eq. 4 (Table II)."""
    blend: Blend = "colours"
    """Eq. 5 blends four predicted colours. Blending the features instead needs one MLP pass, not four.

    Only the modulating upsampler has this choice.
    """
    gated: bool = False
    """Whether it only corrects the bilinear image, and only where there is contrast: see `engine.models.gate`."""
    max_scale: float = 4.0
    """The scale token stops here, which should be the largest scale seen in training."""

    def __post_init__(self) -> None:
        check_counts(1, heads=self.heads, window=self.window, upsampler_channels=self.upsampler_channels)
        check_counts(1, feed_forward_ratio=self.feed_forward_ratio, squeeze_ratio=self.squeeze_ratio)
        if self.pool_radius is not None:
            check_counts(1, pool_radius=self.pool_radius)
        check_choice("branches", self.branches, get_args(Branches))
        check_choice("upsampler", self.upsampler, get_args(UpsamplerKind))
        check_choice("offsets", self.offsets, get_args(Offsets))
        check_choice("scale_token", self.scale_token, get_args(ScaleToken))
        check_choice("reweighting", self.reweighting, get_args(Reweighting))
        check_choice("blend", self.blend, get_args(Blend))
        check_choice("gated", self.gated, (False, True))
        check_numbers(1, max_scale=self.max_scale)
        check_tuple("mlp_channels", self.mlp_channels, may_be_empty=self.upsampler != "liif")
        for width in self.mlp_channels:
            check_counts(1, mlp_channels=width)
        check_tuple("stages", self.stages)
        for stage in self.stages:
            self._check_stage(stage)

    def _check_stage(self, stage: Stage) -> None:
        require(isinstance(stage, Stage), f"each of the stages must be a Stage, not {stage!r}")
        channels = f"a stage's {stage.channels} channels"
        require(stage.channels >= self.squeeze_ratio, f"squeeze_ratio {self.squeeze_ratio} leaves none of {channels}")
        if stage.dual_blocks:
            require(stage.channels % self.heads == 0, f"{self.heads} heads do not fit {channels}")
        if stage.dual_blocks > 1 and self.branches != "convolution" and self.window > 1:
            require(self.window % 2 == 0, f"window must be even to be shifted by half, not {self.window}")

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Undo `dataclasses.asdict` after a trip through JSON."""
        stages = tuple(Stage(**stage) for stage in fields["stages"])
        return cls(**{**fields, "stages": stages, "mlp_channels": tuple(fields["mlp_channels"])})


PAPER = ItsrnConfig(offsets="normalised", scale_token="scale")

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
