"""Runs a network's torch module as it is, on the CPU or on a GPU that torch was built for."""

import copy
from functools import partial

import torch

from engine.backends.backend import MissingDeviceError
from engine.backends.fixed_scale import FixedScalePainter
from engine.backends.lnfsr_tiles import lnfsr_upscaler
from engine.backends.painter import MakePainter
from engine.backends.torch_painter import TorchPainter
from engine.methods.method import Family, Method
from engine.models.devices import CPU, has_fast_bf16, is_available


def prepare(device_name: str, method: Method, half: bool) -> MakePainter:
    if not is_available(device_name):
        raise MissingDeviceError("torch found no such GPU")
    device, model = torch.device(device_name), copy.deepcopy(method.model)
    if method.family is Family.ITSRN:
        return partial(TorchPainter, model.to(device), half=half and device != CPU)
    half = half and (device != CPU or has_fast_bf16(CPU))
    networks = {factor: network.to(device, memory_format=torch.channels_last) for factor, network in model.items()}
    return partial(FixedScalePainter, {factor: lnfsr_upscaler(network, half) for factor, network in networks.items()})
