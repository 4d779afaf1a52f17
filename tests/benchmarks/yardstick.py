"""A SPAN-sized network: 150k weights in 3x3 convolutions, taking 480x270 to 1920x1080 in ONNX Runtime.

SPAN won the NTIRE 2024 efficient super-resolution challenge. Only the time matters here, so the weights are random.
"""

import numpy as np
import onnx.parser
import onnxruntime
from onnx import numpy_helper

CHANNELS = [3, *[28] * 20, 3 * 4 * 4]


def yardstick():
    rng, count = np.random.default_rng(0), len(CHANNELS) - 1
    layers = (f"c{n} = Conv <pads = [1, 1, 1, 1]> (x{n}, w{n}) x{n + 1} = Relu (c{n})" for n in range(count))
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 17]>
        yardstick (float[1, 3, 270, 480] x0) => (float[1, 3, 1080, 1920] frame) {{
            {" ".join(layers)}
            frame = DepthToSpace <blocksize = 4, mode = "CRD"> (x{count})
        }}""")
    for n in range(count):
        kernel = rng.standard_normal((CHANNELS[n + 1], CHANNELS[n], 3, 3), np.float32) * (2 / 9 / CHANNELS[n]) ** 0.5
        model.graph.initializer.append(numpy_helper.from_array(kernel, f"w{n}"))
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Its idle threads must not slow ours.
    session, image = (
        onnxruntime.InferenceSession(model.SerializeToString(), options),
        rng.random((1, 3, 270, 480), np.float32),
    )
    return lambda: session.run(None, {"x0": image})
