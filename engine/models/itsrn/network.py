"""The whole network: encode an image once, then query it at any points."""

import torch
from torch import Tensor, nn

from engine.models.itsrn.config import ItsrnConfig
from engine.models.itsrn.encoder import Encoder
from engine.models.itsrn.upsampler import UPSAMPLERS


class Itsrn(nn.Module):
    """Images are RGB in [0, 1], with sides that are multiples of `config.window`.

    Points are (x, y) in source pixels, where pixel (i, j) covers [i, i + 1) x [j, j + 1).
    """

    def __init__(self, config: ItsrnConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(config)
        self.upsampler = UPSAMPLERS[config.upsampler](self.encoder.channels, config)

    @property
    def context_radius(self) -> int | None:
        """How far from a pixel the image can affect its code, or None if channel attention pools all of it."""
        return self.encoder.radius + self.upsampler.radius if self.config.pool_radius else None

    def encode(self, image: Tensor) -> Tensor:
        return self.upsampler.codes(*self.encoder(image))

    def query(self, image: Tensor, codes: Tensor, points: Tensor, scale: Tensor, strength: float = 1.0) -> Tensor:
        """Return the colours at `points` (batch x points x 2). `strength` fades from the bilinear image to them."""
        index, offsets, weights = _four_nearest(points, *image.shape[1:3])
        bilinear = (_gather(image, index) * weights).sum(2)
        if self.config.offsets == "normalised":
            offsets = 2 * offsets  # A pixel is 2 / size wide, and the offset is multiplied by the size.
        predicted: Tensor = self.upsampler(_gather(codes, index), offsets, weights, scale)
        return bilinear + strength * (predicted if self.config.gated else predicted + 0.5 - bilinear)

    def forward(self, image: Tensor, points: Tensor, scale: Tensor) -> Tensor:
        return self.query(image, self.encode(image), points, scale)


def _four_nearest(points: Tensor, height: int, width: int) -> tuple[Tensor, Tensor, Tensor]:
    """Return the index, the offset (Eq. 3) and the weight (Eq. 5) of the four source pixels around each point."""
    corners = torch.tensor([[0, 0], [1, 0], [0, 1], [1, 1]], device=points.device)
    centred = points[:, :, None] - 0.5
    pixels = centred.floor() + corners
    offsets = centred - pixels
    weights = (1 - offsets[..., :1].abs()) * (1 - offsets[..., 1:].abs())
    x, y = pixels.long().unbind(-1)
    image = torch.arange(len(points), device=points.device)[:, None, None]
    return (image * height + y.clamp(0, height - 1)) * width + x.clamp(0, width - 1), offsets, weights


def _gather(grid: Tensor, index: Tensor) -> Tensor:
    return grid.flatten(0, 2).index_select(0, index.flatten()).unflatten(0, index.shape)
