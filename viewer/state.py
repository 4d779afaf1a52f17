"""What the window shows, apart from the widgets that show it. It belongs to the GUI thread."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from engine import methods
from engine.evaluation.protocols import DEFAULT_PROTOCOL, Protocol
from engine.geometry import Rect
from engine.reference import Reference
from viewer.navigator import Navigator
from viewer.source import Source

_UNSAVED_KEPT = 20


class Kind(Enum):
    RESULT = auto()
    REFERENCE = auto()
    ERROR = auto()


class Layer(NamedTuple):
    """One thing that can fill the view."""

    method: str
    kind: Kind = Kind.RESULT

    @property
    def title(self) -> str:
        if self.kind is Kind.REFERENCE:
            return "Reference"
        return methods.title_of(self.method) + (" error" if self.kind is Kind.ERROR else "")

    @property
    def only_enlarges(self) -> bool:
        """Whether it shows the source's own area average at scales up to 1."""
        return self.kind is Kind.RESULT and not methods.is_result_image(self.method)


RAW = Layer("nearest")
REFERENCE = Layer("bicubic", Kind.REFERENCE)


@dataclass(frozen=True)
class Choices:
    """How the user wants the source shown."""

    method: str = methods.DEFAULT
    columns: tuple[str, ...] = methods.COMPARED
    held: Layer | None = None
    """Shown instead of all else while its key is down."""
    errors: bool = False
    wipe: bool = False
    wipe_left: Layer = Layer("bicubic")  # noqa: RUF009 (a tuple)
    wipe_share: float = 0.5
    pixel_grid: bool = False
    overview: bool = True
    protocol: Protocol = DEFAULT_PROTOCOL
    selection: Rect | None = None


class State(QObject):
    changed = Signal()

    def __init__(self, device: str = "auto") -> None:
        super().__init__()
        self.device = device
        self.navigator = Navigator(self)
        self.choices = Choices()
        self.digests: dict[str, str] = {}
        """Each method that was added from a file has here the digest that the file had then."""
        self.source: Source | None = None
        self.reference: Reference | None = None
        self._earlier: list[tuple[Source, Reference | None]] = []

    @property
    def can_go_back(self) -> bool:
        return bool(self._earlier)

    @property
    def wipe_left(self) -> Layer:
        """What was chosen, unless that is missing or is on the right too."""
        candidates = (self.choices.wipe_left, Layer("bicubic"), Layer(methods.DEFAULT))
        unusable = (Layer(self.choices.method), None if self.reference else REFERENCE)
        return next(layer for layer in candidates if layer not in unusable)

    def choose(self, **changes: Any) -> None:
        """Change some of the `Choices`. The main view's method always has a column."""
        choices = replace(self.choices, **changes)
        self.choices = replace(choices, columns=tuple(dict.fromkeys([*choices.columns, choices.method])))
        self.changed.emit()

    def add_column(self, method: str, digest: str) -> None:
        self.digests[method] = digest
        self.choose(columns=(*self.choices.columns, method))

    def remove_column(self, method: str) -> None:
        choices = self.choices
        self.choose(
            columns=tuple(column for column in choices.columns if column != method),
            method=methods.DEFAULT if choices.method == method else choices.method,
            wipe_left=Choices.wipe_left if choices.wipe_left.method == method else choices.wipe_left,
        )

    def show(
        self, source: Source, reference: Reference | None = None, keep_view: bool = False, keep_last: bool = True
    ) -> None:
        """The last image stays one step back. Behind it stay only captures and pastes, which cannot be reopened."""
        old = self.source
        if keep_last and old and not old.plane and not (old.path and old.path == source.path):
            unsaved = [earlier for earlier in self._earlier if earlier[0].path is None]
            self._earlier = [*unsaved[1 - _UNSAVED_KEPT :], (old, self.reference)]
        self._replace(source, reference, keep_view)

    def go_back(self) -> None:
        """Going back again and again comes round to the start."""
        if self.source and not self.source.plane:
            self._earlier.insert(0, (self.source, self.reference))
        self._replace(*self._earlier.pop(), keep_view=False)

    def set_reference(self, reference: Reference | None) -> None:
        self.reference = reference
        self.changed.emit()

    def layers(self) -> tuple[Layer, ...]:
        """What fills the main view: one layer, or the two sides of the wipe."""
        choices = self.choices
        if choices.held and (self.reference or choices.held != REFERENCE):
            return (choices.held,)
        layers = (self.wipe_left, Layer(choices.method)) if choices.wipe else (Layer(choices.method),)
        if choices.errors and self.reference:
            return tuple(layer if layer == REFERENCE else Layer(layer.method, Kind.ERROR) for layer in layers)
        return layers

    def _replace(self, source: Source, reference: Reference | None, keep_view: bool) -> None:
        if not (keep_view and self.source and self.source.rect == source.rect):
            self.choices = replace(self.choices, selection=None)
        if self.source and not source.continues(self.source) and not (source.path and source.path == self.source.path):
            self._drop_result_images()
        self.source, self.reference = source, reference
        self.navigator.set_image(source.rect, keep_view)
        self.changed.emit()

    def _drop_result_images(self) -> None:
        """They were results for the last image."""
        self.blockSignals(True)
        for column in filter(methods.is_result_image, self.choices.columns):
            self.remove_column(column)
        self.blockSignals(False)
