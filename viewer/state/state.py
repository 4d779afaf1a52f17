"""Holds the state that several features share. What only one tool needs is a field of that tool."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Signal

from engine import methods
from engine.errors import CrispZoomError, printable
from engine.evaluation.protocols import DEFAULT_PROTOCOL
from engine.geometry import EMPTY, Rect
from engine.methods import LabelledMethod, Method
from engine.reference import Reference
from viewer.state.field import Field, Observable
from viewer.state.image_set import Entry, ImageSet
from viewer.state.navigator import Navigator
from viewer.state.rendition import Kind, Rendition
from viewer.state.result import Result
from viewer.state.source import LiveFrame, Reduction, Source, Still
from viewer.state.versions import Versions

_UNSAVED_KEPT = 20
_UNMATCHABLE = Result(problem="Results are found by name, so they go only with one image that was opened from a file.")


class State(Observable):
    """The state holds the image on show, and how the user wants it shown."""

    source = Field[Source | None](None)
    """The source is set through `show` and `go_back`, which keep the history and the view in step with it."""
    source_changed = Signal()

    reference = Field[Reference | None](None)
    reference_changed = Signal()

    versions = Field[Versions | None](None)
    """While two versions of a screen are open, the source is one of them, and there is no reference."""
    versions_changed = Signal()

    method = Field(methods.DEFAULT)
    """The main view shows this method, which always has a column."""
    method_changed = Signal()

    columns = Field[tuple[str, ...]](methods.COMPARED)
    """The side panel compares these methods."""
    columns_changed = Signal()

    digests = Field[Mapping[str, str]]({})
    """Each method that was added from a file has here the digest that the file had then."""
    digests_changed = Signal()

    labels = Field[Mapping[str, str]]({})
    """A method that has a label here is called by it everywhere."""
    labels_changed = Signal()

    folders = Field[frozenset[str]](frozenset())
    """These columns are folders of results."""
    folders_changed = Signal()

    results = Field[Mapping[str, Result]]({})
    """Each folder has here its result for the source and the reference, once that has been read."""
    results_changed = Signal()

    image_set = Field[ImageSet | None](None)
    """This test set is open. The source need not be one of its images."""
    image_set_changed = Signal()

    set_order = Field[tuple[Entry, ...]](())
    """The set's entries are listed and stepped through in this order."""
    set_order_changed = Signal()

    list_open = Field(False)
    list_open_changed = Signal()

    protocol = Field(DEFAULT_PROTOCOL)
    protocol_changed = Signal()

    held = Field[Rendition | None](None)
    """This rendition is shown instead of all else while its key is down."""
    held_changed = Signal()

    errors = Field(False)
    """Whether each result is shown as its difference from the reference, or what differs between versions is marked."""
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
        self.reference_changed.connect(self._keep_reference_and_versions_apart)
        for signal in (self.source_changed, self.reference_changed, self.versions_changed):
            signal.connect(self._forget_results)

    @property
    def still(self) -> Still | None:
        """This is the source, if it is a still."""
        return self.source if isinstance(self.source, Still) else None

    @property
    def other_version(self) -> Still | None:
        """Of two versions, this is the one that is not the source."""
        return self.versions.other_than(self.source) if self.versions else None

    @property
    def image_rect(self) -> Rect:
        """This rectangle holds the source, and the other version if there is one."""
        return self.versions.rect if self.versions else self.source.rect if self.source else EMPTY

    @property
    def is_live(self) -> bool:
        return isinstance(self.source, LiveFrame)

    @property
    def path(self) -> Path | None:
        """This is the source's file, if it has one."""
        return self.still.path if self.still else None

    @property
    def can_go_back(self) -> bool:
        return bool(self._history)

    @property
    def entry(self) -> Entry | None:
        """This is the source's entry, if it is one of the set's images."""
        return self.image_set.entry_of(self.source) if self.image_set and not self.versions else None

    @property
    def reduction_due(self) -> Reduction | None:
        """This is how the source must be reduced again, if the protocol or its set would not have made it so."""
        if not (self.reference and self.still and (made := self.still.reduction)):
            return None
        of_set = self.image_set.reduction(self.protocol) if self.image_set and self.entry else None
        due = of_set or made._replace(protocol=self.protocol)
        return None if due.gives_same_pixels(made) else due

    @property
    def can_have_results(self) -> bool:
        return bool(self.still and self.still.origin and not self.versions)

    def title_of(self, shown: str | Rendition) -> str:
        """Name a method or a rendition for the user. The name is plain text on one line."""
        method, kind, _ = Rendition(shown) if isinstance(shown, str) else shown
        if kind is Kind.REFERENCE:
            return "Reference"
        title = printable(self.labels.get(method) or methods.title_of(method))
        return f"{title}: difference from the reference" if kind is Kind.ERROR else title

    def is_ready_made(self, method: str) -> bool:
        """Return whether a method is a result image or a folder of them, and so cannot enlarge anything itself."""
        return method in self.folders or methods.is_result_image(method)

    def only_enlarges(self, rendition: Rendition) -> bool:
        """Return whether a rendition shows the source's own area average at scales up to 1."""
        return rendition.kind is Kind.RESULT and not self.is_ready_made(rendition.method)

    def result_of(self, method: str) -> Result | None:
        """Return a folder's result. It is None for any other method, and while the file is being read."""
        if method not in self.folders:
            return None
        return self.results.get(method) if self.can_have_results else _UNMATCHABLE

    def problem_of(self, method: str) -> str:
        """Say why a folder has nothing to show for the source, if that is so."""
        return printable(result.problem) if (result := self.result_of(method)) else ""

    def runnable(self, method: str) -> str | Method | None:
        """Return a method as the engine takes it. A folder gives way to its result, or to None while it has none."""
        result = self.result_of(method)
        return method if method not in self.folders else result.method if result else None

    def labelled(self, method: str) -> LabelledMethod:
        """Return a method that can run now, with its label, or say why it cannot."""
        if (runnable := self.runnable(method)) is None:
            raise CrispZoomError(
                self.problem_of(method) or f"The result of {self.title_of(method)} is still being read."
            )
        return LabelledMethod(runnable, self.labels.get(method))

    def choose_method(self, method: str) -> None:
        self.method = method

    def remove_reference(self) -> None:
        """Remove the reference, and with it the set that would bring the next one."""
        with self.batch():
            if self.entry:
                self.choose_set(None)
            self.reference = None

    def choose_set(self, image_set: ImageSet | None) -> None:
        with self.batch():
            self.image_set, self.set_order = image_set, image_set.entries if image_set else ()
            self.list_open = self.list_open and image_set is not None

    def add_column(self, method: str, digest: str = "", label: str | None = None, is_folder: bool = False) -> None:
        with self.batch():
            if digest:
                self.digests = {**self.digests, method: digest}
            if label:
                self.labels = {**self.labels, method: label}
            if is_folder:
                self.folders |= {method}
            self.columns = _including(self.columns, method)

    def remove_column(self, method: str) -> None:
        with self.batch():
            self.columns = tuple(column for column in self.columns if column != method)
            self.folders -= {method}
            self.labels = {column: label for column, label in self.labels.items() if column != method}
            self.results = {column: result for column, result in self.results.items() if column != method}
            if self.method == method:
                self.method = methods.DEFAULT if methods.DEFAULT in self.columns else self.columns[0]

    def show(
        self, source: Source, reference: Reference | None = None, keep_view: bool = False, keep_last: bool = True
    ) -> None:
        """Show `source`, with the last still one step back in the history.

        Behind that stay only captures and pastes, which cannot be opened again.
        """
        self.close_other_version()
        if keep_last and (old := self.still) and not self._has_file_of(source):
            self._add_to_history(old, self.reference)
        self._replace(source, reference, keep_view)

    def show_versions(self, versions: Versions) -> None:
        """Show two versions of a screen. If one of them is the source already, it stays on show in the same view."""
        with self.batch():
            if self.source in versions:
                self.close_other_version()
            else:
                self.show(versions.first)
            self.versions, self.reference = versions, None
            self._remove_result_images()
            self.navigator.set_image(self.image_rect, keep_view=True)

    def compare_with_last(self) -> None:
        """Show the last image in the history and the source as two versions."""
        if self.still and self._history:
            self.show_versions(Versions(self._history.pop()[0], self.still))

    def flip(self) -> None:
        """Make the other version the source. The view, and whatever was selected or measured, stays as it is."""
        if other := self.other_version:
            with self.batch():
                self._remove_result_images()
                self.source = other
            self.image_replaced.emit()

    def close_other_version(self) -> None:
        """Keep only the version on show. The other goes into the history, since it may exist nowhere else."""
        if (other := self.other_version) and (still := self.still):
            self._add_to_history(other, None)
            if still.rect != self.image_rect:
                self.coordinates_expiring.emit()
            with self.batch():
                self.versions, self.errors = None, False
                self.navigator.set_image(still.rect, keep_view=True)

    def renew(self, old: Still, new: Still) -> None:
        """Put a file that was read again in the place of its old still, if that is still open."""
        if self.versions and old in self.versions:
            renewed = Versions(*(new if version is old else version for version in self.versions))
            if renewed.rect != self.image_rect:
                self.coordinates_expiring.emit()
            with self.batch():
                self.versions, self.source = renewed, new if self.source is old else self.source
                self.navigator.set_image(renewed.rect, keep_view=True)
        elif self.source is old:
            self.show(new, self.reference if new.rect == old.rect else None, keep_view=True)

    def go_back(self) -> None:
        """Show the last image in the history. Going back again and again comes round to the start."""
        self.close_other_version()
        if self.still:
            self._history.insert(0, (self.still, self.reference))
        self._replace(*self._history.pop(), keep_view=False)

    def _replace(self, source: Source, reference: Reference | None, keep_view: bool) -> None:
        old = self.source
        if not (keep_view and old and old.rect == source.rect):
            self.coordinates_expiring.emit()
        with self.batch():
            if old and not source.continues(old) and not self._has_file_of(source):
                self._remove_result_images()
            self.source, self.reference, self.results = source, reference, {}
            self.navigator.set_image(source.rect, keep_view)
        if not source.continues(old):
            self.image_replaced.emit()

    def _add_to_history(self, still: Still, reference: Reference | None) -> None:
        unsaved = [entry for entry in self._history if entry[0].origin is None]
        self._history = [*unsaved[1 - _UNSAVED_KEPT :], (still, reference)]

    def _remove_result_images(self) -> None:
        """A result image that was added as a method belongs to one source, and goes with it."""
        for column in filter(methods.is_result_image, self.columns):
            self.remove_column(column)

    def _forget_results(self) -> None:
        """Drop the last image's results. A paste or a capture can have none, so the main view leaves the folder."""
        with self.batch():
            self.results = {}
            if self.method in self.folders and self.source and not self.can_have_results:
                self.method = methods.DEFAULT

    def _keep_reference_and_versions_apart(self) -> None:
        if self.reference:
            self.close_other_version()

    def _has_file_of(self, source: Source) -> bool:
        return isinstance(source, Still) and source.path is not None and source.path == self.path

    def _give_method_a_column(self) -> None:
        self.columns = _including(self.columns, self.method)


def _including(columns: tuple[str, ...], method: str) -> tuple[str, ...]:
    return columns if method in columns else (*columns, method)
