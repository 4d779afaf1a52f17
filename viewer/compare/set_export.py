"""Copies or saves the set's scores in the forms that `crispzoom eval` prints."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication

from engine.errors import CrispZoomError
from engine.evaluation import report, tables
from engine.evaluation.report import Row
from engine.files import atomic_write
from engine.methods import LabelledMethod
from engine.wording import counted
from viewer.compare.ranking import Ranking
from viewer.compare.set_scores import SetScores
from viewer.context import Context
from viewer.ui.commands import Command, Commands, Menu, Section
from viewer.ui.dialogs import document_to_save

_FORMS = {".csv": "CSV", ".json": "JSON", ".md": "Markdown", ".tex": "LaTeX"}
_PAPER_FORMS = {".md": tables.as_markdown, ".tex": tables.as_latex}
_ROW_FORMS = {".csv": report.as_csv, ".json": report.as_json}


class SetExporter:
    """A method that lacks a score for some image has no mean. It keeps its other rows, and the user is told."""

    def __init__(self, context: Context, scores: SetScores, ranking: Ranking) -> None:
        self._context, self._state, self._scores, self._ranking = context, context.state, scores, ranking

    def commands(self) -> Commands:
        def has_set() -> bool:
            return self._state.image_set is not None

        def copy(suffix: str) -> None:
            self._context.tasks.start(self._copy(suffix))

        copies = [
            Command(f"table-{name.lower()}", f"Copy as &{name}", partial(copy, suffix), enabled=has_set)
            for suffix, name in _FORMS.items()
        ]
        save = Command("table-save", "&Save the table…", lambda: self._context.tasks.start(self._save()), (), has_set)
        return {Section.LEAD: [Menu("&Table of the set", [*copies, None, save])]}

    async def _copy(self, suffix: str) -> None:
        text, warning = await self._text(suffix)
        QGuiApplication.clipboard().setText(text)
        self._context.banner.notify(f"Copied the table as {_FORMS[suffix]}.{warning}")

    async def _save(self) -> None:
        await self._check_finished()
        if (image_set := self._state.image_set) is None:
            return
        filters = {f"{name} (*{suffix})": suffix for suffix, name in _FORMS.items()}
        name, folder = f"{image_set.name}-x{image_set.scale:g}.csv", self._context.settings.recent_folder
        if path := await document_to_save(self._context.window, "Save the table", folder, name, filters):
            text, warning = await self._text(path.suffix.lower())
            await self._context.tasks.in_thread(_write, path, text)
            self._context.banner.notify(f"Saved {path.name}.{warning}")

    async def _check_finished(self) -> None:
        await self._scores.survey()
        if missing := self._scores.missing_count:
            self._state.list_open = True
            advice = "Wait for the list to fill, or remove a slow method."
            raise CrispZoomError(f"The table still lacks {counted(missing, 'score')}. {advice}")

    async def _text(self, suffix: str) -> tuple[str, str]:
        """Return the table, and a sentence for the user if it lacks a mean."""
        await self._check_finished()
        state, scores = self._state, self._scores
        if (image_set := state.image_set) is None:
            raise CrispZoomError("The set was closed.")
        labelled = [LabelledMethod(method, state.labels.get(method)) for method in self._ranking.methods]
        by_name = {each.name: str(each.method) for each in labelled}  # `itsrn` and `itsrn-best` are one method.
        rows: list[Row] = [
            replace(row, method=name)
            for entry in image_set.entries
            for name, method in by_name.items()
            if (row := scores.row_of(entry, method))
        ]
        lacking = [name for name, method in by_name.items() if not scores.all_rows_of(method)]
        means = [row for row in report.with_means(rows)[len(rows) :] if row.method not in lacking]
        warning = f" There is no mean for {', '.join(lacking)}: not every image has a score." if lacking else ""
        if suffix in _ROW_FORMS:
            return _ROW_FORMS[suffix]([*rows, *means]), warning
        if not means:
            raise CrispZoomError(f"This form holds only means.{warning}")
        remark = tables.remark_on(means, labelled, image_set.jpeg_quality, ready_made=image_set.inputs is not None)
        return _PAPER_FORMS[suffix](tables.score_table(means, remark)), warning


def _write(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(f"{text}\n".encode(errors="backslashreplace"))
