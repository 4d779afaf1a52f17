"""Keeps each method's scores up to date: the part on show first, then the whole image."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.evaluation.protocols import Protocol
from engine.geometry import Rect
from engine.methods import Method
from engine.reference import Reference
from engine.steps import reporting
from viewer.engine_link import EngineLink, Priority
from viewer.state.source import Source
from viewer.state.state import State

if TYPE_CHECKING:
    from engine.evaluation.metrics import Score
    from engine.evaluation.scoring import Scorer


@dataclass(eq=False)
class MethodScores:
    """One method's scores on one source, reference and protocol. It is also the key of their jobs."""

    method: str
    pair: tuple[Source, Reference, Protocol]
    version: tuple[str | Method | None, str | None]
    """This is what runs, which is None for a folder that has no result at hand, and the digest of its file."""
    rect: Rect | None = None
    """`shown` is, or will be, the score of this rectangle of the reference."""
    shown: Score | None = None
    whole: Score | None = None
    progress: float = 0.0
    failed: bool = False
    hint: str = ""
    """This is advice for a model of the user's that scores below bicubic."""
    scorer: Scorer | None = None
    """Only the engine thread scores with this."""


class Scores(QObject):
    changed = Signal()
    hinted = Signal(str)
    """A model has scored below bicubic for the first time, and this is the advice."""

    def __init__(self, state: State, engine: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._engine = state, engine
        self.by_method: dict[str, MethodScores] = {}
        self._hinted: set[object] = set()

    def measure(self, rects: Sequence[tuple[str, Rect]]) -> None:
        """Score each method on its rectangle of the reference, and drop the scores of other methods or images."""
        state, old = self._state, self.by_method
        self.by_method = {}
        for method, rect in rects:
            if state.source is None or state.reference is None:
                break
            pair = (state.source, state.reference, state.protocol)
            version = state.runnable(method), state.digests.get(method)
            is_current = method in old and (old[method].pair, old[method].version) == (pair, version)
            record = old.pop(method) if is_current else MethodScores(method, pair, version)
            self.by_method[method] = record
            if version[0] is None:
                record.failed = bool(state.problem_of(method))
            elif rect != record.rect:
                record.rect, record.shown, record.failed = rect, None, False
                self._submit(record, rect)
        for record in old.values():
            self._engine.cancel(record)
        self.changed.emit()

    def pause(self) -> None:
        """Stop scoring, but keep what is done of the whole image."""
        for record in self.by_method.values():
            self._engine.cancel(record)
            record.rect = None

    def _submit(self, record: MethodScores, rect: Rect | None) -> None:
        priority = Priority.REGION_SCORES if rect else Priority.WHOLE_SCORES
        priority = priority if self._state.is_ready_made(record.method) else priority.for_method(record.method)
        if runnable := record.version[0]:
            steps, receive = _score(record, runnable, rect, self._state.device), partial(self._receive, record, rect)
            self._engine.submit(record, priority, steps, receive, partial(self._fail, record))

    def _receive(self, record: MethodScores, rect: Rect | None, reply: Score | float) -> None:
        if isinstance(reply, float):
            record.progress = reply
        elif rect is None:
            record.whole = reply
            self._give_hints()
        elif rect == record.rect and self.by_method.get(record.method) is record:
            record.shown = reply
            if record.whole is None:
                self._submit(record, None)
        self.changed.emit()

    def _give_hints(self) -> None:
        from engine.evaluation.comparison import value_range_hint

        baseline = self.by_method["bicubic"].whole if "bicubic" in self.by_method else None
        for record in self.by_method.values():
            if baseline and record.whole and record.scorer:
                gain, title = record.whole.gain_over(baseline.psnr), self._state.title_of(record.method)
                record.hint = value_range_hint(title, record.scorer.method, gain)
                if record.hint and record.version not in self._hinted:
                    self._hinted.add(record.version)
                    self.hinted.emit(record.hint)

    def _fail(self, record: MethodScores, _error: Exception) -> None:
        """Mark the scores as failed. The method's picture fails alike, and reports why."""
        record.failed = True
        self.changed.emit()


def _score(
    record: MethodScores, method: str | Method, rect: Rect | None, device: str
) -> Generator[Score | float | None]:
    from engine.evaluation.scoring import Scorer

    source, reference, protocol = record.pair
    record.scorer = record.scorer or Scorer(source.pixels, reference, method, device, protocol)

    def report(progress: float) -> float | None:
        return progress if rect is None and progress - record.progress >= 0.01 else None

    yield (yield from reporting(record.scorer.score(rect), report))
