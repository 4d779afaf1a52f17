"""Adam, with Muon on the hidden matrices if a recipe asks for it."""

from collections import defaultdict

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.01
_NARROWEST_MATRIX = 8


class Optimiser:
    """Its state is a flat dictionary of tensors, which a checkpoint can hold.

    `torch.optim.Muon` takes no convolution kernels, and orthogonalises one matrix at a time, which for a small
    network costs a good part of the step. Here kernels are flattened and matrices of one shape go together.
    """

    def __init__(self, network: nn.Module, adam_rate: float, muon_rate: float | None) -> None:
        self._adam_rate, self._muon_rate = adam_rate, muon_rate or 0.0
        self._matrices: dict[tuple[int, int], list[nn.Parameter]] = defaultdict(list)
        self._others: dict[str, nn.Parameter] = {}
        for name, weights in network.named_parameters():
            shape = (len(weights), weights[0].numel())
            if muon_rate and name.endswith("weight") and min(shape) >= _NARROWEST_MATRIX:
                self._matrices[shape].append(weights)
            else:
                self._others[name] = weights
        self._momenta = {shape: group[0].new_zeros(len(group), *shape) for shape, group in self._matrices.items()}
        betas = (0.9, 0.99 if muon_rate else 0.999)
        self._adam = torch.optim.Adam(self._others.values(), adam_rate, betas, fused=True)

    @torch.no_grad()
    def step(self, rate_factor: float) -> None:
        self._adam.param_groups[0]["lr"] = self._adam_rate * rate_factor
        self._adam.step()
        rate = self._muon_rate * rate_factor
        for (rows, columns), group in self._matrices.items():
            gradients = torch.stack([_gradient(weights).flatten(1) for weights in group])
            momentum = self._momenta[rows, columns].lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonalised(gradients.lerp_(momentum, _MOMENTUM)) * (rate * max(1, rows / columns) ** 0.5)
            for weights, update in zip(group, updates, strict=True):
                weights.mul_(1 - rate * _WEIGHT_DECAY).sub_(update.view(weights.shape))

    def state(self) -> dict[str, Tensor]:
        state = {f"muon.{rows}x{columns}": momentum for (rows, columns), momentum in self._momenta.items()}
        for name, weights in self._others.items():
            state |= {f"adam.{name}.{key}": value for key, value in self._adam.state.get(weights, {}).items()}
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        """Take up whatever part of `state` belongs to these weights; the rest start afresh."""
        for (rows, columns), momentum in self._momenta.items():
            momentum.copy_(state.get(f"muon.{rows}x{columns}", momentum))
        for name, weights in self._others.items():
            if f"adam.{name}.step" in state:
                keys = ("step", "exp_avg", "exp_avg_sq")
                self._adam.state[weights] = {key: state[f"adam.{name}.{key}"].to(weights.device) for key in keys}


def _gradient(weights: Tensor) -> Tensor:
    """A layer that never runs, such as the fusion of an LNFSR with one iteration, has no gradient."""
    return torch.zeros_like(weights) if weights.grad is None else weights.grad


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps with Keller Jordan's coefficients bring every singular value near 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    result = matrices.mT if tall else matrices
    result = result / (result.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = result @ result.mT
        result = torch.baddbmm(result, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), result, beta=3.4445)
    return (result.mT if tall else result).contiguous()
