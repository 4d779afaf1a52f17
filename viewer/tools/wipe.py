"""The wipe is a line that can be dragged across the canvas, with a different rendition on each side."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHBoxLayout, QWidget

from engine import methods
from engine.viewport import Point
from viewer.canvas.annotations import MARGIN, SHADE, WHITE, paint_label, paint_plate
from viewer.canvas.overlay import Pane
from viewer.state.field import Field
from viewer.state.rendition import BICUBIC, RAW, REFERENCE, Rendition
from viewer.tools.tool import Drag, Tool
from viewer.ui.commands import Command, Commands, Section, toggle
from viewer.ui.widgets import combo_box, plain_label

_GRIP_PIXELS = 14
_KEY_STEP = 0.025


class WipeTool(Tool):
    """The right side of the wipe is the main view's method. Two versions of a screen take a side each instead."""

    active = Field(False)
    active_changed = Signal()

    position = Field(0.5)
    """The line is at this share of the canvas's width."""
    position_changed = Signal()

    chosen_left = Field(BICUBIC)
    chosen_left_changed = Signal()

    @property
    def left_choices(self) -> list[Rendition]:
        choices = [*map(Rendition, self.state.columns), RAW, *([REFERENCE] if self.state.reference else [])]
        return list(dict.fromkeys(choices))

    @property
    def left(self) -> Rendition:
        """The left side shows what was chosen for it, unless that is gone or is on the right too."""
        usable = set(self.left_choices) - {Rendition(self.state.method)}
        preferred = (self.chosen_left, BICUBIC, Rendition(methods.DEFAULT), *self.left_choices)
        return next(left for left in preferred if left in usable)

    def commands(self) -> Commands:
        def slide(way: str, key: str, step: float) -> Command:
            def run() -> None:
                self._move_to(self.position + step)

            return Command(f"wipe-{way}", f"Move the wipe {way}", run, (key,), lambda: self.active, repeats=True)

        text = "Wipe &between two methods or versions"
        switch = toggle(self, WipeTool.active, "wipe", text, ("W",), lambda: self.state.source, "icon")
        return {Section.COMPARE: [switch, slide("left", "[", -_KEY_STEP), slide("right", "]", _KEY_STEP)]}

    def drag_from(self, point: Point, modifiers: Qt.KeyboardModifier) -> Drag | None:
        if modifiers != Qt.KeyboardModifier.NoModifier or not self._is_on_line(point):
            return None
        return Drag(lambda to: self._move_to(to[0] / self.state.navigator.view.width), Qt.CursorShape.SplitHCursor)

    def context_menu(self, point: Point) -> list[str]:
        return ["wipe"] if self._is_on_line(point) else []

    def arrange(self, panes: tuple[Pane, ...]) -> tuple[Pane, ...]:
        if not self.active:
            return panes
        shown, other = panes[-1].rendition, self.state.other_version
        left, right = (shown, shown._replace(version=other)) if other else (self.left, shown)
        return Pane(left, right=self.position), Pane(right, left=self.position)

    def paint_legend(self, painter: QPainter) -> None:
        if not self._is_showing():
            return
        (left, right), x, height = self.canvas.renditions(), self.position * self.canvas.width(), self.canvas.height()
        painter.fillRect(QRectF(x - 2, 0, 4, height), SHADE)
        painter.fillRect(QRectF(x - 1, 0, 2, height), WHITE)
        paint_plate(painter, handle := QRectF(x - 16, height / 2 - 12, 32, 24))
        for side in (-1, 1):
            corners = [QPointF(4 * side, -5), QPointF(10 * side, 0), QPointF(4 * side, 5)]
            painter.drawPolyline([handle.center() + corner for corner in corners])
        paint_label(painter, self._title_of(left), QPointF(x - 8, MARGIN), leftward=True)
        paint_label(painter, self._title_of(right), QPointF(x + 8, MARGIN))

    def make_options(self) -> QWidget:
        return _SideChooser(self)

    def shows_options(self) -> bool:
        return self.active and not self.state.versions

    def _title_of(self, side: Rendition) -> str:
        versions = self.state.versions
        return versions.title_of(side.version) if versions and side.version else self.state.title_of(side)

    def _is_showing(self) -> bool:
        """A rendition whose key is held hides the wipe."""
        return self.active and len(self.canvas.panes()) == 2

    def _is_on_line(self, point: Point) -> bool:
        logical_x = point[0] / self.canvas.devicePixelRatio()
        return self._is_showing() and abs(logical_x - self.position * self.canvas.width()) <= _GRIP_PIXELS

    def _move_to(self, position: float) -> None:
        self.position = min(max(position, 0), 1)


class _SideChooser(QWidget):
    """These two boxes choose what is left and right of the wipe."""

    def __init__(self, wipe: WipeTool) -> None:
        super().__init__()
        self._wipe, self._state = wipe, wipe.state
        self._left, self._right = combo_box("Left of the wipe"), combo_box("Right of the wipe")
        self._listed: list[Rendition] = []
        self._titles: list[str] = []
        self._left.activated.connect(self._choose_left)
        self._right.activated.connect(self._choose_right)
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 0, 6, 0)
        for widget in (self._left, plain_label("against"), self._right):
            row.addWidget(widget)
        row.addStretch()
        self._state.changed.connect(self._refresh)
        wipe.changed.connect(self._refresh)

    def _choose_left(self, index: int) -> None:
        self._wipe.chosen_left = self._listed[index]
        self._refresh()

    def _choose_right(self, index: int) -> None:
        self._state.method = self._state.columns[index]

    def _refresh(self) -> None:
        columns = self._state.columns
        self._listed = choices = self._wipe.left_choices
        if (titles := list(map(self._state.title_of, choices))) != self._titles or self._right.count() != len(columns):
            self._titles = titles
            for box, items in ((self._left, titles), (self._right, titles[: len(columns)])):
                box.clear()
                box.addItems(items)
        self._left.setCurrentIndex(choices.index(self._wipe.left))
        self._right.setCurrentIndex(columns.index(self._state.method))
