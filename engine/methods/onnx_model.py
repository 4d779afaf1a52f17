"""A fixed-scale upscaler in an ONNX file: RGB in [0, 1] as 1 x 3 x height x width, in and out."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import CrispZoomError
from engine.images import Pixels

_USUAL_SIDE = 128
_ODD_SIZE = 43, 37


class OnnxModel:
    """`size` is the only width and height that the model is given, or None if it takes any."""

    def __init__(self, session: Any, weight_count: int) -> None:
        self._session, self.weight_count = session, weight_count
        [self._input] = session.get_inputs()
        height, width = (side if isinstance(side, int) else _USUAL_SIDE for side in self._input.shape[2:])
        self.size: tuple[int, int] | None = width, height
        shape = self._shape_from(width, height)
        self.factor = shape[-1] // width
        if self.factor < 2 or shape != (1, 3, height * self.factor, width * self.factor):
            raise ValueError(f"it turns {width}x{height} into {shape}, not RGB a whole number of times larger")
        # Many models declare any size, but work only on multiples of their windows.
        with suppress(Exception):
            if self._shape_from(*_ODD_SIZE) == (1, 3, _ODD_SIZE[1] * self.factor, _ODD_SIZE[0] * self.factor):
                self.size = None

    def run(self, images: Pixels) -> NDArray[np.floating[Any]]:
        """Enlarge 1 x height x width x 3 pixels. The result is as the model gives it."""
        dtype = np.float16 if self._input.type == "tensor(float16)" else np.float32
        return self._session.run(None, {self._input.name: (images.transpose(0, 3, 1, 2) / 255).astype(dtype)})[0]

    def _shape_from(self, width: int, height: int) -> tuple[int, ...]:
        return self.run(np.zeros((1, height, width, 3), np.uint8)).shape


def read_onnx_model(path: Path) -> OnnxModel:
    try:
        import onnx
        import onnxruntime
    except ImportError as error:
        advice = 'ONNX models need the `onnx` extra: pip install ".[onnx]" in the checkout'
        raise CrispZoomError(f"{path}: {advice}") from error
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.enable_cpu_mem_arena = False  # It would keep the working memory of the largest image for good.
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Or its idle threads slow the other methods.
    try:
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        tensors = onnx.load(path, load_external_data=False).graph.initializer
        return OnnxModel(session, sum(math.prod(tensor.dims) for tensor in tensors))
    except Exception as error:  # The runtime's exceptions share no narrower base.
        raise CrispZoomError(f"{path}: not an ONNX upscaler of one RGB image ({str(error).splitlines()[0]})") from error
