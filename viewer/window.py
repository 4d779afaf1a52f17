"""The main window: it puts the parts together, and does what needs the window as a whole."""

from collections.abc import Coroutine
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QContextMenuEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QStackedWidget, QWidget

from engine.bundled import ASSETS
from engine.errors import CrispZoomError
from engine.evaluation.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from viewer import commands, help
from viewer.actions import Actions
from viewer.canvas.canvas import Canvas
from viewer.capture.capturer import Capturer
from viewer.compare.comparer import MODEL_SUFFIXES, Comparer
from viewer.compare.panel import Panel
from viewer.compare.wipe_chooser import WipeChooser
from viewer.engine_link import EngineLink
from viewer.exporting import Exporter
from viewer.holding import Holder
from viewer.opening import Opener
from viewer.pasting import local_file
from viewer.settings import Settings
from viewer.source import Source
from viewer.state import State
from viewer.status_bar import StatusBar
from viewer.tasks import Tasks, answer
from viewer.theme import Theme
from viewer.welcome import Welcome
from viewer.widgets import Banner, comfortable_size


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, state: State, settings: Settings) -> None:
        super().__init__()
        self.state, self._settings = state, settings
        self.compact = self.panel_open = self._closing_after_export = False
        self._source: Source | None = None
        self.theme = Theme(settings.text("theme", "system"), self)
        self._pages = QStackedWidget()
        self.banner = Banner(self._pages)
        self.engine, self.tasks = EngineLink(), Tasks(self.banner.complain)
        self.canvas = Canvas(state, self.engine)
        self.opener = Opener(state, self.tasks, settings, self)
        self.exporter = Exporter(state, self.engine, self.tasks, self.canvas, self.opener, self)
        self.comparer = Comparer(state, self.engine, self.tasks, self.opener, self)
        self.capturer = Capturer(state, self.tasks, self.canvas, self)
        self.holder = Holder(state, self)
        self.commands = Actions(self, self.canvas, commands.menus(self), self.tasks)
        self.panel = Panel(state, self.engine, self.commands)
        self._welcome = Welcome(self.commands)
        self.status = StatusBar(state, self.canvas)
        self._arrange()
        self._connect()
        self._restore()
        self._refresh()

    def compare(self, work: Coroutine[Any, Any, None]) -> None:
        """Run one of the comparer's commands, and open the panel if it gave the panel something to show."""

        async def run() -> None:
            before = self.state.reference, self.state.choices.columns
            await work
            if (self.state.reference, self.state.choices.columns) != before:
                self.show_panel(True)

        self.tasks.start(run())

    def show_panel(self, shown: bool) -> None:
        self.panel_open = shown
        self._refresh()

    def toggle_panel(self) -> None:
        self.show_panel(not self.panel_open)

    def toggle_compact(self) -> None:
        self.compact = not self.compact
        for bar in (self.menuBar(), self.commands.toolbar, self.status):
            bar.setVisible(not self.compact)
        self.winId()  # Makes the native window. The widget's own flags would close that and make another.
        self.windowHandle().setFlag(Qt.WindowType.WindowStaysOnTopHint, self.compact)
        if self.compact:
            self.banner.notify("T or a right click brings the controls back.")
        self._refresh()

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def cancel(self) -> None:
        """The first of these that there is to cancel."""
        if self.tasks.is_running(self.exporter):
            self._stay_open()
            self.banner.hide()
            self.exporter.cancel()
        elif self.banner.isVisible():
            self.banner.hide()
        elif self.state.choices.selection:
            self.state.choose(selection=None)
        elif self.capturer.session:
            self.capturer.freeze()
        elif self.isFullScreen():
            self.toggle_full_screen()

    def copy_colour(self) -> None:
        if not (colour := self.canvas.colour_under_pointer()):
            raise CrispZoomError("Point at the image to copy a colour.")
        QGuiApplication.clipboard().setText(colour)
        self.banner.notify(f"Copied {colour}")

    def select_view(self) -> None:
        if source := self.state.source:
            view = self.state.navigator.goal
            self.state.choose(selection=view.source_under(view.frame_rect) & source.rect)

    def show_shortcuts(self) -> None:
        self.tasks.start(answer(help.shortcut_sheet(self, self.commands)))

    def show_about(self) -> None:
        self.tasks.start(answer(help.about_box(self)))

    async def shut_down(self) -> None:
        """Ends every task and thread. It waits for the engine's current step, and for a screenshot that is due."""
        await self.tasks.close()
        self.hide()
        await self.capturer.close()
        self.engine.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.exporter.under_way and not self._closing_after_export:
            self._closing_after_export = True
            self.banner.complain("CrispZoom will close when the export is done. Close it again to give the export up.")
            event.ignore()
            return
        if self.compact:
            self.toggle_compact()
        self._remember()
        self.closed.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.holder.release()
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self.menuBar().actions())
        menu.addSeparator()
        menu.addAction(self.commands["compact"])
        menu.popup(event.globalPos())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasImage():
            event.setDropAction(Qt.DropAction.CopyAction)  # Accepting a move would let the sender delete its file.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.dragEnterEvent(event)  # type: ignore[arg-type]
        path = local_file(event.mimeData())
        if path and path.suffix.lower() in MODEL_SUFFIXES:
            self.compare(self.comparer.add_method(path))
        elif path and self._dock.isVisible() and self._dock.geometry().contains(event.position().toPoint()):
            self.compare(self.comparer.load_reference(path))
        else:
            with self.tasks.reporting():
                self.opener.open_data(event.mimeData(), "Dropped image")

    def _arrange(self) -> None:
        self._pages.addWidget(self._welcome)
        self._pages.addWidget(self.canvas)
        self._dock = QDockWidget("Comparison")
        self._dock.setObjectName("panel")
        self._dock.setWidget(self.panel)
        self._dock.setTitleBarWidget(QWidget())
        self._wipe_chooser = self.commands.toolbar.addWidget(WipeChooser(self.state))
        self.setCentralWidget(self._pages)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self._dock)
        self.addToolBar(self.commands.toolbar)
        self.setStatusBar(self.status)
        self.setWindowIcon(QIcon(str(ASSETS / "crispzoom.svg")))
        self.setAcceptDrops(True)

    def _connect(self) -> None:
        self.state.changed.connect(self._refresh)
        self.capturer.changed.connect(self._refresh)
        self.capturer.measured.connect(self.status.show_live)
        self.capturer.noticed.connect(self.banner.notify)
        self.opener.reference_came.connect(partial(self.show_panel, True))
        self.canvas.failed.connect(self.tasks.report)
        self.panel.failed.connect(self.tasks.report)
        self.exporter.progressed.connect(self.status.show_progress)
        self.exporter.finished.connect(self._exported)
        self.exporter.abandoned.connect(self._stay_open)
        self.status.cancel_clicked.connect(self.cancel)
        self.theme.changed.connect(self.commands.paint_icons)
        self.commands.menus[commands.RECENT].aboutToShow.connect(self._list_recent)
        for menu in self.commands.menus.values():
            menu.aboutToShow.connect(self.holder.release)

    def _restore(self) -> None:
        settings = self._settings
        if not self.restoreGeometry(settings.blob("geometry")):
            self.resize(comfortable_size(self, 1360, 860))
        self.restoreState(settings.blob("layout"))
        self.panel_open = settings.flag("panel", False)
        self.state.choose(
            protocol=PROTOCOLS.get(settings.text("protocol", ""), DEFAULT_PROTOCOL),
            pixel_grid=settings.flag("pixel_grid", False),
            overview=settings.flag("overview", True),
        )

    def _remember(self) -> None:
        choices = self.state.choices
        self._settings.put(
            geometry=self.capturer.geometry_before_live or self.saveGeometry(),
            layout=self.saveState(),
            panel=self.panel_open,
            theme=self.theme.name,
            protocol=choices.protocol.name,
            pixel_grid=choices.pixel_grid,
            overview=choices.overview,
        )

    def _refresh(self) -> None:
        source = self.state.source
        if source and not source.continues(self._source):
            self.banner.withdraw_complaint()
            self._stay_open()
        self._source = source
        # Qt reads "[*]" in a title as a placeholder, and two of them as the text.
        self.setWindowTitle(f"{source.name.replace('[*]', '[*][*]')} — CrispZoom" if source else "CrispZoom")
        self._dock.setVisible(self.panel_open and source is not None and not self.compact)
        self._wipe_chooser.setVisible(self.state.choices.wipe)
        if source and self._pages.currentWidget() is not self.canvas:
            self._pages.setCurrentWidget(self.canvas)
            self._pages.removeWidget(self._welcome)  # Or its size would be the least that the window can have.
            self.canvas.setFocus()
            self.banner.raise_()
        self.commands.refresh()

    def _exported(self, message: str) -> None:
        self.banner.notify(message)
        image_is_coming = self.tasks.is_running(self.opener) or self.tasks.is_running(self.capturer)
        if self._closing_after_export and not image_is_coming:
            self.close()
        self._stay_open()

    def _stay_open(self) -> None:
        """Forget a request to close. It holds only for the export and the image that were there when it was made."""
        self._closing_after_export = False

    def _list_recent(self) -> None:
        menu = self.commands.menus[commands.RECENT]
        menu.clear()
        for path in self._settings.recent:
            menu.addAction(str(path).replace("&", "&&"), partial(self.opener.open_file, path))
        menu.addSeparator()
        menu.addAction("&Clear the list", lambda: self._settings.put(recent=[]))
