"""Tables as papers have them, with the best of each column marked, for a terminal, Markdown or LaTeX."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from engine.errors import printable
from engine.evaluation.protocols import PROTOCOLS
from engine.evaluation.report import Row, aligned, number
from engine.methods import BUILT_IN, LabelledMethod

SCORE_FORMS = ".2f", ".4f"
"""PSNR and SSIM are written like this."""

_LATEX_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # After a line's `\\`, LaTeX would read these as its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "×": r"$\times$", "†": r"$^\dagger$"}
)


class Cell(NamedTuple):
    numbers: tuple[float, ...]
    resampled: bool = False


@dataclass(frozen=True)
class Column:
    group: str
    """Neighbouring columns of one group, such as the scales of a data set, share this heading."""
    heading: str
    cells: Sequence[Cell]
    forms: tuple[str, ...] = SCORE_FORMS
    """Each number of a cell has its format here."""
    ranked: bool = True

    def texts(self, bold: Callable[[str], str], infinity: str, dagger: str) -> list[str]:
        """Write each cell. Numbers that look the same are equally the best."""
        parts = []
        for values, form in zip(zip(*(cell.numbers for cell in self.cells), strict=True), self.forms, strict=True):
            texts = [infinity if value == math.inf else number(value, form) for value in values]
            known = [(value, text) for value, text in zip(values, texts, strict=True) if not math.isnan(value)]
            best = max(known)[1] if self.ranked and len(known) > 1 else None
            parts.append([bold(text) if text == best else text for text in texts])
        return [" / ".join(texts) + dagger * cell.resampled for cell, *texts in zip(self.cells, *parts, strict=True)]


@dataclass(frozen=True)
class Table:
    corner: str
    """This is the heading of the labels."""
    labels: Sequence[str]
    columns: Sequence[Column]
    caption: str

    @property
    def full_caption(self) -> str:
        resampled = any(cell.resampled for column in self.columns for cell in column.cells)
        return self.caption + resampled * " † The method's result was resampled from another scale."

    def lines(self, escape: Callable[[str], str], bold: Callable[[str], str], infinity: str) -> list[list[str]]:
        """Return the texts of the table's body, line by line."""
        columns = [column.texts(bold, infinity, escape("†")) for column in self.columns]
        return [[escape(label), *cells] for label, *cells in zip(self.labels, *columns, strict=True)]

    @property
    def flat_headings(self) -> list[str]:
        return [self.corner, *(f"{column.group} {column.heading}".strip() for column in self.columns)]


def score_columns(rows: Sequence[Row]) -> list[Column]:
    """Make a column for each data set and scale from the means, or from one image's rows if there are none."""
    by_column: dict[tuple[str, float], list[Cell]] = {}
    for row in [row for row in rows if row.image is None] or rows:
        cell = Cell((row.psnr, row.ssim), bool(row.resampled))
        by_column.setdefault((row.dataset or row.image or "", row.scale), []).append(cell)
    return [Column(group, f"×{scale:.4g}", cells) for (group, scale), cells in by_column.items()]


def score_caption(protocol: str) -> str:
    return f"PSNR in dB / SSIM under the {protocol} protocol: {PROTOCOLS[protocol].description}."


def score_table(rows: Sequence[Row], remark: str = "") -> Table:
    """Lay out methods by data sets and scales. `remark` ends the caption."""
    caption = f"{score_caption(rows[0].protocol)} The best is in bold. {remark}".strip()
    return Table("Method", list(dict.fromkeys(row.method for row in rows)), score_columns(rows), caption)


def shipped_among(rows: Sequence[Row], methods: Sequence[LabelledMethod]) -> list[str]:
    """Return the names of the methods in these rows whose weights this project trained."""
    built_in = {each.name for each in methods if each.method in BUILT_IN}
    return list(dict.fromkeys(row.method for row in rows if row.weights and row.method in built_in))


def remark_on(
    rows: Sequence[Row], methods: Sequence[LabelledMethod], jpeg_quality: int | None, ready_made: bool
) -> str:
    """Say what a reader of the table must know about its inputs and its weights."""
    remarks = [f"The inputs are JPEGs of quality {jpeg_quality}."] if jpeg_quality else []
    remarks += ["The inputs were ready-made, not reduced here."] if ready_made else []
    if shipped := shipped_among(rows, methods):
        remarks.append(f"The weights of {', '.join(shipped)} are CrispZoom's own, not the papers' authors'.")
    return " ".join(remarks)


def as_text(table: Table) -> str:
    lines = [list(map(printable, table.flat_headings)), *table.lines(printable, str, "inf")]
    return "\n".join([*aligned(lines, text_columns=1), "", printable(table.full_caption)])


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", printable(text))

    headings, rule = list(map(escape, table.flat_headings)), ["---", *["---:"] * len(table.columns)]
    lines = [headings, rule, *table.lines(escape, "**{}**".format, "∞")]
    return "\n".join([*(f"| {' | '.join(line)} |" for line in lines), "", escape(table.full_caption)])


def as_latex(table: Table) -> str:
    """The table needs no package."""

    def escape(text: str) -> str:
        return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX_ESCAPES))

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cells) + r" \\"

    groups = [(group, len(list(same))) for group, same in groupby(column.group for column in table.columns)]
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escape(table.full_caption)}}}",
            rf"\begin{{tabular}}{{l{'c' * len(table.columns)}}}",
            r"\hline",
            line(["", *(rf"\multicolumn{{{count}}}{{c}}{{{escape(group)}}}" for group, count in groups)]),
            line([escape(table.corner), *(escape(column.heading) for column in table.columns)]),
            r"\hline",
            *map(line, table.lines(escape, r"\textbf{{{}}}".format, r"$\infty$")),
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )
