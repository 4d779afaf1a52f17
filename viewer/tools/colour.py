"""Reading and copying the colour under the pointer."""

import math

from PySide6.QtGui import QGuiApplication

from engine.errors import CrispZoomError
from viewer.state.rendition import Kind
from viewer.tools.tool import Tool
from viewer.ui.commands import Command, Commands, Section


class ColourTool(Tool):
    def commands(self) -> Commands:
        return {Section.EXPORT: [Command("colour", "Copy the co&lour", self._copy, ("C",), lambda: self.state.source)]}

    def colour_under_pointer(self) -> str:
        """Return the reference's colour where the reference is showing, and otherwise the source's, as `#RRGGBB[AA]`.

        It is never a colour that a method made up, and it is empty where there is no image.
        """
        source, reference, view = self.state.source, self.state.reference, self.state.navigator.view
        if source is None:
            return ""
        point, pixels = self.canvas.pointer or view.centre, source.pixels
        if reference and self.canvas.rendition_at(point).kind is Kind.REFERENCE:
            view, pixels = reference.own_view(view), reference.pixels
        x, y = map(math.floor, view.to_source(point))
        is_inside = 0 <= x < pixels.shape[1] and 0 <= y < pixels.shape[0]
        return "#" + pixels[y, x].tobytes().hex().upper() if is_inside else ""

    def _copy(self) -> None:
        if not (colour := self.colour_under_pointer()):
            raise CrispZoomError("Point at the image to copy a colour.")
        QGuiApplication.clipboard().setText(colour)
        self.context.banner.notify(f"Copied {colour}")
