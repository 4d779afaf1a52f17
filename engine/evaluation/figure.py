"""Makes a comparison's figure: the image with a box, and the box under each method with its scores."""

from collections.abc import Sequence

import numpy as np

from engine.errors import CrispZoomError
from engine.evaluation.figure_content import Figure, Panel
from engine.evaluation.protocols import Protocol
from engine.evaluation.report import number
from engine.evaluation.scoring import Scorer
from engine.geometry import Rect
from engine.images import Pixels
from engine.methods import LabelledMethod
from engine.reference import Reference
from engine.steps import Steps, as_part

_BOX_SOURCE_WIDTH = 24
_NARROWEST_BOX = 64
"""This one is in the reference's pixels, and leaves SSIM's window some room."""
_MOST_PANELS_ACROSS = 5


def busiest_rect(reference: Reference, within: Rect) -> Rect:
    """Find the part of `within` with the most edges. It is small enough for single pixels to be seen in print."""
    width = max(_NARROWEST_BOX, round(_BOX_SOURCE_WIDTH * reference.grid.scale))
    size = Rect.of_size(width, width * 3 // 4, within.left, within.top) & within

    def edges(rect: Rect) -> int:
        green = reference.pixels[rect.slices][..., 1].astype(np.int16)
        return int(np.abs(np.diff(green[::2], axis=1)).sum() + np.abs(np.diff(green[:, ::2], axis=0)).sum())

    def interest(rect: Rect) -> int:
        """The middle counts more, or the box would straddle two lines of text."""
        return edges(rect) + 2 * edges(rect.grown(-(min(rect.width, rect.height) // 4)))

    lefts = range(0, within.width - size.width + 1, max(1, size.width // 2))
    tops = range(0, within.height - size.height + 1, max(1, size.height // 2))
    return max((size.moved(left, top) for top in tops for left in lefts), key=interest)


def figure(
    source: Pixels,
    reference: Reference,
    rect: Rect,
    methods: Sequence[str | LabelledMethod],
    device: str,
    protocol: Protocol,
) -> Steps[Figure]:
    """Compare the methods within `rect`, which is in the reference's pixels. The scores are those of that box."""
    if rect.is_empty:
        raise CrispZoomError("the figure's box holds no pixel of the reference")
    panels = [Panel(reference.pixels[rect.slices], ("Reference", "PSNR / SSIM"))]
    notes = [f"Scores of the box at {reference.description}. Protocol {protocol.name}: {protocol.description}."]
    for done, method in enumerate(methods):
        labelled = LabelledMethod(method) if isinstance(method, str) else method
        scorer = Scorer(source, reference, labelled.method, device, protocol)
        score = yield from as_part(scorer.score(rect), 2 * done, 2 * len(methods))
        pixels = yield from as_part(scorer.render(rect), 2 * done + 1, 2 * len(methods))
        panels.append(Panel(pixels, (labelled.title, f"{number(score.psnr, '.2f')} dB / {number(score.ssim, '.4f')}")))
        # A reader could take our weights for the authors', or a resampled result for a method's own.
        whose = f"CrispZoom's weights ({scorer.method.weights_hash}), not the authors'" if scorer.method.shipped else ""
        if remarks := "; ".join(filter(None, [whose, scorer.resampling])):
            notes.append(f"{labelled.title}: {remarks}.")
    row_count = -(-len(panels) // _MOST_PANELS_ACROSS)
    across = -(-len(panels) // row_count)
    rows = [panels[start : start + across] for start in range(0, len(panels), across)]
    return Figure(Panel(reference.pixels, box=rect), rows, notes)
