"""Enlarges several files from the window, as `crispzoom upscale` does without one."""

import asyncio
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from engine.batch.plan import Plan
from engine.batch.run import Options, Outcome, run_batch
from engine.errors import CrispZoomError, printable
from viewer.context import Context
from viewer.engine_link import Priority
from viewer.files.batch_dialog import BatchDialog
from viewer.files.exporting import Exporter
from viewer.ui.commands import Command, Commands, Section
from viewer.ui.dialogs import dialog_result, folder_to_use

_MOST_FAILURES_SHOWN = 5


class Batcher(QObject):
    """A batch is an export like any other: it shows its progress, Esc cancels it, and closing the window waits."""

    comparison_chosen = Signal(Path, Path)
    """The user would rather see the two files as two versions of a screen."""

    def __init__(self, context: Context, exporter: Exporter) -> None:
        super().__init__(context.window)
        self._context, self._exporter = context, exporter

    def commands(self) -> Commands:
        return {Section.EXPORT: [Command("batch", "&Enlarge a folder…", lambda: self._exporter.start(self._browse()))]}

    def offer(self, inputs: list[Path]) -> None:
        """Ask how to enlarge these files and folders, and then do it."""
        with self._context.tasks.reporting():
            self._exporter.start(self._ask(inputs))

    async def _browse(self) -> None:
        context = self._context
        if folder := await folder_to_use(context.window, "Choose a folder to enlarge", context.settings.recent_folder):
            await self._ask([folder])

    async def _ask(self, inputs: list[Path]) -> None:
        choice = await dialog_result(dialog := BatchDialog(self._context, inputs))
        if choice == BatchDialog.COMPARE:
            self.comparison_chosen.emit(*inputs)
        elif choice == BatchDialog.ENLARGE:
            dialog.remember()
            await self._run(dialog.plan, dialog.options(), dialog.folder)

    async def _run(self, plan: Plan, options: Options, folder: Path) -> None:
        banner, exporter, outcome = self._context.banner, self._exporter, Outcome()
        try:
            with exporter.in_progress():
                await self._context.engine.run(
                    Priority.EXPORT, run_batch(plan, options, outcome), exporter.progressed.emit
                )
                if failures := outcome.failures:
                    lines = [f"{outcome.summary}.", *map(printable, failures[:_MOST_FAILURES_SHOWN])]
                    if (more := len(failures) - _MOST_FAILURES_SHOWN) > 0:
                        lines.append(f"{more} more failed.")
                    raise CrispZoomError("\n".join(lines))
                banner.report(printable(f"{outcome.summary}; see {folder}"))
        except asyncio.CancelledError:
            banner.notify("Cancelled. The results that were finished stay.")
            raise
