"""Saves the comparison as a figure for a paper."""

from engine.evaluation.figure_content import Figure
from engine.steps import Steps
from viewer.compare.figure_file import VECTOR_FILTERS, save_figure
from viewer.context import Context
from viewer.files.exporting import Exporter
from viewer.tools.select import SelectTool
from viewer.ui.commands import Command, Commands, Section


class FigureSaver:
    """The figure enlarges the selection, or else the busiest part of what is in view."""

    def __init__(self, context: Context, exporter: Exporter, select: SelectTool) -> None:
        self._context, self._state, self._exporter, self._select = context, context.state, exporter, select

    def commands(self) -> Commands:
        def save() -> None:
            self._exporter.start(self._save())

        return {Section.PANEL: [Command("figure", "Save a &figure…", save, enabled=lambda: self._state.reference)]}

    async def _save(self) -> None:
        state, exporter, selection = self._state, self._exporter, self._select.selection
        source, reference, protocol = state.source, state.reference, state.protocol
        if source is None or reference is None:
            return
        columns = [state.labelled(method) for method in state.columns if not state.problem_of(method)]
        if (path := await exporter.choose_path(source, "figure", more_filters=VECTOR_FILTERS)) is None:
            return
        in_view = reference.rect_under(state.navigator.goal)

        def steps() -> Steps[Figure]:
            from engine.evaluation.figure import busiest_rect, figure

            box = reference.grid.frame_over(selection) & reference.grid.frame_rect if selection else None
            box = box or busiest_rect(reference, in_view)
            return (yield from figure(source.pixels, reference, box, columns, state.device, protocol))

        with exporter.in_progress():
            await self._context.tasks.in_thread(save_figure, await exporter.render(steps()), path)
            self._context.banner.notify(f"Saved {path.name}")
