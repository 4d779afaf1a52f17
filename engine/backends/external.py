"""Runs somebody else's model as its authors would: on the whole image where that fits, and with no border added."""

import copy
from functools import partial

import numpy as np
import torch
from torch import Tensor

from engine.backends.backend import MissingDeviceError
from engine.backends.fixed_scale import FixedScalePainter, Upscaler
from engine.backends.painter import MakePainter, Work
from engine.backends.tile_cache import Tiling, as_levels
from engine.errors import CrispZoomError
from engine.images import Pixels
from engine.methods.external_model import ExternalModel
from engine.methods.method import Method
from engine.methods.torch_model import TorchModel
from engine.models.devices import is_available

_LARGEST_WHOLE_RESULT = 4096 * 2304
"""In pixels. It covers the usual test sets, and a 4K reference."""
_LARGE_TILING = Tiling(side=448, margin=32, inside_image=True)
_MARGIN = 16


def prepare(device: str, method: Method) -> MakePainter:
    """The model keeps its own precision. Only one that torch runs can be moved to a GPU."""
    model = method.model if device == "cpu" else _copy_on(device, method.model)

    def make_painter(pixels: Pixels, work: Work) -> FixedScalePainter:
        upscaler = Upscaler(partial(_enlarge, model, method.name), _tiling(model, *pixels.shape[:2]))
        return FixedScalePainter({model.factor: upscaler}, pixels, work)

    return make_painter


def _copy_on(device: str, model: TorchModel) -> TorchModel:
    if not is_available(device):
        raise MissingDeviceError("torch found no such GPU")
    (moved := copy.deepcopy(model)).module.to(device)
    return moved


def _tiling(model: ExternalModel, height: int, width: int) -> Tiling:
    if model.size and (width > model.size[0] or height > model.size[1]):
        margin = min(_MARGIN, min(model.size) // 4)
        return Tiling(min(model.size) - 2 * margin, margin, inside_image=True)
    if model.size or height * width * model.factor**2 <= _LARGEST_WHOLE_RESULT:
        return Tiling(max(height, width), margin=0, inside_image=True)
    return _LARGE_TILING


def _enlarge(model: ExternalModel, name: str, tiles: Tensor) -> Tensor:
    """A model of one size can be given a smaller tile only by filling it up, which is done with its mirror image."""
    _, height, width, _ = tiles.shape
    full_width, full_height = model.size or (width, height)
    filled = np.pad(tiles.numpy(), ((0, 0), (0, full_height - height), (0, full_width - width), (0, 0)), "symmetric")
    image = filled.transpose(0, 3, 1, 2).astype(np.float32, order="C") / np.float32(255)
    result = model.run(image)[..., : height * model.factor, : width * model.factor]
    if np.isnan(result).any():
        raise CrispZoomError(f"{name}: its result holds values that are not numbers")
    return as_levels(torch.from_numpy(result)).permute(0, 2, 3, 1).contiguous()
