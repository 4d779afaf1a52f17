"""Other people's weights, for the architectures that spandrel recognises. Only tensors are read, and no code is run."""

import importlib
import importlib.util
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import Mock

import safetensors.torch
import torch

from engine.errors import CrispZoomError
from engine.methods.external_model import first_line
from engine.methods.torch_model import TorchModel

_ALTERNATIVES = (
    "Build the model in Python and pass it to `engine.evaluate`, export it to ONNX, "
    "or save its results in a folder and give that as the method"
)
_TORCHVISION = "torchvision.transforms.functional"


def read_spandrel_model(path: Path) -> TorchModel:
    if not importlib.util.find_spec("spandrel"):
        advice = 'for other weights, run pip install ".[spandrel]" -c constraints.txt in the checkout'
        raise CrispZoomError(f"{path}: not a checkpoint written by `crispzoom train`; {advice}")
    with warnings.catch_warnings(action="ignore"):  # The architectures' code is old, and torch says so at length.
        tensors, spandrel = _read_tensors(path), import_spandrel()
        try:
            model = spandrel.ModelLoader().load_from_state_dict(spandrel.canonicalize_state_dict(tensors))
        except spandrel.UnsupportedModelError as error:
            raise CrispZoomError(f"{path}: spandrel does not know this architecture. {_ALTERNATIVES}") from error
        except Exception as error:  # Each architecture's loader fails in its own way.
            problem = f"spandrel cannot load these weights ({first_line(error)})"
            raise CrispZoomError(f"{path}: {problem}. {_ALTERNATIVES}") from error
    if model.scale < 2:
        raise CrispZoomError(f"{path}: this {model.architecture.name} does not enlarge. Choose an upscaler's weights")
    if (model.input_channels, model.output_channels) != (3, 3):
        channels = f"takes {model.input_channels} channels and gives {model.output_channels}"
        raise CrispZoomError(f"{path}: this {model.architecture.name} {channels}, not RGB. {_ALTERNATIVES}")
    return TorchModel(model.eval(), str(path), model.scale)


def import_spandrel() -> ModuleType:
    """Import spandrel, even beside a torchvision that was built for another torch and cannot be imported.

    PyPI's torchvision is such a one beside torch's CPU build. Spandrel imports it for LaMa and RestoreFormer alone,
    which do not enlarge and are never run here, so a placeholder serves until the import is over.
    """
    if "spandrel" not in sys.modules:
        try:
            importlib.import_module(_TORCHVISION)
        except (ImportError, OSError, RuntimeError):
            sys.modules[_TORCHVISION] = Mock()
            try:
                importlib.import_module("spandrel")
            finally:
                del sys.modules[_TORCHVISION]
    return importlib.import_module("spandrel")


def _read_tensors(path: Path) -> dict[str, Any]:
    """Spandrel's own reader is not used, since it would open TorchScript, which is a program."""
    try:
        if path.suffix.lower() == ".safetensors":
            return safetensors.torch.load(path.read_bytes())
        tensors = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise anything.
        if "Unsupported global" in str(error) or "TorchScript" in str(error):
            advice = (
                "If you trust it, load it in Python and write only its weights: torch.save(model.state_dict(), ...)"
            )
            raise CrispZoomError(
                f"{path}: it holds code or objects besides tensors, and was not run. {advice}"
            ) from error
        raise CrispZoomError(f"{path}: damaged, or not a file of weights. Download or save it again") from error
    if not isinstance(tensors, dict):
        raise CrispZoomError(f"{path}: it holds no named weights. Write them with torch.save(model.state_dict(), ...)")
    return tensors
