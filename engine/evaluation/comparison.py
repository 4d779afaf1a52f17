"""Scores several methods on one pair, or on whole test sets, as the rows of a report."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from engine.errors import CrispZoomError
from engine.evaluation.datasets import Case
from engine.evaluation.protocols import Protocol
from engine.evaluation.report import Row, with_means
from engine.evaluation.scoring import Scorer
from engine.images import Pixels
from engine.methods import LabelledMethod, MethodLike, load_method
from engine.methods.method import EXTERNAL_FAMILIES, Method
from engine.reference import Reference
from engine.steps import Steps, as_part


def compare(
    image: str, source: Pixels, reference: Reference, methods: Sequence[LabelledMethod], device: str, protocol: Protocol
) -> Steps[list[Row]]:
    """Return a row for each method, over the whole image. None of the methods may still be a folder."""
    measured, everything = {}, list(dict.fromkeys(["bicubic", *(each.method for each in methods)]))
    for done, method in enumerate(everything):
        scorer = Scorer(source, reference, method, device, protocol)
        score = yield from as_part(scorer.score(), done, len(everything))
        measured[method] = scorer.method.weights_hash, scorer.resampling or None, score
    baseline, scale, rows = measured["bicubic"][2].psnr, round(reference.grid.scale_x, 4), []
    for each in methods:
        weights, resampling, score = measured[each.method]
        numbers = scale, score.psnr, score.ssim, score.gain_over(baseline)
        rows.append(Row(image, each.name, weights, *numbers, protocol.name, resampling))
    return rows


def score_cases(
    cases: Sequence[Case], device: str, protocol: Protocol, jpeg_quality: int | None = None
) -> Steps[list[Row]]:
    """Return a row for each case and method, and then the means. Any bad file ends the run."""
    rows = []
    for done, case in enumerate(cases):
        source, reference = case.load(protocol, jpeg_quality)
        for each in case.methods:
            if each.name in case.from_folders:
                check_result_size(source, reference, str(each.method))
        steps = compare(case.reference.path.name, source, reference, case.methods, device, protocol)
        scored = yield from as_part(steps, done, len(cases))
        rows += [replace(row, scale=case.scale, dataset=case.dataset) for row in scored]
    return with_means(rows)


def check_result_size(source: Pixels, reference: Reference, result: MethodLike) -> None:
    """Refuse a folder's result that was made from another input, since resampling it would give a false score.

    At a scale that is no whole number, programs round sizes differently, and a pixel more or less is accepted.
    """
    method, grid = load_method(result), reference.grid
    own = Reference.matching(source.shape, pixels := method.model, method.name).grid
    slack = 0 if float(grid.scale_x).is_integer() and grid.scale_x == grid.scale_y else 1
    height, width, _ = source.shape
    if (
        abs(own.scale_x - grid.scale_x) * width > slack + 1e-6
        or abs(own.scale_y - grid.scale_y) * height > slack + 1e-6
    ):
        sizes = (
            f"it is {pixels.shape[1]}x{pixels.shape[0]}, but a x{grid.scale:.3g} result is {grid.width}x{grid.height}"
        )
        raise CrispZoomError(
            f"{method.name}: {sizes}; check the scale, and that the references are the ones it was made for"
        )


def value_range_hints(rows: Sequence[Row], methods: Sequence[LabelledMethod]) -> list[str]:
    """Return a hint for each of other people's models that scores below bicubic, on average over these rows."""
    hints = []
    for each in methods:
        own = [row for row in rows if row.method == each.name and row.image]
        at_scale = each.at_scale(own[0].scale)
        gain = fmean([row.gain for row in own if math.isfinite(row.gain)] or [0])
        if gain < 0 and not at_scale.folder:
            hints.append(value_range_hint(each.name, load_method(at_scale.method), gain))
    return list(filter(None, hints))


def value_range_hint(name: str, method: Method, gain: float) -> str:
    """Return advice if the method is somebody else's model and its gain over bicubic is below zero, or else nothing."""
    if not (-math.inf < gain < 0 and method.family in EXTERNAL_FAMILIES):
        return ""
    return (
        f"{name} scores {-gain:.2f} dB below bicubic. Check its value range: it is given RGB in [0, 1], "
        "and must return the same. Wrap a model that expects 0 to 255, -1 to 1 or BGR in a function that "
        "converts. A model that was trained for looks, such as a GAN, may well score lower."
    )
