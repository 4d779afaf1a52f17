"""The state that several features share. What only one tool needs is a field of that tool."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Signal

from engine import methods
from engine.evaluation.protocols import DEFAULT_PROTOCOL
from engine.reference import Reference
from viewer.state.field import Field, Observable
from viewer.state.navigator import Navigator
from viewer.state.rendition import Rendition
from viewer.state.source import LiveFrame, Source, Still

_UNSAVED_KEPT = 20


class State(Observable):
    """The image on show, and how the user wants it shown."""

    source = Field[Source | None](None)
    """The source is set through `show` and `go_back`, which keep the history and the view in step with it."""
    source_changed = Signal()

    reference = Field[Reference | None](None)
    reference_changed = Signal()

    method = Field(methods.DEFAULT)
    """The main view shows this method, which always has a column."""
    method_changed = Signal()

    columns = Field[tuple[str, ...]](methods.COMPARED)
    """The side panel compares these methods."""
    columns_changed = Signal()

    digests = Field[Mapping[str, str]]({})
    """Each method that was added from a file has here the digest that the file had then."""
    digests_changed = Signal()

    protocol = Field(DEFAULT_PROTOCOL)
    protocol_changed = Signal()

    held = Field[Rendition | None](None)
    """This rendition is shown instead of all else while its key is down."""
    held_changed = Signal()

    errors = Field(False)
    """Whether each result is shown as its difference from the reference."""
    errors_changed = Signal()

    pixel_grid = Field(False)
    pixel_grid_changed = Signal()

    overview = Field(True)
    overview_changed = Signal()

    panel_open = Field(False)
    panel_open_changed = Signal()

    compact = Field(False)
    """Whether the window is without its controls, and on top of other windows."""
    compact_changed = Signal()

    image_replaced = Signal()
    """The source is another image, and not merely the next frame of the live magnifier."""
    coordinates_expiring = Signal()
    """A source is about to be shown on which positions in the present one mean nothing."""

    def __init__(self, device: str = "auto") -> None:
        super().__init__()
        self.device = device
        self.navigator = Navigator(self)
        self._history: list[tuple[Still, Reference | None]] = []
        self.method_changed.connect(self._give_method_a_column)

    @property
    def still(self) -> Still | None:
        """The source, if it is a still."""
        return self.source if isinstance(self.source, Still) else None

    @property
    def is_live(self) -> bool:
        return isinstance(self.source, LiveFrame)

    @property
    def path(self) -> Path | None:
        """The source's file, if it has one."""
        return self.still.path if self.still else None

    @property
    def can_go_back(self) -> bool:
        return bool(self._history)

    def choose_method(self, method: str) -> None:
        self.method = method

    def remove_reference(self) -> None:
        self.reference = None

    def add_column(self, method: str, digest: str) -> None:
        with self.batch():
            self.digests = {**self.digests, method: digest}
            self.columns = _including(self.columns, method)

    def remove_column(self, method: str) -> None:
        with self.batch():
            self.columns = tuple(column for column in self.columns if column != method)
            if self.method == method:
                self.method = methods.DEFAULT

    def show(
        self, source: Source, reference: Reference | None = None, keep_view: bool = False, keep_last: bool = True
    ) -> None:
        """Show `source`, with the last still one step back in the history.

        Behind that stay only captures and pastes, which cannot be opened again.
        """
        if keep_last and (old := self.still) and not self._has_file_of(source):
            unsaved = [entry for entry in self._history if entry[0].path is None]
            self._history = [*unsaved[1 - _UNSAVED_KEPT :], (old, self.reference)]
        self._replace(source, reference, keep_view)

    def go_back(self) -> None:
        """Show the last image in the history. Going back again and again comes round to the start."""
        if self.still:
            self._history.insert(0, (self.still, self.reference))
        self._replace(*self._history.pop(), keep_view=False)

    def _replace(self, source: Source, reference: Reference | None, keep_view: bool) -> None:
        old = self.source
        if not (keep_view and old and old.rect == source.rect):
            self.coordinates_expiring.emit()
        with self.batch():
            if old and not source.continues(old) and not self._has_file_of(source):
                for column in filter(methods.is_result_image, self.columns):  # They were results for the old image.
                    self.remove_column(column)
            self.source, self.reference = source, reference
            self.navigator.set_image(source.rect, keep_view)
        if not source.continues(old):
            self.image_replaced.emit()

    def _has_file_of(self, source: Source) -> bool:
        return isinstance(source, Still) and source.path is not None and source.path == self.path

    def _give_method_a_column(self) -> None:
        self.columns = _including(self.columns, self.method)


def _including(columns: tuple[str, ...], method: str) -> tuple[str, ...]:
    return columns if method in columns else (*columns, method)
