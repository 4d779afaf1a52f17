"""Reads and copies the colour under the pointer, and gives its contrast with the last one that was copied."""

import math
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication

from engine.errors import CrispZoomError
from engine.viewport import Point
from viewer.state.field import Field
from viewer.state.rendition import Kind
from viewer.tools.tool import Tool
from viewer.ui.commands import Command, Commands, Section

_GRADES = {7: "passes AAA", 4.5: "passes AA", 3: "passes AA for large text only", 1: "fails AA"}
"""Text needs these contrast ratios for the grades of WCAG 2."""


class Colour(NamedTuple):
    red: int
    green: int
    blue: int
    alpha: int = 255

    @property
    def hex(self) -> str:
        return "#" + bytes(self if self.alpha < 255 else self[:3]).hex().upper()

    @property
    def rgb(self) -> str:
        """This is the colour as CSS writes it."""
        channels = f"{self.red}, {self.green}, {self.blue}"
        return f"rgba({channels}, {round(self.alpha / 255, 3):g})" if self.alpha < 255 else f"rgb({channels})"

    def contrast_with(self, other: "Colour") -> float:
        """Return the contrast ratio of WCAG 2. It is rounded down, because 4.499 does not pass for 4.5."""
        darker, lighter = sorted(colour._luminance() for colour in (self, other))
        return math.floor(round(100 * (lighter + 0.05) / (darker + 0.05), 6)) / 100

    def _luminance(self) -> float:
        """Return the relative luminance of the colour over white."""
        over_white = (1 - (1 - level / 255) * self.alpha / 255 for level in self[:3])
        red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in over_white)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue


class ColourTool(Tool):
    picked = Field[Colour | None](None)
    """This is the colour that was copied last."""
    picked_changed = Signal()

    def commands(self) -> Commands:
        def copy(name: str, text: str, key: str, as_rgb: bool) -> Command:
            return Command(name, text, partial(self._copy, as_rgb), (key,), lambda: self.state.source)

        return {
            Section.COLOUR: [
                copy("colour", "Copy the colour as &hex", "C", as_rgb=False),
                copy("colour-rgb", "Copy the colour as &RGB", "Shift+C", as_rgb=True),
            ]
        }

    def colour_under_pointer(self) -> Colour | None:
        """Return the reference's colour where that is showing, or else the source's, and never one that was made up."""
        point, reference, view = self.canvas.focus_point, self.state.reference, self.state.navigator.view
        if (source := self.canvas.source_at(point)) is None:
            return None
        pixels = source.pixels
        if reference and self.canvas.rendition_at(point).kind is Kind.REFERENCE:
            view, pixels = reference.own_view(view), reference.pixels
        x, y = map(math.floor, view.to_source(point))
        return Colour(*pixels[y, x].tolist()) if 0 <= x < pixels.shape[1] and 0 <= y < pixels.shape[0] else None

    def cancel(self) -> bool:
        had_picked, self.picked = self.picked is not None, None
        return had_picked

    def context_menu(self, point: Point) -> list[str]:
        return ["colour", "colour-rgb"] if self.colour_under_pointer() else []

    def status_text(self) -> str:
        if self.picked and (colour := self.colour_under_pointer()) and colour != self.picked:
            return f"Contrast {colour.contrast_with(self.picked):g}:1 with {self.picked.hex}"
        return ""

    def _copy(self, as_rgb: bool) -> None:
        if (colour := self.colour_under_pointer()) is None:
            raise CrispZoomError("Point at the image to copy a colour.")
        QGuiApplication.clipboard().setText(text := colour.rgb if as_rgb else colour.hex)
        message, last, self.picked = f"Copied {text}", self.picked, colour
        if last and last != colour:
            ratio = colour.contrast_with(last)
            grade = next(words for least, words in _GRADES.items() if ratio >= least)
            message += f". Its contrast with {last.hex} is {ratio:g}:1, which {grade}."
        self.context.banner.notify(message)
