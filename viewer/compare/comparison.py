"""Makes the parts of the comparison, and wires them together."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from engine.methods import MODEL_SUFFIXES
from viewer.compare.comparer import Comparer
from viewer.compare.dock import Dock
from viewer.compare.lead import LeadFinder
from viewer.compare.own_methods import OwnMethods
from viewer.compare.panel import Panel
from viewer.compare.ranking import Ranking
from viewer.compare.result_loader import ResultLoader
from viewer.compare.set_export import SetExporter
from viewer.compare.set_list import SetList
from viewer.compare.set_scores import SetScores
from viewer.compare.setups import Setups
from viewer.context import Context
from viewer.files.opening import Opener
from viewer.files.reading import COMPARISON_SUFFIX
from viewer.state.state import State
from viewer.tools.select import SelectTool
from viewer.tools.toolbox import Toolbox
from viewer.tools.wipe import WipeTool
from viewer.ui.commands import Commands

_LARGEST_PANEL_SHARE = 0.55


class Comparison:
    def __init__(self, context: Context, opener: Opener, tools: Toolbox) -> None:
        self._context, self._opener = context, opener
        self.comparer, self.own_methods = Comparer(context, opener), OwnMethods(context)
        self.ranking = Ranking(context.state, context.window)
        self.set_scores = SetScores(context, self.ranking)
        self.setups = Setups(context, opener, self.own_methods, self.ranking)
        self._result_loader = ResultLoader(context)
        self._lead_finder = LeadFinder(context, self.ranking, tools[SelectTool], tools[WipeTool])
        self._set_exporter = SetExporter(context, self.set_scores, self.ranking)
        self.docks: list[Dock] = []
        opener.comparison_offered.connect(self.setups.open)

    def commands(self) -> list[Commands]:
        parts = self.comparer, self.own_methods, self._lead_finder, self._set_exporter, self.setups
        return [part.commands() for part in parts]

    def make_docks(self, actions: Mapping[str, QAction]) -> tuple[Panel, SetList]:
        """Put the panel at the window's right, and the list below the main view."""
        context, state, window = self._context, self._context.state, self._context.window
        panel, set_list = Panel(state, context.engine, actions), SetList(state, self.set_scores, self.ranking, actions)
        self.docks = [Dock(state, State.panel_open, panel, "panel"), Dock(state, State.list_open, set_list, "set")]
        window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.docks[0])
        window.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, self.docks[1])
        panel.failed.connect(context.tasks.report)
        panel.width_wanted.connect(self._widen_panel)
        panel.label_requested.connect(lambda method: context.tasks.start(self.own_methods.ask_for_label(method)))
        panel.scores.hinted.connect(context.banner.report)
        set_list.entry_chosen.connect(self._opener.open_entry)
        return panel, set_list

    def show_docks(self) -> None:
        """Give the panel the window's whole height. Call this after restoring a layout, which may say otherwise."""
        self._context.window.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        for dock in self.docks:
            dock.refresh()

    def take(self, paths: list[Path], on_comparison: bool) -> bool:
        """Use dropped files if they are for the comparison, and return whether they were.

        On the panel or the list, one image is a reference. So is one folder, until there is a reference; after that,
        folders hold results.
        """
        state, comparer = self._context.state, self.comparer
        folders = [path for path in paths if on_comparison and path.is_dir()]
        own = [path for path in paths if path in folders or path.suffix.lower() in MODEL_SUFFIXES]
        if folders and len(paths) == 1 and not (state.reference or state.entry):
            comparer.start(comparer.load_references(folders[0]))
        elif own:
            self._context.tasks.start(self.own_methods.add_all(own))
        elif on_comparison and len(paths) == 1 and paths[0].suffix.lower() != COMPARISON_SUFFIX:
            comparer.start(comparer.load_reference(paths[0]))
        else:
            return False
        return True

    def _widen_panel(self, wanted: int) -> None:
        window, dock = self._context.window, self.docks[0]
        if (width := min(wanted, round(_LARGEST_PANEL_SHARE * window.width()))) > dock.width():
            window.resizeDocks([dock], [width], Qt.Orientation.Horizontal)
