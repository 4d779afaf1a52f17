"""The back ends, in the order in which they are tried. Each imports its libraries only when it is asked to run."""

from functools import partial

from engine.backends.backend import Backend
from engine.backends.lowered_methods import lowered_form
from engine.backends.painter import MakePainter
from engine.methods.method import Family, Method


def _plain(method: Method, _half: bool) -> MakePainter:
    from engine.backends.plain import prepare

    return prepare(method)


def _cpu_kernels_support(method: Method) -> bool:
    return lowered_form(method) is not None


def _cpu_kernels(method: Method, half: bool) -> MakePainter:
    from engine.backends.cpu.painter import CpuNetwork, CpuPainter

    network = lowered_form(method)
    assert network
    return partial(CpuPainter, CpuNetwork(network, half))


def _gpu_kernels_support(method: Method) -> bool:
    """The GPU's query keeps the first hidden layer of the MLP in registers, and streams through the second."""
    network = lowered_form(method)
    return network is not None and len(network.mlp) == 3 and len(network.mlp[0]) <= 128


def _gpu_kernels(device: str, method: Method, half: bool) -> MakePainter:
    from engine.backends.gpu.device import open_device
    from engine.backends.gpu.painter import GpuNetwork, GpuPainter

    network = lowered_form(method)
    assert network
    return partial(GpuPainter, GpuNetwork(open_device(device), network, half))


def _torch_supports(device: str, method: Method) -> bool:
    if method.family not in (Family.ITSRN, Family.LNFSR):
        return False
    if device == "cpu":
        return True
    from engine.models.devices import is_built_for

    return is_built_for(device)


def _torch(device: str, method: Method, half: bool) -> MakePainter:
    from engine.backends.torch_backend import prepare

    return prepare(device, method, half)


def _spandrel_supports(device: str, method: Method) -> bool:
    if method.family is not Family.SPANDREL:
        return False
    from engine.models.devices import is_built_for

    return is_built_for(device)


def _external(device: str, method: Method, _half: bool) -> MakePainter:
    from engine.backends.external import prepare

    return prepare(device, method)


_PLAIN = Family.NEAREST, Family.BICUBIC, Family.RESULT_IMAGE
_TORCH_DEVICES = {"cuda": "CUDA", "mps": "Metal", "cpu": "the CPU"}
BACKENDS = (
    Backend("plain resampling", "cpu", lambda method: method.family in _PLAIN, _plain),
    Backend("ONNX Runtime", "cpu", lambda method: method.family is Family.ONNX, partial(_external, "cpu")),
    Backend("Python callable", "cpu", lambda method: method.family is Family.CALLABLE, partial(_external, "cpu")),
    *(
        Backend(f"{title} kernels", device, _gpu_kernels_support, partial(_gpu_kernels, device))
        for device, title in {"cuda": "CUDA", "mps": "Metal", "vulkan": "Vulkan"}.items()
    ),
    Backend("CPU kernels", "cpu", _cpu_kernels_support, _cpu_kernels),
    *(
        Backend(f"torch on {title}", device, partial(_torch_supports, device), partial(_torch, device))
        for device, title in _TORCH_DEVICES.items()
    ),
    *(
        Backend(f"spandrel on {title}", device, partial(_spandrel_supports, device), partial(_external, device))
        for device, title in _TORCH_DEVICES.items()
    ),
)
