"""A fixed-scale upscaler in an ONNX file: RGB in [0, 1] as 1 x 3 x height x width, in and out."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import CrispZoomError
from engine.methods.external_model import Colours, blank_image, factor_between, first_line

_USUAL_SIDE = 128
_ODD_SIZE = 43, 37


class OnnxModel:
    """An `ExternalModel` that ONNX Runtime runs on the CPU."""

    def __init__(self, session: Any, weight_count: int) -> None:
        self._session, self.weight_count = session, weight_count
        [self._input] = session.get_inputs()
        height, width = (side if isinstance(side, int) else _USUAL_SIDE for side in self._input.shape[2:])
        self.size: tuple[int, int] | None = width, height
        self.factor = self._factor_at(width, height)
        # Many models declare any size, but work only on multiples of their windows.
        with suppress(Exception):
            if self._factor_at(*_ODD_SIZE) == self.factor:
                self.size = None

    def run(self, image: Colours) -> Colours:
        dtype = np.float16 if self._input.type == "tensor(float16)" else np.float32
        return self._session.run(None, {self._input.name: image.astype(dtype, copy=False)})[0]

    def _factor_at(self, width: int, height: int) -> int:
        return factor_between(image := blank_image(width, height), self.run(image))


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
        raise CrispZoomError(f"{path}: not an ONNX upscaler of one RGB image ({first_line(error)})") from error
