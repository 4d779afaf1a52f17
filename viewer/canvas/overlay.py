"""An overlay lets something outside the canvas, such as a tool, take part in its picture."""

from typing import NamedTuple

from PySide6.QtGui import QPainter

from engine.geometry import Rect
from engine.viewport import Viewport
from viewer.state.field import Observable
from viewer.state.rendition import Rendition


class Pane(NamedTuple):
    """A pane is an upright strip of the canvas and what fills it. Its edges are shares of the canvas's width."""

    rendition: Rendition
    left: float = 0.0
    right: float = 1.0

    def frame_rect(self, view: Viewport) -> Rect:
        return Rect(round(self.left * view.width), 0, round(self.right * view.width), view.height)


class Overlay(Observable):
    """An overlay divides the canvas or draws over it. The canvas is repainted when one of its fields changes."""

    def arrange(self, panes: tuple[Pane, ...]) -> tuple[Pane, ...]:
        """Return the panes to show in place of `panes`, from left to right."""
        return panes

    def alters_picture(self) -> bool:
        """Return whether `paint_picture` has anything to paint now."""
        return False

    def paint_picture(self, painter: QPainter, view: Viewport) -> None:
        """Paint, in device pixels, what belongs to the picture. A copy of the view has this too."""

    def paint(self, painter: QPainter, view: Viewport) -> None:
        """Paint, in device pixels, the marks that are only for the screen."""

    def paint_legend(self, painter: QPainter) -> None:
        """Paint, in logical pixels, what explains the picture. A copy of the view has this too."""
