"""A fixed-scale upscaler in an ONNX file: RGB in [0, 1] as 1 x 3 x height x width, in and out. It runs on the CPU."""

import hashlib
import math
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from engine.errors import CrispZoomError
from engine.methods import Method, MethodInfo
from engine.render.fixed_scale import FixedScalePainter, Upscaler
from engine.render.tile_cache import as_levels

_INPUT_SIDE = 128
_MARGIN = 16


def load_onnx_model(name: str) -> Method:
    try:
        import onnx
        import onnxruntime
    except ImportError as error:
        raise CrispZoomError(
            f'{name}: ONNX models need the `onnx` extra: pip install ".[onnx]" in the checkout'
        ) from error
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Or its idle threads slow the other methods.
    try:
        session = onnxruntime.InferenceSession(name, options, providers=["CPUExecutionProvider"])
        [inlet] = session.get_inputs()
        height, width = (side if isinstance(side, int) else _INPUT_SIDE for side in inlet.shape[2:])
        dtype = np.float16 if inlet.type == "tensor(float16)" else np.float32
        probe = session.run(None, {inlet.name: np.zeros((1, 3, height, width), dtype)})[0]
        count = sum(math.prod(tensor.dims) for tensor in onnx.load(name, load_external_data=False).graph.initializer)
    except Exception as error:  # The runtime's exceptions share no narrower base.
        raise CrispZoomError(f"{name}: not an ONNX model of one RGB image ({str(error).splitlines()[0]})") from error
    factor, side = probe.shape[-1] // width, min(height, width)
    if factor < 2 or probe.shape != (1, 3, height * factor, width * factor):
        raise CrispZoomError(
            f"{name}: turns {width}x{height} into {probe.shape}, not an RGB image a whole number of times larger"
        )

    def enlarge(tiles: Tensor) -> Tensor:
        padded = np.pad(tiles.numpy(), ((0, 0), (0, height - side), (0, width - side), (0, 0)), "edge")
        result = session.run(None, {inlet.name: (padded.transpose(0, 3, 1, 2) / 255).astype(dtype)})[0]
        return as_levels(torch.from_numpy(result)).permute(0, 2, 3, 1).contiguous()

    margin = min(_MARGIN, max(1, side // 4))
    info = MethodInfo(name, hashlib.sha256(Path(name).read_bytes()).hexdigest()[:12], count, factors=(factor,))
    return Method(info, partial(FixedScalePainter, {factor: Upscaler(enlarge, side - 2 * margin, margin)}))
