"""Scores as rows, and rows as a table, JSON or CSV."""

import csv
import hashlib
import io
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from statistics import fmean
from typing import Any

from engine.errors import printable


@dataclass(frozen=True)
class Row:
    image: str | None
    """This is None in a row of means."""
    method: str
    weights: str | None
    """The hash of the weights that ran, or of the results that were read."""
    scale: float
    psnr: float
    ssim: float
    gain: float
    """This is how far the PSNR lies above bicubic's."""
    protocol: str
    resampled: str | None = None
    """Words such as "x4, resampled to x3.5" say that the score is not of the method's own output."""
    dataset: str | None = None
    """The test set that the image is from, if any."""


def with_means(rows: Sequence[Row]) -> list[Row]:
    """Return the rows, followed by the mean over the images for each data set, scale and method."""
    groups: dict[tuple[str | None, float, str], list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.dataset, row.scale, row.method].append(row)
    means = []
    for group in groups.values():
        psnr, ssim, gain = map(_mean, zip(*((row.psnr, row.ssim, row.gain) for row in group), strict=True))
        resampled = next(filter(None, (row.resampled for row in group)), None)
        first = replace(group[0], weights=_joint_hash([row.weights for row in group]))
        means.append(replace(first, image=None, psnr=psnr, ssim=ssim, gain=gain, resampled=resampled))
    return [*rows, *means]


def as_dicts(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """Strict JSON has no infinity, so a number that is not finite becomes None."""

    def strict(value: object) -> object:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return [{key: strict(value) for key, value in asdict(row).items()} for row in rows]


def as_json(rows: Sequence[Row]) -> str:
    return json.dumps(as_dicts(rows), indent=2)


def as_csv(rows: Sequence[Row]) -> str:
    """A name that a spreadsheet would run as a formula gets the apostrophe that marks text."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value

    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(inert, asdict(row).values()) for row in rows)
    return text.getvalue().removesuffix("\n")


def as_table(rows: Sequence[Row]) -> str:
    """Lay the rows out for a terminal. The data sets get a column only if there are several."""
    lines: list[tuple[str, ...]] = [
        ("data set", "image", "method", "weights", "protocol", "scale", "PSNR", "gain", "SSIM")
    ]
    for row in rows:
        names = map(printable, (row.dataset or "", row.image or "mean", row.method, row.weights or "-", row.protocol))
        lines.append(
            (*names, f"x{row.scale:.4g}", number(row.psnr, ".2f"), number(row.gain, "+.2f"), number(row.ssim, ".4f"))
        )
    shown = [line if len({row.dataset for row in rows}) > 1 else line[1:] for line in lines]
    remarks = ["", *(f"  ({row.resampled})" if row.resampled else "" for row in rows)]
    return "\n".join(map(str.__add__, aligned(shown, text_columns=len(shown[0]) - 4), remarks))


def aligned(lines: Sequence[Sequence[str]], text_columns: int) -> list[str]:
    """Pad cells into columns. The first `text_columns` are flush left, and the numbers after them flush right."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if column < text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        for line in lines
    ]


def number(value: float, form: str) -> str:
    return "-" if math.isnan(value) else format(value, form)


def _joint_hash(hashes: Sequence[str | None]) -> str | None:
    """A folder of results has another hash for each image."""
    return hashes[0] if len(set(hashes)) == 1 else hashlib.sha256(repr(hashes).encode()).hexdigest()[:12]


def _mean(values: Sequence[float]) -> float:
    return fmean(values) if all(map(math.isfinite, values)) else sum(values)
