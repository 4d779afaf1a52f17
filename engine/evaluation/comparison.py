"""Several methods on one pair, and the pairs of a data set."""

import re
from collections.abc import Sequence
from pathlib import Path

from engine.errors import CrispZoomError
from engine.evaluation.protocols import Protocol
from engine.evaluation.report import Row
from engine.evaluation.scoring import Scorer
from engine.images import Pixels, images_in
from engine.reference import Reference
from engine.steps import Steps, as_part


def compare(
    image: str, source: Pixels, reference: Reference, methods: Sequence[str], device: str, protocol: Protocol
) -> Steps[list[Row]]:
    """A row for each distinct method, over the whole image."""
    measured, everything = {}, list(dict.fromkeys(["bicubic", *methods]))
    for done, method in enumerate(everything):
        scorer = Scorer(source, reference, method, device, protocol)
        score = yield from as_part(scorer.score(), done, len(everything))
        measured[method] = scorer.method, scorer.resampling, score
    baseline, scale, rows = measured["bicubic"][2].psnr, round(reference.grid.scale_x, 4), dict[str, Row]()
    for loaded, resampling, score in map(measured.__getitem__, methods):
        numbers = scale, score.psnr, score.ssim, score.gain_over(baseline)
        rows[loaded.name] = Row(image, loaded.name, loaded.weights_hash, *numbers, protocol.name, resampling or None)
    return list(rows.values())


class InputFolder:
    """Finds each reference's ready-made input: `baby.png`, `babyx4.png`, `X4/baby.png`, `baby_LR.png` and the like."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise CrispZoomError(f"{folder}: not a folder")
        self._folder, self._paths = folder, images_in(folder, recursive=True)

    def input_for(self, reference: Path, scale: float) -> Path:
        stem = re.escape(re.sub(r"[_-]?HR$|[_-]GT$", "", reference.stem))
        factor = re.escape(f"{scale:g}")
        suffix = r"([_-]?LR(BI)?)?"
        named = re.compile(rf"{stem}{suffix}[_-]?x{factor}{suffix}", re.IGNORECASE)
        plain = re.compile(rf"{stem}{suffix}|{re.escape(reference.stem)}", re.IGNORECASE)
        scale_folder = re.compile(rf"(.*[_-])?x{factor}", re.IGNORECASE)
        tests = [
            lambda path: named.fullmatch(path.stem),
            lambda path: plain.fullmatch(path.stem) and scale_folder.fullmatch(path.parent.name),
            lambda path: plain.fullmatch(path.stem) and path.parent == self._folder and not path.samefile(reference),
        ]
        for test in tests:
            match list(filter(test, self._paths)):
                case [path]:
                    return path
                case [first, second, *_]:
                    raise CrispZoomError(f"{reference}: both {first} and {second} could be its x{scale:g} input")
        raise CrispZoomError(f"{reference}: no x{scale:g} input for it in {self._folder}")
