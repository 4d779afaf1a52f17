"""Small untrained networks, and the plain way of rendering with one that everything else is held to."""

import numpy as np
import torch

from engine.models.checkpoint import Checkpoint, build_network
from engine.models.itsrn import ItsrnConfig, Stage

TINY_PAPER = ItsrnConfig(
    stages=(Stage(8, 1, 0), Stage(16, 1, 2)), heads=2, window=4, upsampler_channels=16, mlp_channels=(16, 16, 16)
)


def random_network(config, seed=0):
    """With no layer left at zero, so that each one matters."""
    torch.manual_seed(seed)
    network = build_network(config).eval()
    for weights in network.parameters():
        if not weights.any() or (weights == 1).all():
            weights.data += 0.1 * torch.randn_like(weights)
    return network


def saved_network(path, config):
    Checkpoint(random_network(config)).save(path)
    return str(path)


@torch.no_grad()
def module_render(network, pixels, view, margin=32):
    """The whole image in one piece through the torch module, unrounded. Its sides are multiples of the window."""
    padded = torch.tensor(np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)), "edge"))[None] / 255
    points = torch.tensor(np.stack(np.meshgrid(*view.source_centres(view.frame_rect)), -1) + margin).float()
    colours = network(padded, points.view(1, -1, 2), torch.tensor([[view.scale_x, view.scale_y]]))
    return (colours.clamp(0, 1) * 255).view(view.height, view.width, 3).numpy()
