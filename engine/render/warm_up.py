"""Loads a method and compiles the kernels before the user waits for them: `python -m engine.render.warm_up`."""

from engine import methods
from engine.steps import Steps, finish


def warm_up(method: str, device: str) -> Steps[methods.MethodInfo]:
    """What zooming and the live magnifier need."""
    import numpy as np

    from engine import Zoom

    yield 0.0
    zoom = Zoom(pixels := np.zeros((8, 8, 3), np.uint8), method, device)
    for done, scale in enumerate((2, 0.4), 1):
        yield done / 4
        zoom.render(0, 0, scale, 2, 2)
    yield 0.75
    zoom.update(pixels)
    return zoom.method


def _compile_the_rest() -> None:
    """What transparency and scores need."""
    import numpy as np

    from engine import Zoom
    from engine.evaluation.metrics import measure
    from engine.evaluation.protocols import DEFAULT_PROTOCOL

    frame = Zoom(np.zeros((8, 8, 4), np.uint8), precise=True).render(0, 0, 2, 16, 16)
    measure(frame, frame, DEFAULT_PROTOCOL)


if __name__ == "__main__":
    finish(warm_up(methods.DEFAULT, "auto"))
    _compile_the_rest()
