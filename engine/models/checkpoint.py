"""Checkpoints: safetensors files that say what they hold. Nothing is ever unpickled.

The header's `crispzoom` entry is JSON with the format version, the architecture, its configuration and the
provenance. Tensors named `model.*` are the weights; `optimiser.*`, if present, let training go on unbroken.
"""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from engine.errors import CrispZoomError
from engine.files import atomic_write
from engine.models.itsrn import Itsrn, ItsrnConfig
from engine.models.lnfsr import Lnfsr, LnfsrConfig
from engine.models.validation import ConfigError
from engine.models.weights import count_weights, hash_weights

FORMAT_VERSION = 1
_LARGEST_SETTING = 2048

Network = Itsrn | Lnfsr
NetworkConfig = ItsrnConfig | LnfsrConfig
_ARCHITECTURES: dict[str, type[NetworkConfig]] = {"itsrn++": ItsrnConfig, "lnfsr": LnfsrConfig}


def architecture_of(config: NetworkConfig) -> str:
    return next(name for name, config_type in _ARCHITECTURES.items() if isinstance(config, config_type))


def build_network(config: NetworkConfig) -> Network:
    return Itsrn(config) if isinstance(config, ItsrnConfig) else Lnfsr(config)


@dataclass
class Run:
    """One training run in a checkpoint's history, however often it was interrupted."""

    recipe: str
    data: list[str]
    device: str
    seed: int
    budget_minutes: float | None
    minutes: float = 0.0
    steps: int = 0
    progress: float = 0.0
    """How far along its learning-rate schedule the run is, from 0 to 1."""
    validation: dict[str, float] = field(default_factory=dict)
    """This holds the latest gain over bicubic in dB on each kind of held-out pair."""
    settings: dict[str, str] = field(default_factory=dict)
    """The fields of the recipe that `--set` and `--steps` changed, with their values as they were written."""


@dataclass
class Checkpoint:
    network: Network
    runs: list[Run] = field(default_factory=list)
    optimiser_state: dict[str, Tensor] = field(default_factory=dict)

    @property
    def weight_count(self) -> int:
        return count_weights(self.network)

    @property
    def digest(self) -> str:
        return hash_weights(self.network)

    def save(self, path: Path, compact: bool = False) -> None:
        """A `compact` file, the form that ships, has fp16 weights and no optimiser state."""
        dtype = torch.float16 if compact else torch.float32
        tensors = {f"model.{name}": weights.to(dtype) for name, weights in self.network.state_dict().items()}
        if not compact:
            tensors |= {f"optimiser.{name}": state for name, state in self.optimiser_state.items()}
        header = {
            "format": FORMAT_VERSION,
            "architecture": architecture_of(self.network.config),
            "config": asdict(self.network.config),
            "runs": [asdict(run) for run in self.runs],
        }
        tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        with atomic_write(path) as file:
            file.write(safetensors.torch.save(tensors, {"crispzoom": json.dumps(header)}))

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        if not path.is_file():
            raise CrispZoomError(f"{path}: no such checkpoint file")
        try:
            with safetensors.safe_open(path, "pt") as file:
                header = _read_header(path, file.metadata())
                # Without the copies the file would stay mapped, and Windows would let nobody replace it.
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 (not a dict)
            config = _ARCHITECTURES[header["architecture"]].from_dict(header["config"])
            with torch.device("meta"):  # A damaged header must not decide how much memory is taken.
                network = build_network(config)
            weights = {name: tensor.float() for name, tensor in _section(tensors, "model.").items()}
            network.load_state_dict(weights, assign=True)
            runs = [Run(**run) for run in header["runs"]]
        except ConfigError as error:
            raise CrispZoomError(f"{path}: damaged: in its configuration, {error}") from error
        except (safetensors.SafetensorError, OSError, ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise CrispZoomError(f"{path}: damaged, or not a safetensors checkpoint ({error})") from error
        except RuntimeError as error:
            raise CrispZoomError(f"{path}: damaged: the weights do not fit the stated architecture") from error
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise CrispZoomError(f"{path}: damaged: some weights are not finite numbers")
        return cls(network.eval(), runs, _section(tensors, "optimiser."))


def _read_header(path: Path, metadata: dict[str, str] | None) -> dict[str, Any]:
    if not metadata or "crispzoom" not in metadata:
        raise CrispZoomError(f"{path}: not a checkpoint written by `crispzoom train`")
    header: dict[str, Any] = json.loads(metadata["crispzoom"])
    if header["format"] > FORMAT_VERSION:
        raise CrispZoomError(f"{path}: checkpoint format {header['format']} needs a newer CrispZoom")
    if any(int(number) > _LARGEST_SETTING for number in re.findall(r"(?<![.\d])\d+", json.dumps(header["config"]))):
        raise ValueError("its configuration is impossibly large")
    return header


def _section(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
