"""Takes pixels out, to the clipboard or a file. Long exports show progress, can be cancelled, and block nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from threading import Event
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import MAX_PIXELS, Dpi, Pixels
from engine.saving import check_output, scaled_dpi, write_image
from engine.steps import Steps
from engine.viewport import Viewport
from viewer.context import Context
from viewer.engine_link import Priority
from viewer.files.export_dialog import ExportDialog, Extent
from viewer.qt_images import borrowed_image, pixels_of
from viewer.state.source import Source, Still
from viewer.tools.select import SelectTool
from viewer.ui.commands import Command, Commands, Section
from viewer.ui.dialogs import dialog_result, file_to_save

_RENDERING_SHARE = 0.7
"""Rendering has this share of the progress bar. Compressing, which reports no progress, has the rest."""


class Exporter(QObject):
    progressed = Signal(object)
    """The export's progress runs from 0 to 1, and is None once there is no export."""
    finished = Signal()
    abandoned = Signal()
    """The export failed or was cancelled."""

    def __init__(self, context: Context, select: SelectTool) -> None:
        super().__init__(context.window)
        self._context, self._select = context, select
        self._state, self._tasks, self._canvas = context.state, context.tasks, context.canvas
        self._folder: Path | None = None
        self.under_way = False

    def commands(self) -> Commands:
        def has_image() -> bool:
            return self._state.source is not None

        return {
            Section.EXPORT: [
                Command("save", "&Save or copy…", self.ask, ("Ctrl+S",), has_image, toolbar="icon"),
                Command("copy", "&Copy the selection or the view", self.copy, ("Ctrl+C",), has_image, toolbar="icon"),
            ]
        }

    def copy(self) -> None:
        """Copy the selection, or the view if nothing is selected."""
        source, selection = self._state.source, self._select.selection
        if source and selection and self._canvas.is_plain:
            # It is rendered afresh, because part of it may be out of view. Zooming out never costs it source pixels.
            view = Viewport.enlarging(selection, max(self._state.navigator.goal.scale, 1))
            _check_fits_clipboard(view)
            self.start(self.deliver(lambda: self.enlarged(source, view), None))
        else:
            self.start(self.deliver(lambda: self._view_as_shown(selection), None))

    def ask(self) -> None:
        self.start(self._ask())

    def cancel(self) -> None:
        self._tasks.cancel(self)

    async def deliver(self, make: Callable[[], Awaitable[Pixels]], path: Path | None, dpi: Dpi | None = None) -> None:
        """Make the pixels, and save them to `path` or else copy them to the clipboard."""
        cancelled = Event()
        self.under_way = True
        self.progressed.emit(0.0)
        try:
            pixels = await make()
            size = f"{pixels.shape[1]}x{pixels.shape[0]}"
            if path:
                await self._tasks.in_thread(write_image, path, pixels, cancelled, dpi)
            else:
                QGuiApplication.clipboard().setImage(borrowed_image(pixels).copy())
        except BaseException:
            self.abandoned.emit()
            raise
        finally:
            cancelled.set()
            self.under_way = False
            self.progressed.emit(None)
        self._context.banner.notify(f"Saved {path.name}, {size}" if path else f"Copied {size} pixels")
        self.finished.emit()

    async def enlarged(self, source: Source, view: Viewport) -> Pixels:
        method, device = self._state.method, self._state.device

        def steps() -> Steps[Pixels]:
            from engine import Zoom

            return (yield from Zoom.sharing(source.pixels, method, device).render_steps(view))

        return await self.render(steps())

    async def choose_path(self, source: Source, ending: str) -> Path | None:
        stem = source.path.stem if isinstance(source, Still) and source.path else source.name.replace(":", "-")
        folder = self._folder or self._context.settings.recent_folder
        path = await file_to_save(self._context.window, "Save the image", folder, f"{stem}-{ending}.png")
        self._folder = path.parent if path else self._folder
        return path

    async def render(self, steps: Steps[Pixels]) -> Pixels:
        return await self._context.engine.run(
            Priority.EXPORT, steps, lambda share: self.progressed.emit(_RENDERING_SHARE * share)
        )

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        if self._tasks.is_running(self):
            work.close()
            raise CrispZoomError("An export is still running. Wait for it, or cancel it with Esc.")
        self._tasks.start(work, key=self)

    async def _ask(self) -> None:
        if (source := self._state.source) is None:
            return
        shown, selection = self._canvas.snapshot_rect(), self._select.selection
        dialog = ExportDialog(self._context.window, self._state, source.rect, shown, selection)
        if not (choice := await dialog_result(dialog)):
            return
        extent, rect, view = dialog.chosen()
        path = None
        if choice == ExportDialog.SAVE:
            ending = {Extent.VIEW: "view", Extent.SOURCE: "source"}.get(extent, f"x{view.scale:.3g}".replace(".", "_"))
            if (path := await self.choose_path(source, ending)) is None:
                return
            check_output(path, view.width, view.height)
        else:
            _check_fits_clipboard(view)

        async def make() -> Pixels:
            if extent is Extent.VIEW:
                return await self._view_as_shown()
            return source.pixels[rect.slices].copy() if extent is Extent.SOURCE else await self.enlarged(source, view)

        scaled = self._state.navigator.goal if extent is Extent.VIEW else view
        dpi = source.dpi if isinstance(source, Still) else None
        await self.deliver(make, path, scaled_dpi(dpi, scaled.scale_x, scaled.scale_y))

    async def _view_as_shown(self, selection: Rect | None = None) -> Pixels:
        """Return the view once it is sharp. A live view may never be, so it is taken as it is."""
        changed = asyncio.Event()
        connection = self._canvas.changed.connect(lambda: changed.set())
        try:
            while self._canvas.is_busy and not self._state.is_live:
                await changed.wait()
                changed.clear()
        finally:
            QObject.disconnect(connection)
        if self._canvas.snapshot_rect(selection).is_empty:
            raise CrispZoomError("The selection is out of view. Pan to it, or clear it with Esc.")
        return pixels_of(self._canvas.snapshot(selection))


def _check_fits_clipboard(view: Viewport) -> None:
    if view.frame_rect.area > MAX_PIXELS:
        raise CrispZoomError(f"{view.width}x{view.height} is too large for the clipboard. Save it instead.")
