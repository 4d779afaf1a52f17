"""The main window makes the features and wires them together."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QCloseEvent, QContextMenuEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from engine.bundled import ASSETS
from viewer.canvas.canvas import Canvas
from viewer.canvas.commands import canvas_commands
from viewer.capture.capturer import Capturer
from viewer.capture.commands import capture_commands
from viewer.compare.commands import method_commands
from viewer.compare.comparison import Comparison
from viewer.compare.figure import FigureSaver
from viewer.compare.holding import KeyHold
from viewer.context import Context
from viewer.engine_link import EngineLink
from viewer.files.batching import Batcher
from viewer.files.exporting import Exporter
from viewer.files.opening import Opener
from viewer.files.reloading import Reloader
from viewer.magnifier.commands import magnifier_commands
from viewer.magnifier.magnifier import Magnifier
from viewer.magnifier.short_menu import ShortMenu
from viewer.settings import Settings
from viewer.state.state import State
from viewer.tasks import Tasks
from viewer.tools.select import SelectTool
from viewer.tools.toolbox import Toolbox
from viewer.ui.banner import Banner
from viewer.ui.commands import Command, Commands, Section
from viewer.ui.theme import Theme
from viewer.window.actions import Actions
from viewer.window.closing import CloseGuard
from viewer.window.context_menu import show_context_menu
from viewer.window.drops import accept_drag, handle_drop
from viewer.window.help import help_commands
from viewer.window.layout import remember_layout, restore_layout
from viewer.window.modes import Modes
from viewer.window.status_bar import StatusBar
from viewer.window.toolbar import Toolbar
from viewer.window.welcome import Welcome


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, state: State, settings: Settings) -> None:
        super().__init__()
        self.state = state
        state.setParent(self)  # Left to the garbage collector, it could be destroyed in mid-glide on another thread.
        self.theme = Theme(settings.text("theme", "system"), self)
        self._pages = QStackedWidget()
        self.banner = Banner(self._pages)
        self.engine, self.tasks = EngineLink(), Tasks(self.banner.complain)
        self.canvas = Canvas(state, self.engine)
        self.context = context = Context(state, settings, self.engine, self.tasks, self.canvas, self.banner, self)

        self.tools = Toolbox(context)
        self.opener = Opener(context)
        self.exporter = Exporter(context, self.tools[SelectTool])
        self.batcher = Batcher(context, self.exporter)
        self._reloader = Reloader(context)
        self.capturer = Capturer(context)
        self.magnifier = Magnifier(context, self.capturer)
        self.comparison = Comparison(context, self.opener, self.tools)
        self._key_hold = KeyHold(state, self)
        self._modes = Modes(context, self.capturer.desktop.limitation)
        self._close_guard = CloseGuard(context, self.exporter, self._image_is_coming)

        self.commands: Actions = Actions(context, self._commands_of_features())
        self.toolbar = Toolbar(state, self.commands, self.tools)
        self.status = StatusBar(state, self.canvas, self.tools)
        self._short_menu = ShortMenu(self.magnifier, self.commands, self)
        self.panel, self.set_list = self.comparison.make_docks(self.commands)
        self._welcome = Welcome(self.commands)
        self._arrange()
        self._connect()
        restore_layout(context)
        self.comparison.show_docks()
        self.commands.refresh()

    def cancel(self) -> None:
        """Cancel the first of these that there is: an export, a message, a tool's work, live, and full screen."""
        if self.tasks.is_running(self.exporter):
            self._close_guard.stay_open()
            self.banner.hide()
            self.exporter.cancel()
        elif self.banner.isVisible():
            self.banner.hide()
        elif self.tools.cancel():
            return
        elif self.capturer.session:
            self.capturer.freeze()
        elif self.isFullScreen():
            self._modes.toggle_full_screen()

    async def shut_down(self) -> None:
        """End every task and thread. This waits for the engine's current step, and for a screenshot that is due."""
        await self.tasks.close()
        self.hide()
        await self.capturer.close()
        self.magnifier.close()
        self.engine.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._close_guard.allows_closing():
            event.ignore()
            return
        self.magnifier.close()
        self.state.compact = False  # Otherwise the toolbar would be remembered as hidden.
        remember_layout(self.context, self.theme, self.capturer.geometry_before_live or self.saveGeometry())
        self.closed.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._key_hold.release()
        show_context_menu(self.context, self.tools, self.commands, self.panel, event.globalPos())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        accept_drag(event)

    def dropEvent(self, event: QDropEvent) -> None:
        with self.tasks.reporting():
            handle_drop(event, self.opener, self.comparison)

    def _commands_of_features(self) -> list[Commands]:
        """List every feature's commands. Features that share a section of a menu appear there in this order."""
        cancel = Command("cancel", "C&ancel", self.cancel, ("Esc",))
        return [
            self.opener.commands(),
            self.exporter.commands(),
            self.batcher.commands(),
            capture_commands(self.capturer),
            magnifier_commands(self.magnifier, self.capturer.desktop.limitation),
            *(tool.commands() for tool in self.tools),
            canvas_commands(self.state),
            self.theme.commands(),
            self._modes.commands(),
            method_commands(self.state, self._key_hold),
            *self.comparison.commands(),
            FigureSaver(self.context, self.exporter, self.tools[SelectTool]).commands(),
            help_commands(self.context, self.tools, lambda: self.commands),
            {Section.LEAVE: [cancel, Command("quit", "&Quit", self.close, ("Ctrl+Q",))]},
        ]

    def _arrange(self) -> None:
        self._pages.addWidget(self._welcome)
        self._pages.addWidget(self.canvas)
        self.setCentralWidget(self._pages)
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        self.setWindowTitle("CrispZoom")
        self.setWindowIcon(QIcon(str(ASSETS / "crispzoom.svg")))
        self.setAcceptDrops(True)

    def _connect(self) -> None:
        for signal in (self.state.changed, self.tools.changed, self.capturer.changed, self.magnifier.changed):
            signal.connect(self.commands.refresh)
        self.state.image_replaced.connect(self._present_image)
        self.capturer.measured.connect(self.status.show_live)
        self.opener.batch_offered.connect(self.batcher.offer)
        self.batcher.comparison_chosen.connect(self.opener.open_versions)
        self.canvas.failed.connect(self.tasks.report)
        self.exporter.progressed.connect(self.status.show_progress)
        self.status.cancel_clicked.connect(self.cancel)
        self.theme.changed.connect(self.toolbar.paint_icons)
        for menu in self.commands.menus.values():
            menu.aboutToShow.connect(self._key_hold.release)

    def _present_image(self) -> None:
        """Name the new image in the title. With the first image, the canvas takes the welcome page's place."""
        self.banner.withdraw_complaint()
        if source := self.state.source:
            # Qt reads "[*]" in a title as a placeholder, and two of them as the text.
            self.setWindowTitle(f"{source.name.replace('[*]', '[*][*]')} — CrispZoom")
        if self._pages.currentWidget() is not self.canvas:
            self._pages.setCurrentWidget(self.canvas)
            self._pages.removeWidget(self._welcome)  # Otherwise the window could not be smaller than that page.
            self.canvas.setFocus()
            self.banner.raise_()

    def _image_is_coming(self) -> bool:
        return self.tasks.is_running(self.opener) or self.tasks.is_running(self.capturer)
