"""Flips between two versions of a screen, and marks what differs. The wipe works on them by itself."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import QHBoxLayout, QWidget

from engine.differences import Differences, find_differences
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.viewport import Point, Viewport
from engine.wording import counted
from viewer.canvas.annotations import MARGIN, paint_label
from viewer.context import Context
from viewer.qt_images import frame_rectf, qrect
from viewer.state.field import Field
from viewer.state.state import State
from viewer.state.versions import Versions
from viewer.tools.tool import Tool
from viewer.ui.commands import Command, Commands, Section
from viewer.ui.widgets import flat_button, plain_tip

_MARK = QColor(232, 0, 120)
_TINTS = [
    QColor(160, 160, 160, 100).rgba(),
    *(QColor(232, 0, 120, min(60 + 2 * level, 130)).rgba() for level in range(1, 256)),
]
"""A pixel is tinted by how many levels it differs. What is the same is greyed, and a single level still shows."""
_BOX_MARGIN = 4
_WIDEST_NAME = 150


class VersionsTool(Tool):
    differences = Field[Differences | None](None)
    """They are found in the background, so for a moment after two versions open there are none."""
    differences_changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._place_number = 0
        self.state.versions_changed.connect(self._compare)

    def commands(self) -> Commands:
        state = self.state

        def has_versions() -> bool:
            return state.versions is not None

        def go(name: str, text: str, key: str, step: int) -> Command:
            return Command(name, text, partial(self._go_to_place, step), (key,), lambda: self.differences, repeats=True)

        return {
            Section.VERSIONS: [
                Command("flip", "F&lip to the other version", state.flip, ("X",), has_versions),
                go("difference-next", "&Next difference", "J", 1),
                go("difference-previous", "Prev&ious difference", "Shift+J", -1),
                Command("version-close", "&Close the other version", state.close_other_version, enabled=has_versions),
            ]
        }

    def context_menu(self, point: Point) -> list[str]:
        return ["flip", "wipe", "errors", "version-close"] if self.state.versions else []

    def alters_picture(self) -> bool:
        return bool(self.state.versions and self.state.errors and not self.state.held)

    def paint_picture(self, painter: QPainter, view: Viewport) -> None:
        """Tint the pixels that differ, box them so that they show at any zoom, and hatch what only one version has."""
        if not (self.alters_picture() and (versions := self.state.versions) and (differences := self.differences)):
            return
        shared, ratio = Rect.of_array(differences.levels.shape), self.canvas.devicePixelRatio()
        in_view = view.source_under(view.frame_rect)
        if not (visible := in_view & shared).is_empty:
            step = max(1, int(1 / view.scale))
            levels = differences.levels[visible.slices][::step, ::step].copy()
            height, width = levels.shape
            tints = QImage(levels.data, width, height, width, QImage.Format.Format_Indexed8)
            tints.setColorTable(_TINTS)
            painter.drawImage(frame_rectf(view, visible), tints)
        for part in (part for version in versions for part in version.rect.without(shared)):
            painter.fillRect(qrect(view.frame_over(part) & view.frame_rect), QBrush(_MARK, Qt.BrushStyle.BDiagPattern))
        painter.setPen(QPen(_MARK, round(2 * ratio), j=Qt.PenJoinStyle.MiterJoin))
        for place in differences.places:
            box = view.frame_over(place).grown(round(_BOX_MARGIN * ratio)) & view.frame_rect.grown(8)
            if not box.is_empty:
                painter.drawRect(QRectF(qrect(box)))

    def paint_legend(self, painter: QPainter) -> None:
        if not (versions := self.state.versions) or not (still := self.state.still):
            return
        if len(self.canvas.panes()) == 1 and not self.state.held:
            paint_label(painter, versions.title_of(still), QPointF(MARGIN, MARGIN))
        if self.alters_picture():
            corner = QPointF(MARGIN, self.canvas.height() - MARGIN - painter.fontMetrics().height() - 8)
            paint_label(painter, self.summary(), corner, widest=self.canvas.width() - 4 * MARGIN)

    def summary(self) -> str:
        """Say how many pixels differ, and how the sizes do."""
        if not (self.state.versions and (found := self.differences)):
            return "Comparing…"
        places = counted(len(found.places), "place")
        pixels = {0: "No pixel differs", 1: "1 pixel differs"}.get(found.count, f"{found.count:,} pixels differ")
        return f"{pixels}{f' in {places}' if found.count > 1 else ''}{_size_remark(self.state.versions)}"

    def make_options(self) -> QWidget:
        return _VersionChooser(self.state)

    def shows_options(self) -> bool:
        return self.state.versions is not None

    def _compare(self) -> None:
        async def find(versions: Versions) -> None:
            self.differences = await tasks.in_thread(find_differences, versions.first.pixels, versions.second.pixels)

        tasks, self.differences, self._place_number = self.context.tasks, None, 0
        tasks.cancel(self)
        if self.state.versions:
            tasks.start(find(self.state.versions), key=self)

    def _go_to_place(self, step: int) -> None:
        if not (self.differences and (places := self.differences.places)):
            raise CrispZoomError(f"{self.summary()}.")
        self._place_number = (self._place_number + step - 1 if self._place_number else min(step, 0)) % len(places) + 1
        self.state.errors = True
        self.state.navigator.bring_into_view(places[self._place_number - 1])
        self.context.banner.notify(f"Difference {self._place_number} of {len(places)}")


def _size_remark(versions: Versions) -> str:
    first, second = (version.rect for version in versions)
    changes = (
        (second.width - first.width, "wider", "narrower"),
        (second.height - first.height, "taller", "shorter"),
    )
    words = [f"{abs(change)} px {more if change > 0 else less}" for change, more, less in changes if change]
    return f"; B is {' and '.join(words)}" if words else ""


class _VersionChooser(QWidget):
    """The chooser has a button for each version, and one that closes the version that is not on show."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._buttons = [flat_button("", f"Show version {letter}") for letter in "AB"]
        close = flat_button("×", "Close the other version")
        close.setToolTip(close.accessibleName())
        close.clicked.connect(state.close_other_version)
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 0, 6, 0)
        row.setSpacing(2)
        for index, button in enumerate(self._buttons):
            button.setCheckable(True)
            button.clicked.connect(partial(self._choose, index))
        for button in (*self._buttons, close):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            row.addWidget(button)
        row.addStretch()
        state.changed.connect(self._refresh)

    def _choose(self, index: int) -> None:
        if self._state.versions and self._state.versions[index] is not self._state.source:
            self._state.flip()
        self._refresh()

    def _refresh(self) -> None:
        if versions := self._state.versions:
            for button, version in zip(self._buttons, versions, strict=True):
                title = versions.title_of(version)
                short = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, _WIDEST_NAME)
                button.setText(short.replace("&", "&&"))
                button.setToolTip(plain_tip(f"{title} (X flips)"))
                button.setChecked(version is self._state.source)
