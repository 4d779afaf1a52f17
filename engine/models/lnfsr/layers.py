"""The three kinds of layer that LNFSR is built from, each followed by a PReLU."""

from torch import Tensor, nn
from torch.nn import functional as F


class _Enlarging(nn.ConvTranspose2d):
    """A transposed convolution, worked out as a plain one for each position within a pixel, which is twice as fast."""

    def forward(self, features: Tensor, output_size: list[int] | None = None) -> Tensor:
        (factor, _), padding = self.stride, int(self.padding[0])
        radius = -(-padding // factor)
        taps = F.pad(self.weight, [radius * factor - padding] * 4).unflatten(3, (-1, factor)).unflatten(2, (-1, factor))
        kernels = taps.flip(2, 4).permute(3, 5, 1, 0, 2, 4).flatten(0, 2)
        bias = None if self.bias is None else self.bias.repeat(factor**2)
        positions = F.conv2d(features, kernels, bias, padding=radius).permute(0, 2, 3, 1).unflatten(3, (factor, -1))
        return positions.transpose(2, 3).flatten(1, 2).unflatten(3, (factor, -1)).flatten(2, 3).permute(0, 3, 1, 2)


def conv(channels_in: int, channels_out: int, size: int = 3) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(channels_in, channels_out, size, padding=size // 2), nn.PReLU())


def up(channels_in: int, channels_out: int, factor: int, padding: int = 2) -> nn.Sequential:
    layer = _Enlarging(channels_in, channels_out, factor + 2 * padding, factor, padding)
    return nn.Sequential(layer, nn.PReLU())


def down(channels_in: int, channels_out: int, factor: int, padding: int = 2) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(channels_in, channels_out, factor + 2 * padding, factor, padding), nn.PReLU())
