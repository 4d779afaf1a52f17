"""Loads a method and compiles the kernels before the user waits for them: `python -m engine.warm_up`."""

from engine import methods
from engine.steps import Steps, finish


def warm_up(method: str, device: str) -> Steps[None]:
    """Prepare what zooming and the live magnifier need, and then start looking for a faster GPU."""
    import numpy as np

    from engine import Zoom

    for name in filter(None, (methods.preview_of(method), method)):
        yield 0.0
        zoom = Zoom(pixels := np.zeros((8, 8, 3), np.uint8), name, device)
        for scale in (2, 0.4):
            yield 0.5
            zoom.render(0, 0, scale, 2, 2)
        zoom.update(pixels)
    zoom.look_for_gpu()


def _compile_the_rest() -> None:
    """Compile what transparency, scores and saving need."""
    import tempfile
    from pathlib import Path

    import numpy as np

    from engine import Zoom
    from engine.evaluation.metrics import measure
    from engine.evaluation.protocols import DEFAULT_PROTOCOL
    from engine.saving import write_image

    frame = Zoom(np.zeros((8, 8, 4), np.uint8), precise=True).render(0, 0, 2, 16, 16)
    measure(frame, frame, DEFAULT_PROTOCOL)
    with tempfile.TemporaryDirectory() as folder:
        write_image(Path(folder, "blank.png"), frame)


if __name__ == "__main__":
    finish(warm_up(methods.DEFAULT, "cpu"))
    _compile_the_rest()
