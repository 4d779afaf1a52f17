"""A figure as papers have them: the image with a box, and the box under each method with its scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from engine.errors import CrispZoomError, printable
from engine.evaluation.protocols import Protocol
from engine.evaluation.report import number
from engine.evaluation.scoring import Scorer
from engine.geometry import Rect
from engine.images import Pixels
from engine.methods import LabelledMethod
from engine.reference import Reference
from engine.steps import Steps, as_part

_CROP_SIDE = 360
_GAP = 12
_LINE = 24
_BOX_COLOUR = (230, 30, 30)


class _Panel(NamedTuple):
    image: Image.Image
    lines: tuple[str, ...]


def busiest_rect(reference: Reference, within: Rect) -> Rect:
    """The part of `within` with the most edges, about 64x48 source pixels large."""
    grid = reference.grid
    size = Rect.of_size(round(64 * grid.scale_x), round(48 * grid.scale_y), within.left, within.top) & within

    def edges(rect: Rect) -> int:
        return int(np.abs(np.diff(reference.pixels[rect.slices][::2, :, 1].astype(np.int16))).sum())

    lefts = range(0, within.width - size.width + 1, max(1, size.width // 2))
    tops = range(0, within.height - size.height + 1, max(1, size.height // 2))
    return max((size.moved(left, top) for top in tops for left in lefts), key=edges)


def figure(
    source: Pixels,
    reference: Reference,
    rect: Rect,
    methods: Sequence[str | LabelledMethod],
    device: str,
    protocol: Protocol,
) -> Steps[Pixels]:
    """`rect` is in reference pixels. The scores are those of the box."""
    if rect.is_empty:
        raise CrispZoomError("the figure's box holds no pixel of the reference")
    panels = [_Panel(_enlarged(reference.pixels[rect.slices]), ("Reference", "PSNR / SSIM"))]
    notes = [f"Scores of the box at {reference.description}. Protocol {protocol.name}: {protocol.description}."]
    for done, method in enumerate(methods):
        labelled = LabelledMethod(method) if isinstance(method, str) else method
        scorer = Scorer(source, reference, labelled.method, device, protocol)
        score = yield from as_part(scorer.score(rect), 2 * done, 2 * len(methods))
        pixels = yield from as_part(scorer.render(rect), 2 * done + 1, 2 * len(methods))
        title = printable(labelled.title)
        panels.append(
            _Panel(_enlarged(pixels), (title, f"{number(score.psnr, '.2f')} dB / {number(score.ssim, '.4f')}"))
        )
        if scorer.method.weights_hash:
            remarks = filter(None, [scorer.method.provenance, scorer.resampling])
            notes.append(f"{title}: {'; '.join(remarks)}.")
    return np.asarray(_lay_out(_overview(reference, rect, panels[0].image.height), panels, notes))


def _enlarged(pixels: Pixels) -> Image.Image:
    """By a whole number, so that every pixel stays a square."""
    image = Image.fromarray(pixels)
    factor = max(1, round(_CROP_SIDE / max(image.size)))
    return image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)


def _overview(reference: Reference, rect: Rect, height: int) -> Image.Image:
    image = Image.fromarray(reference.pixels)
    factor = min(height / image.height, 2.5 * height / image.width)
    image = image.resize((max(1, round(image.width * factor)), max(1, round(image.height * factor))), reducing_gap=3)
    ImageDraw.Draw(image).rectangle([edge * factor for edge in rect], outline=_BOX_COLOUR, width=3)
    return image


def _lay_out(overview: Image.Image, panels: list[_Panel], notes: list[str]) -> Image.Image:
    font, small_font = ImageFont.load_default(19), ImageFont.load_default(15)
    panels = [_Panel(overview, ()), *panels]
    widths = [round(max([image.width, *map(font.getlength, lines)])) for image, lines in panels]
    bottom = _GAP + max(panel.image.height for panel in panels)
    width = max(sum(widths) + _GAP * (len(panels) + 1), round(max(map(small_font.getlength, notes))) + 2 * _GAP)
    sheet = Image.new("RGB", (width, bottom + (2 + len(notes)) * _LINE + 2 * _GAP), "white")
    draw, left = ImageDraw.Draw(sheet), _GAP
    for (image, lines), panel_width in zip(panels, widths, strict=True):
        sheet.paste(image, (corner := left + (panel_width - image.width) // 2, _GAP))
        draw.rectangle((corner - 1, _GAP - 1, corner + image.width, _GAP + image.height), outline="#999")
        for index, line in enumerate(lines):
            draw.text((left + panel_width / 2, bottom + 6 + index * _LINE), line, "black", font, anchor="ma")
        left += panel_width + _GAP
    for index, note in enumerate(notes):
        draw.text((_GAP, bottom + _GAP + (2 + index) * _LINE + 6), note, "#555", small_font)
    return sheet
