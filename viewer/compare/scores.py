"""Keeps each method's scores up to date: the part on show first, then the whole image."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.evaluation.protocols import Protocol
from engine.geometry import Rect
from engine.reference import Reference
from engine.steps import reporting
from viewer.engine_link import EngineLink, Priority
from viewer.source import Source
from viewer.state import State

if TYPE_CHECKING:
    from engine.evaluation.metrics import Score
    from engine.evaluation.scoring import Scorer


@dataclass(eq=False)
class Tally:
    """One method on one pair. It is also the lane of its jobs."""

    method: str
    pair: tuple[Source, Reference, Protocol]
    digest: str | None
    rect: Rect | None = None
    """In the reference's pixels: what `shown` is, or will be, the score of."""
    shown: Score | None = None
    whole: Score | None = None
    progress: float = 0.0
    failed: bool = False
    scorer: Scorer | None = None
    """Only the engine thread touches this."""


class Scores(QObject):
    changed = Signal()

    def __init__(self, state: State, engine: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._engine = state, engine
        self.tallies: dict[str, Tally] = {}

    def measure(self, rects: Sequence[tuple[str, Rect]]) -> None:
        """For each method, its rectangle of the reference. Tallies of other methods or other pairs are dropped."""
        state, old = self._state, self.tallies
        self.tallies = {}
        for method, rect in rects if state.source and state.reference else ():
            pair = (state.source, state.reference, state.choices.protocol)
            digest = state.digests.get(method)
            is_current = method in old and (old[method].pair, old[method].digest) == (pair, digest)
            tally = old.pop(method) if is_current else Tally(method, pair, digest)  # type: ignore[arg-type]
            self.tallies[method] = tally
            if rect != tally.rect:
                tally.rect, tally.shown, tally.failed = rect, None, False
                self._submit(tally, rect)
        for tally in old.values():
            self._engine.cancel(tally)
        self.changed.emit()

    def pause(self) -> None:
        """What is done of the whole image is kept."""
        for tally in self.tallies.values():
            self._engine.cancel(tally)
            tally.rect = None

    def _submit(self, tally: Tally, rect: Rect | None) -> None:
        priority = (Priority.REGION_SCORES if rect else Priority.WHOLE_SCORES).for_method(tally.method)
        steps = _score(tally, rect, self._state.device)
        self._engine.submit(tally, priority, steps, partial(self._receive, tally, rect), partial(self._fail, tally))

    def _receive(self, tally: Tally, rect: Rect | None, reply: Score | float) -> None:
        if isinstance(reply, float):
            tally.progress = reply
        elif rect is None:
            tally.whole = reply
        elif rect == tally.rect and self.tallies.get(tally.method) is tally:
            tally.shown = reply
            if tally.whole is None:
                self._submit(tally, None)
        self.changed.emit()

    def _fail(self, tally: Tally, _error: Exception) -> None:
        """The method's picture fails alike, and reports why."""
        tally.failed = True
        self.changed.emit()


def _score(tally: Tally, rect: Rect | None, device: str) -> Generator[Score | float | None]:
    from engine.evaluation.scoring import Scorer

    source, reference, protocol = tally.pair
    tally.scorer = tally.scorer or Scorer(source.pixels, reference, tally.method, device, protocol)

    def report(progress: float) -> float | None:
        return progress if rect is None and progress - tally.progress >= 0.01 else None

    yield (yield from reporting(tally.scorer.score(rect), report))
