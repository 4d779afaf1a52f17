"""Scores as rows, and rows as a table, JSON or CSV."""

import csv
import io
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from statistics import fmean

from engine.errors import printable


@dataclass(frozen=True)
class Row:
    image: str | None
    """None in a row of means."""
    method: str
    weights: str | None
    """The hash of the weights that ran."""
    scale: float
    psnr: float
    ssim: float
    gain: float
    """PSNR over bicubic's."""
    protocol: str
    resampled: str | None = None
    """Words such as "x4, resampled to x3.5" say that the score is not of the method's own output."""


def with_means(rows: Sequence[Row]) -> list[Row]:
    """Followed by the mean over the images for each scale and method."""
    groups: dict[tuple[float, str], list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.scale, row.method].append(row)
    means = []
    for group in groups.values():
        psnr, ssim, gain = map(_mean, zip(*((row.psnr, row.ssim, row.gain) for row in group), strict=True))
        resampled = next(filter(None, (row.resampled for row in group)), None)
        means.append(replace(group[0], image=None, psnr=psnr, ssim=ssim, gain=gain, resampled=resampled))
    return [*rows, *means]


def as_json(rows: Sequence[Row]) -> str:
    """Strict JSON has no infinity, so a number that is not finite is null."""

    def strict(value: object) -> object:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps([{key: strict(value) for key, value in asdict(row).items()} for row in rows], indent=2)


def as_csv(rows: Sequence[Row]) -> str:
    """A name that a spreadsheet would run as a formula gets the apostrophe that marks text."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value

    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(inert, asdict(row).values()) for row in rows)
    return text.getvalue().removesuffix("\n")


def as_table(rows: Sequence[Row]) -> str:
    lines = [("image", "method", "weights", "protocol", "scale", "PSNR", "gain", "SSIM")]
    for row in rows:
        names = (printable(row.image or "mean"), printable(row.method), row.weights or "-", row.protocol)
        lines.append(
            (*names, f"x{row.scale:.4g}", number(row.psnr, ".2f"), number(row.gain, "+.2f"), number(row.ssim, ".4f"))
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    remarks = ["", *(f"  ({row.resampled})" if row.resampled else "" for row in rows)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < 4 else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        + remark
        for line, remark in zip(lines, remarks, strict=True)
    )


def number(value: float, form: str) -> str:
    return "-" if math.isnan(value) else format(value, form)


def _mean(values: Sequence[float]) -> float:
    return fmean(values) if all(map(math.isfinite, values)) else sum(values)
