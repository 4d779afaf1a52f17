"""The enhanced transformer backbone (section 3.3, Figure 4)."""

from torch import Tensor, nn

from engine.models.gate import describe_neighbourhoods, only_active
from engine.models.gate_settings import DESCRIPTION_CHANNELS
from engine.models.itsrn.config import ItsrnConfig, Stage
from engine.models.itsrn.layers import ChannelAttention, Conv, WindowAttention


class ConvBranch(nn.Module):
    """Channel attention follows two convolutions: both 3x3, or if `depthwise`, a depthwise 5x5 and a 1x1."""

    def __init__(self, channels: int, config: ItsrnConfig, depthwise: bool) -> None:
        super().__init__()
        self.first = Conv(channels, channels, 5, groups=channels) if depthwise else Conv(channels, channels)
        self.second = Conv(channels, channels, 1 if depthwise else 3)
        self.channel_attention = ChannelAttention(channels, config.squeeze_ratio, config.pool_radius)
        self.radius = self.first.radius + self.second.radius + self.channel_attention.radius

    def forward(self, value: Tensor, active: Tensor | None) -> Tensor:
        result: Tensor = self.channel_attention(self.second(self.first(value, active).relu(), active), active)
        return result


class AttentionBranch(nn.Module):
    """The attention branch of Eq. 7 makes its own Q and K, and is given the block's V."""

    def __init__(self, channels: int, config: ItsrnConfig, shifted: bool) -> None:
        super().__init__()
        self.query = nn.Linear(channels, channels)
        self.key = nn.Linear(channels, channels)
        self.windows = WindowAttention(config.heads, config.window, shifted)
        self.radius = self.windows.radius

    def forward(self, normed: Tensor, value: Tensor, active: Tensor | None) -> Tensor:
        key = only_active(self.key(normed), active)
        result: Tensor = self.windows(self.query(normed), key, only_active(value, active))
        return result


class Block(nn.Module):
    """A dual-branch block (Eq. 7) or, without the attention branch, a single-branch one.

    Both branches read V. In Table III's variants the convolutions read the block's input, or the attention's output.
    """

    def __init__(self, channels: int, config: ItsrnConfig, dual: bool, shifted: bool = False) -> None:
        super().__init__()
        attends = dual and config.branches != "convolution"
        convolves = not dual or config.branches != "attention"
        hidden = channels * config.feed_forward_ratio
        self.norm = nn.LayerNorm(channels)
        self.value = nn.Linear(channels, channels)
        self.attention = AttentionBranch(channels, config, shifted) if attends else None
        self.convolution = ConvBranch(channels, config, depthwise=dual) if convolves else None
        self.project = nn.Linear(channels, channels)
        self.feed_forward_norm = nn.LayerNorm(channels)
        self.expand = nn.Linear(channels, hidden)
        self.contract = nn.Linear(hidden, channels)
        self.arrangement = config.branches if dual else "both"
        radii = [branch.radius for branch in (self.attention, self.convolution) if branch]
        self.radius = sum(radii) if self.arrangement == "sequential" else max(radii)

    def forward(self, features: Tensor, active: Tensor | None) -> Tensor:
        normed = self.norm(features)
        value = self.value(normed)
        branches = []
        if self.attention:
            branches.append(self.attention(normed, value, active))
        if self.convolution and self.arrangement == "sequential":
            branches.append(self.convolution(branches.pop(), active))
        elif self.convolution:
            branches.append(self.convolution(normed if self.arrangement == "convolution-on-input" else value, active))
        features = features + self.project(sum(branches[1:], branches[0]))
        result: Tensor = features + self.contract(self.expand(self.feed_forward_norm(features)).relu())
        return result


def _stage_layers(stage: Stage, channels_out: int, config: ItsrnConfig) -> list[Block | Conv]:
    singles = [Block(stage.channels, config, dual=False) for _ in range(stage.single_blocks)]
    duals = [Block(stage.channels, config, dual=True, shifted=index % 2 == 1) for index in range(stage.dual_blocks)]
    return [*singles, *duals, Conv(stage.channels, channels_out)]


class Encoder(nn.Module):
    """A shallow 3x3 layer, then stages of blocks. Each stage's closing 3x3 leads to the next stage's width."""

    def __init__(self, config: ItsrnConfig) -> None:
        super().__init__()
        self.gated = config.gated
        self.channels = config.stages[0].channels
        self.shallow = nn.Linear(DESCRIPTION_CHANNELS, self.channels) if config.gated else Conv(3, self.channels)
        widths_out = [stage.channels for stage in config.stages[1:]] + [self.channels]
        layers = [
            layer
            for stage, channels_out in zip(config.stages, widths_out, strict=True)
            for layer in _stage_layers(stage, channels_out, config)
        ]
        self.layers = nn.ModuleList(layers)
        self.radius = 1 + sum(layer.radius for layer in layers)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor | None]:
        """Return the features of an RGB image in [0, 1], and the gate's gain if there is a gate."""
        inputs, active, gain = describe_neighbourhoods(image) if self.gated else (2 * image - 1, None, None)
        features = shallow = self.shallow(inputs)
        for layer in self.layers:
            features = layer(features, active)
        return features + shallow, gain
