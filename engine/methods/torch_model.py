"""An upscaler that is a torch module or a Python function: RGB in [0, 1] as 1 x 3 x height x width, in and out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from engine.errors import CrispZoomError
from engine.methods.external_model import Colours, blank_image, factor_between, first_line
from engine.models.devices import CPU, precision

_PROBE_SIDE = 96
"""This is a multiple of the usual attention windows."""


class TorchModel:
    """The function runs where its weights are, and in their precision. The caller's module is left as it was."""

    size: tuple[int, int] | None = None

    def __init__(self, function: Callable[[Any], Any], name: str, factor: int | None = None) -> None:
        """Unless `factor` is given, one run on a blank image finds it."""
        self.function, self.name = function, name
        # A bound method such as `model.forward` has its module in `__self__`, and spandrel's wrapper in `model`.
        owners = function, getattr(function, "__self__", None), getattr(function, "model", None)
        self.module = next((owner for owner in owners if isinstance(owner, nn.Module)), nn.Module())
        self.factor = factor or self._factor_of(image := blank_image(_PROBE_SIDE, _PROBE_SIDE), self._call(image))

    def run(self, image: Colours) -> Colours:
        result = self._call(image)
        if (factor := self._factor_of(image, result)) != self.factor:
            raise CrispZoomError(f"{self.name}: it enlarges one image by {self.factor} and another by {factor}")
        return result

    def _call(self, image: Colours) -> Colours:
        weights = next((each for each in self.module.parameters() if each.is_floating_point()), torch.zeros(0))
        try:
            # Under `inference_mode`, a mask that the module keeps would stop its owner from training it further.
            with torch.no_grad(), _evaluating(self.module), precision(weights.device, half=False):
                result = self.function(torch.from_numpy(image).to(weights))
            if not hasattr(result, "shape"):
                raise TypeError(f"it returned a {type(result).__name__}, not a tensor")
            return torch.as_tensor(result).detach().to(CPU, torch.float32).numpy()
        except Exception as error:
            if weights.device != CPU and isinstance(error, torch.OutOfMemoryError | torch.AcceleratorError):
                raise  # The fault is the GPU's, so another back end may do better.
            size = f"{image.shape[3]}x{image.shape[2]}"
            raise CrispZoomError(f"{self.name}: it failed on a {size} image ({first_line(error)})") from error

    def _factor_of(self, image: Colours, result: Colours) -> int:
        try:
            return factor_between(image, result)
        except ValueError as error:
            raise CrispZoomError(f"{self.name}: {error}") from error


@contextmanager
def _evaluating(module: nn.Module) -> Iterator[None]:
    """Switch dropout and batch statistics off, and afterwards put each layer back in its own mode."""
    modes = [(layer, layer.training) for layer in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for layer, training in modes:
            if layer.training != training:
                layer.train(training)
