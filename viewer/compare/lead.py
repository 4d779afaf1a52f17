"""The commands that go to where one method is furthest ahead of another, or behind it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from engine.errors import CrispZoomError
from engine.evaluation.report import number
from engine.steps import Steps, as_part
from viewer.compare.ranking import Ranking
from viewer.context import Context
from viewer.engine_link import Priority
from viewer.state.rendition import Kind
from viewer.tools.select import SelectTool
from viewer.tools.wipe import WipeTool
from viewer.ui.commands import Command, Commands, Section

if TYPE_CHECKING:
    from engine.evaluation.lead import ErrorCells


class LeadFinder:
    """Each place is selected, so that a figure or an inset shows it. Asking again goes on to the next largest."""

    def __init__(self, context: Context, ranking: Ranking, select: SelectTool, wipe: WipeTool) -> None:
        self._context, self._state = context, context.state
        self._ranking, self._select, self._wipe = ranking, select, wipe
        self._measured: dict[Hashable, ErrorCells] = {}
        """The errors of the last two methods are kept until the image, its reference or the protocol changes."""
        for signal in (self._state.source_changed, self._state.reference_changed, self._state.protocol_changed):
            signal.connect(self._forget)

    def commands(self) -> Commands:
        def command(name: str, text: str, key: str, behind: bool) -> Command:
            def run() -> None:
                self._context.tasks.start(self._go(behind), key=self)

            return Command(name, text, run, (key,), lambda: self._state.reference)

        return {
            Section.LEAD: [
                command("lead", "Go to the lar&gest lead", "K", behind=False),
                command("lead-lost", "Go to the larg&est loss", "Shift+K", behind=True),
            ]
        }

    def _rivals(self) -> tuple[str, str]:
        """Return the list's two methods while that is open, or else the main view's and the wipe's other one."""
        if self._state.list_open:
            return self._ranking.lead
        left = self._wipe.left
        return self._state.method, left.method if left.kind is Kind.RESULT else "bicubic"

    async def _go(self, behind: bool) -> None:
        state, banner, rivals = self._state, self._context.banner, self._rivals()
        source, reference, protocol = state.source, state.reference, state.protocol
        if source is None or reference is None:
            return
        if rivals[0] == rivals[1]:
            raise CrispZoomError("A lead needs two methods. Choose another one above the list.")
        leader, rival = map(state.title_of, rivals)
        runnables = [state.labelled(method).method for method in rivals]
        keys = [(runnable, state.digests.get(method)) for runnable, method in zip(runnables, rivals, strict=True)]
        known: dict[Hashable, ErrorCells] = {key: cells for key, cells in self._measured.items() if key in keys}

        def measure() -> Steps[dict[Hashable, ErrorCells]]:
            from engine.evaluation.lead import error_cells
            from engine.evaluation.scoring import Scorer

            for done, key in enumerate(keys):
                if key not in known:
                    scorer = Scorer(source.pixels, reference, key[0], state.device, protocol)
                    known[key] = yield from as_part(error_cells(scorer, source.rect, reference, protocol), done, 2)
            return known

        def report(share: float) -> None:
            banner.notify(f"Comparing {leader} with {rival} all over the image… {share:.0%}")

        self._measured = await self._context.engine.run(Priority.EXPORT, measure(), report)
        from engine.evaluation.lead import largest_leads

        first, second = (self._measured[key] for key in (keys[::-1] if behind else keys))
        relation = "behind" if behind else "ahead of"
        if not (places := largest_leads(first, second, source.rect)):
            banner.notify(f"{leader} is nowhere {relation} {rival} in this image.")
            return
        boxes = [place.source_rect for place in places]
        index = (boxes.index(selected) + 1) % len(boxes) if (selected := self._select.selection) in boxes else 0
        self._select.selection = boxes[index]
        if state.navigator.goal.scale < reference.grid.scale:
            state.navigator.set_zoom(reference.grid.scale)
        state.navigator.bring_into_view(boxes[index])
        lead = number(places[index].lead, ".2f")
        banner.notify(f"{leader} is {lead} dB {relation} {rival} here (place {index + 1} of {len(places)}).")

    def _forget(self) -> None:
        self._context.tasks.cancel(self)
        self._measured = {}
