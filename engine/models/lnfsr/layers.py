"""The three kinds of layer that LNFSR is built from, each followed by a PReLU."""

from torch import nn


def conv(channels_in: int, channels_out: int, size: int = 3) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(channels_in, channels_out, size, padding=size // 2), nn.PReLU())


def up(channels_in: int, channels_out: int, factor: int, padding: int = 2) -> nn.Sequential:
    layer = nn.ConvTranspose2d(channels_in, channels_out, factor + 2 * padding, factor, padding)
    return nn.Sequential(layer, nn.PReLU())


def down(channels_in: int, channels_out: int, factor: int, padding: int = 2) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(channels_in, channels_out, factor + 2 * padding, factor, padding), nn.PReLU())
