"""Loads a method from its name, its file or a Python callable."""

import functools
import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine import disk_cache
from engine.bundled import WEIGHTS
from engine.errors import CrispZoomError
from engine.images import SUFFIXES, read_image
from engine.methods.method import Family, Method
from engine.methods.onnx_model import read_onnx_model
from engine.sources import source_digest


@dataclass(frozen=True)
class BuiltIn:
    """What is known of a method before it is loaded."""

    title: str
    checkpoints: tuple[str, ...] = ()
    """These are the stems of its files among the shipped weights."""
    plain: Family | None = None
    """A method without checkpoints names its family here."""
    alias_of: str | None = None
    preview: str | None = None
    """The window shows this quicker method first wherever this one cannot keep up."""
    slow: bool = False
    """Whether a frame takes seconds rather than milliseconds."""


BUILT_IN = {
    "nearest": BuiltIn("Raw pixels", plain=Family.NEAREST),
    "bicubic": BuiltIn("Bicubic", plain=Family.BICUBIC),
    "lnfsr": BuiltIn("LNFSR", ("lnfsr-x2", "lnfsr-x3", "lnfsr-x4"), slow=True),
    "itsrn": BuiltIn("ITSRN++", alias_of="itsrn-best", preview="itsrn-fast"),
    "itsrn-fast": BuiltIn("ITSRN++ fast", ("itsrn-fast",)),
    "itsrn-best": BuiltIn("ITSRN++ best", ("itsrn-best",)),
}
DEFAULT = "itsrn"
COMPARED = ("bicubic", "lnfsr", "itsrn")

_PICKLE_SUFFIXES = (".pth", ".pt", ".ckpt")
MODEL_SUFFIXES = (".safetensors", ".onnx", *_PICKLE_SUFFIXES)

MethodLike = str | os.PathLike[str] | Callable[[Any], Any] | Method
"""A built-in name, a file, or a torch module or function from 1 x 3 x height x width in [0, 1] to the same, larger."""


def title_of(name: str) -> str:
    return BUILT_IN[name].title if name in BUILT_IN else Path(name).name


def is_slow(name: str) -> bool:
    """A method from a file may take any time, so it counts as slow."""
    return name not in BUILT_IN or BUILT_IN[name].slow


def preview_of(name: str) -> str | None:
    return BUILT_IN[name].preview if name in BUILT_IN else None


def is_result_image(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def check_method(name: str) -> None:
    if name in BUILT_IN or os.path.isfile(name):  # noqa: PTH113 (`Path` would raise if the name is too long)
        return
    if os.path.isdir(name):  # noqa: PTH112
        raise CrispZoomError(f"{name}: a folder of results can be compared and scored, but cannot enlarge an image")
    raise CrispZoomError(f"{name}: neither a file nor one of {', '.join(BUILT_IN)}")


def load_method(method: MethodLike) -> Method:
    """A method loads once in a process, and again when its file has changed. A callable is looked at every time."""
    if isinstance(method, Method):
        return method
    if callable(method):
        return _from_callable(method)
    if not isinstance(method, str | os.PathLike):
        raise CrispZoomError(f"a method must be a name, a path, a module or a function, not a {type(method).__name__}")
    check_method(name := os.fspath(method))
    if name in BUILT_IN:
        return _load_built_in(BUILT_IN[name].alias_of or name)
    status = Path(name).stat()
    return _load_file(name, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def read_result_image(name: str) -> Method:
    """Read a result that was made elsewhere. Unlike `load_method`, this keeps nothing for the next call."""
    pixels = read_image(path := Path(name))
    pixels_hash = hashlib.sha256(pixels.data).hexdigest()[:12]
    return Method(_digest([path]), name, Family.RESULT_IMAGE, lambda: pixels, pixels_hash, only_enlarges=False)


@functools.cache
def _load_built_in(name: str) -> Method:
    if family := BUILT_IN[name].plain:
        return Method(name, name, family)
    paths = [WEIGHTS / f"{stem}.safetensors" for stem in BUILT_IN[name].checkpoints]
    digest, whole = _digest(paths), functools.cache(lambda: _from_checkpoints(name, paths))
    facts = disk_cache.remembered(
        f"facts of {name}",
        f"{digest} {source_digest(__name__)}",
        lambda: {fact: getattr(whole(), fact) for fact in ("family", "weights_hash", "weight_count", "factors")},
    )
    return Method(digest, name, load_model=lambda: whole().model, shipped=True, **facts)


@functools.lru_cache(maxsize=16)
def _load_file(name: str, _version: tuple[int, ...]) -> Method:
    path = Path(name)
    if is_result_image(name):
        return read_result_image(name)
    if path.suffix.lower() == ".onnx":
        model, digest = read_onnx_model(path), _digest([path])
        return Method(digest, name, Family.ONNX, lambda: model, digest[:12], model.weight_count, (model.factor,))
    if path.suffix.lower() in _PICKLE_SUFFIXES or _is_foreign_safetensors(path):
        return _from_spandrel(name, path)
    return _from_checkpoints(name, [path])


def _is_foreign_safetensors(path: Path) -> bool:
    import safetensors

    try:
        with safetensors.safe_open(path, "numpy") as file:
            return path.suffix.lower() == ".safetensors" and "crispzoom" not in (file.metadata() or {})
    except (safetensors.SafetensorError, OSError):
        return False  # Loading it as a checkpoint will say what is wrong.


def _from_spandrel(name: str, path: Path) -> Method:
    from engine.methods.spandrel_model import read_spandrel_model
    from engine.models.weights import count_weights, hash_weights

    model = read_spandrel_model(path)
    facts = hash_weights(model.module), count_weights(model.module), (model.factor,)
    return Method(_digest([path]), name, Family.SPANDREL, lambda: model, *facts)


def _from_callable(function: Callable[[Any], Any]) -> Method:
    """The digest holds the callable's identity, which stays its own for as long as any cache keeps the method."""
    from engine.methods.torch_model import TorchModel
    from engine.models.weights import count_weights, hash_weights

    model = TorchModel(function, getattr(function, "__name__", type(function).__name__))
    count = count_weights(model.module)
    weights_hash = hash_weights(model.module) if count else None
    digest = f"callable {id(function)} x{model.factor} {weights_hash}"
    return Method(digest, model.name, Family.CALLABLE, lambda: model, weights_hash, count, (model.factor,))


def _from_checkpoints(name: str, paths: Sequence[Path]) -> Method:
    """Several checkpoints are one LNFSR at several scales."""
    from engine.models.checkpoint import Checkpoint
    from engine.models.lnfsr import Lnfsr

    checkpoints = [Checkpoint.load(path) for path in paths]
    hashes = "".join(checkpoint.digest for checkpoint in checkpoints)
    weights_hash = hashes if len(paths) == 1 else hashlib.sha256(hashes.encode()).hexdigest()[:12]
    count, networks = sum(each.weight_count for each in checkpoints), [each.network for each in checkpoints]
    if by_factor := {network.config.scale: network for network in networks if isinstance(network, Lnfsr)}:
        return Method(_digest(paths), name, Family.LNFSR, lambda: by_factor, weights_hash, count, tuple(by_factor))
    return Method(_digest(paths), name, Family.ITSRN, lambda: networks[0], weights_hash, count)


def _digest(paths: Sequence[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
