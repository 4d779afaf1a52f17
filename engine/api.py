"""`engine.upscale` and `engine.evaluate`: the commands of the same purpose, for Python programs."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from engine.errors import CrispZoomError
from engine.evaluation.comparison import score_cases, value_range_hints
from engine.evaluation.datasets import Dataset, ReferenceImage, plan_cases, with_inputs
from engine.evaluation.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from engine.evaluation.report import as_dicts
from engine.geometry import Rect
from engine.images import Pixels
from engine.images.in_memory import ImageLike, as_pixels
from engine.methods import COMPARED, DEFAULT, MethodLike, Methods, labelled_methods
from engine.render.zoom import Zoom
from engine.steps import finish
from engine.viewport import Viewport, check_scale

Folder = str | os.PathLike[str]
References = ImageLike | Iterable[ImageLike]


def upscale(
    image: ImageLike, scale: float, method: MethodLike = DEFAULT, device: str = "auto", precise: bool = False
) -> Pixels:
    """Enlarge a file, a PIL image or an array to `round(side * scale)` on each side.

    The result is uint8, height x width x 3, or x 4 if the image has transparency. `method` is a built-in name, the
    path of a model, or a torch module or function from 1 x 3 x height x width in [0, 1] to the same, larger.
    `precise` keeps our own networks in fp32, as `evaluate` does.
    """
    pixels = as_pixels(image)
    view = Viewport.enlarging(Rect.of_array(pixels.shape), scale)
    return finish(Zoom.sharing(pixels, method, device, precise).render_steps(view))


def evaluate(
    folder: References | Mapping[str, References],
    scales: float | Iterable[float] = (2, 4),
    methods: Methods = COMPARED,
    *,
    protocol: str = DEFAULT_PROTOCOL.name,
    lr_dir: Folder | Iterable[Folder] = (),
    jpeg: int | None = None,
    device: str = "auto",
) -> list[dict[str, Any]]:
    """Score methods against references, and return the rows that `crispzoom eval --json` prints.

    `folder` is a folder of references, an image as `upscale` takes it, a list of either, or a dictionary from the
    labels of data sets to any of these. `methods` is a list, or a dictionary from labels to methods; a method may also
    be a folder of results. The other arguments are the command's options of the same names.
    """
    scale_list = [float(scale) for scale in (scales if isinstance(scales, Iterable) else [scales])]
    input_folders = [Path(each) for each in ([lr_dir] if isinstance(lr_dir, str | os.PathLike) else lr_dir or ())]
    for scale in scale_list:
        check_scale(scale)
    if protocol not in PROTOCOLS:
        raise CrispZoomError(f"no such protocol: {protocol}; choose from {', '.join(PROTOCOLS)}")
    if jpeg is not None and (input_folders or not 1 <= jpeg <= 100):
        raise CrispZoomError("`jpeg` must be a quality from 1 to 100, and cannot go with `lr_dir`")
    if isinstance(folder, Mapping):
        datasets = [replace(each, label=str(label)) for label, given in folder.items() for each in _datasets(given)]
    else:
        datasets = _datasets(folder)
    labelled = labelled_methods(methods)
    if not (datasets and scale_list and labelled):
        raise CrispZoomError("there must be at least one reference, one scale and one method")
    cases = plan_cases(with_inputs(datasets, input_folders), scale_list, labelled)
    rows = finish(score_cases(cases, device, PROTOCOLS[protocol], jpeg))
    for hint in value_range_hints(rows, labelled):
        logging.getLogger("crispzoom.evaluation").warning("%s", hint)
    return as_dicts(rows)


def _datasets(given: References) -> list[Dataset]:
    """Each folder is a data set, and the loose images together are one more."""
    is_one = isinstance(given, str | os.PathLike | Image.Image | np.ndarray) or not isinstance(given, Iterable)
    items: Iterable[Any] = [given] if is_one else given  # type: ignore[assignment]
    datasets, loose = [], list[ReferenceImage]()
    for item in items:
        if not isinstance(item, str | os.PathLike):
            name = getattr(item, "filename", "") or f"image {len(loose) + 1}"
            loose.append(ReferenceImage(Path(os.fsdecode(name)), as_pixels(item)))
        elif Path(item).is_file():
            loose.append(ReferenceImage(Path(item)))
        else:
            datasets.append(Dataset.from_folder(item))
    return [*datasets, Dataset("images", tuple(loose))] if loose else datasets
