"""Scores every method on every image of the set, behind all other work, and again wherever a file changes."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from engine import methods
from engine.errors import CrispZoomError, printable
from engine.evaluation.report import Row
from engine.methods import LabelledMethod
from engine.reference import Reference
from engine.steps import Steps
from viewer.compare.ranking import Ranking
from viewer.compare.results import matcher_for_set, read_result
from viewer.context import Context
from viewer.engine_link import Priority
from viewer.files.reading import file_stamp
from viewer.files.sets import read_entry
from viewer.state.image_set import Entry, ImageSet
from viewer.state.result import Match
from viewer.state.source import FileStamp, Still

_SURVEY_SECONDS = 3.0
"""The files are looked at again this often, or less often if there are so many that looking takes long."""
_SURVEY_SHARE = 0.03


class Basis(NamedTuple):
    """A score holds for these versions of the input, the reference, and the method's own file."""

    image: FileStamp | None
    reference: FileStamp | None
    method: Match


class Outcome(NamedTuple):
    """An outcome is one method's row for one image, or the reason why it has none."""

    basis: Basis
    row: Row | None = None
    problem: str = ""


Survey = dict[tuple[Entry, str], Basis]


class SetScores(QObject):
    """Works only while the list is open. Files are decoded on a file thread, and let go after each image."""

    changed = Signal()

    def __init__(self, context: Context, ranking: Ranking) -> None:
        super().__init__(context.window)
        self._state, self._tasks, self._engine, self._ranking = context.state, context.tasks, context.engine, ranking
        self.outcomes: dict[tuple[Entry, str], Outcome] = {}
        self._pause_seconds = _SURVEY_SECONDS
        self._next_round = QTimer(self, singleShot=True)
        self._next_round.timeout.connect(lambda: self._tasks.start(self._score_some(), key=self))
        for signal in (self._state.image_set_changed, self._state.protocol_changed):
            signal.connect(self._start_afresh)
        for signal in (self._state.columns_changed, self._state.list_open_changed):
            signal.connect(self._restart)

    @property
    def missing_count(self) -> int:
        """This many outcomes are still to come."""
        listed = self._ranking.methods
        return sum((entry, method) not in self.outcomes for entry in self._state.set_order for method in listed)

    def row_of(self, entry: Entry, method: str) -> Row | None:
        return outcome.row if (outcome := self.outcomes.get((entry, method))) else None

    def all_rows_of(self, method: str) -> list[Row] | None:
        """Return a method's row for each reference, or None, since a mean of only some would pass for the set's."""
        entries = self._state.image_set.entries if self._state.image_set else ()
        rows = [self.row_of(entry, method) for entry in entries if entry.reference]
        return list(filter(None, rows)) if rows and all(rows) else None

    async def survey(self) -> Survey:
        """Look at the files, drop the outcomes that no longer hold, and return what remains to be scored."""
        state, started = self._state, time.monotonic()
        if (image_set := state.image_set) is None:
            return {}
        survey = await self._tasks.in_thread(_survey, image_set, self._ranking.methods, state.folders)
        if state.image_set is not image_set:
            return {}
        self._pause_seconds = min(max(_SURVEY_SECONDS, (time.monotonic() - started) / _SURVEY_SHARE), 30)
        outcomes = {key: outcome for key, outcome in self.outcomes.items() if survey.get(key) == outcome.basis}
        for key, basis in survey.items():
            if problem := key[0].problem or basis.method.problem:
                outcomes[key] = Outcome(basis, problem=printable(problem))
        if outcomes != self.outcomes:
            self.outcomes = outcomes
            self.changed.emit()
        return {key: basis for key, basis in survey.items() if key not in outcomes}

    def _start_afresh(self) -> None:
        self.outcomes = {}
        self._restart()
        self.changed.emit()

    def _restart(self) -> None:
        self._tasks.cancel(self)
        self._next_round.stop()
        if self._state.image_set and self._state.list_open:
            self._next_round.start(0)

    async def _score_some(self) -> None:
        """Score until the files are due to be looked at again. Networks wait until all else is scored."""
        due, image_set = await self.survey(), self._state.image_set
        quick = {key: basis for key, basis in due.items() if key[1] in self._state.folders or key[1] == "bicubic"}
        by_entry: dict[Entry, dict[str, Basis]] = {}
        for (entry, method), basis in (quick or due).items():
            by_entry.setdefault(entry, {})[method] = basis
        deadline = time.monotonic() + self._pause_seconds
        for entry, bases in by_entry.items():
            if image_set is None or time.monotonic() > deadline:
                break
            await self._score_entry(image_set, entry, bases)
        self._next_round.start(0 if due else round(1000 * self._pause_seconds))

    async def _score_entry(self, image_set: ImageSet, entry: Entry, bases: dict[str, Basis]) -> None:
        def note(method: str, row: Row | None = None, problem: str = "") -> None:
            row = row and replace(row, scale=image_set.scale, dataset=image_set.name)
            self.outcomes[entry, method] = Outcome(bases[method], row, printable(problem))
            self.changed.emit()

        try:
            still, reference, problem = await self._tasks.in_thread(read_entry, image_set, entry, self._state.protocol)
        except CrispZoomError as error:
            reference, problem = None, str(error)
        if reference is None:
            for method in bases:
                note(method, problem=problem)
            return
        results = {
            folder: await self._tasks.in_thread(read_result, bases[folder].method, still, reference)
            for folder in bases
            if folder in self._state.folders
        }
        for folder, result in results.items():
            if result.problem:
                note(folder, problem=result.problem)
        # Bicubic is scored once for each batch. Any network may fail, and so has a batch of its own.
        quick = [LabelledMethod(result.method, folder) for folder, result in results.items() if result.method]
        quick += [LabelledMethod("bicubic", "bicubic")] * ("bicubic" in bases)
        networks = [[LabelledMethod(method, method)] for method in bases if method not in (*results, "bicubic")]
        for batch in filter(None, [quick, *networks]):
            try:
                for row in await self._engine.run(Priority.SLOW_SET_SCORES, self._rows(entry, still, reference, batch)):
                    note(row.method, row)
            except Exception as error:  # Other people's models may raise anything, and must not stop the rest.
                for each in batch:
                    note(each.name, problem=str(error) or type(error).__name__)

    def _rows(self, entry: Entry, still: Still, reference: Reference, batch: list[LabelledMethod]) -> Steps[list[Row]]:
        device, protocol = self._state.device, self._state.protocol

        def steps() -> Steps[list[Row]]:
            from engine.evaluation.comparison import compare

            return (yield from compare(entry.name, still.pixels, reference, batch, device, protocol))

        return steps()


def _survey(image_set: ImageSet, listed: Sequence[str], folders: Collection[str]) -> Survey:
    """Find the present version of every file that a score depends on. This reads no pixels."""
    matchers = {method: matcher_for_set(method, image_set) for method in listed if method in folders}
    models = {
        method: Match(Path(method), file_stamp(Path(method)))
        for method in listed
        if method not in folders and method not in methods.BUILT_IN
    }
    survey: Survey = {}
    for entry in image_set.entries:
        image, reference = (file_stamp(path) if path else None for path in (entry.image, entry.reference))
        for method in listed:
            find = matchers.get(method)
            own = find(entry.reference) if find and entry.reference else models.get(method, Match())
            survey[entry, method] = Basis(image, reference, own)
    return survey
