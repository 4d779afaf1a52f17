"""Takes pixels out, to the clipboard or a file. Long exports show progress, can be cancelled, and block nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from threading import Event
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import MAX_PIXELS, Dpi, Pixels
from engine.saving import check_output, scaled_dpi, write_image
from engine.steps import Steps
from engine.viewport import Viewport
from viewer.canvas.canvas import Canvas
from viewer.engine_link import EngineLink, Priority
from viewer.export_dialog import ExportDialog, Extent
from viewer.opening import Opener
from viewer.qt_images import borrowed_image, pixels_of
from viewer.source import Source
from viewer.state import State
from viewer.tasks import Tasks, answer, file_to_save

_RENDERING_SHARE = 0.7
"""Of the progress bar. Compressing, which reports no progress, has the rest."""


class Exporter(QObject):
    progressed = Signal(object)
    """From 0 to 1, or None once there is no export."""
    finished = Signal(str)
    abandoned = Signal()
    """The export failed or was cancelled."""

    def __init__(
        self, state: State, engine: EngineLink, tasks: Tasks, canvas: Canvas, opener: Opener, window: QWidget
    ) -> None:
        super().__init__(window)
        self._state, self._engine, self._tasks = state, engine, tasks
        self._canvas, self._opener, self._window = canvas, opener, window
        self._folder: Path | None = None
        self.under_way = False

    def copy(self) -> None:
        """Copy the selection, or the view if nothing is selected."""
        source, selection = self._state.source, self._state.choices.selection
        if source and selection and self._canvas.is_plain:
            # It is rendered afresh, because part of it may be out of view. Zooming out never costs it source pixels.
            view = Viewport.enlarging(selection, max(self._state.navigator.goal.scale, 1))
            _check_fits_clipboard(view)
            self._start(self.deliver(lambda: self.enlarged(source, view), None))
        else:
            self._start(self.deliver(lambda: self._view_as_shown(selection), None))

    def ask(self) -> None:
        self._start(self._ask())

    def save_figure(self) -> None:
        self._start(self._save_figure())

    def cancel(self) -> None:
        self._tasks.cancel(self)

    async def deliver(self, make: Callable[[], Awaitable[Pixels]], path: Path | None, dpi: Dpi | None = None) -> None:
        """To `path`, or else to the clipboard."""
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
        self.finished.emit(f"Saved {path.name}, {size}" if path else f"Copied {size} pixels")

    async def enlarged(self, source: Source, view: Viewport) -> Pixels:
        method, device = self._state.choices.method, self._state.device

        def steps() -> Steps[Pixels]:
            from engine import Zoom

            return (yield from Zoom.sharing(source.pixels, method, device).render_steps(view))

        return await self._render(steps())

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        if self._tasks.is_running(self):
            work.close()
            raise CrispZoomError("An export is still running. Wait for it, or cancel it with Esc.")
        self._tasks.start(work, lane=self)

    async def _ask(self) -> None:
        if (source := self._state.source) is None:
            return
        dialog = ExportDialog(self._window, self._state, source.rect, self._canvas.snapshot_rect())
        if not (choice := await answer(dialog)):
            return
        extent, rect, view = dialog.chosen()
        path = None
        if choice == ExportDialog.SAVE:
            ending = {Extent.VIEW: "view", Extent.SOURCE: "source"}.get(extent, f"x{view.scale:.3g}".replace(".", "_"))
            if (path := await self._choose_path(source, ending)) is None:
                return
            check_output(path, view.width, view.height)
        else:
            _check_fits_clipboard(view)

        async def make() -> Pixels:
            if extent is Extent.VIEW:
                return await self._view_as_shown()
            return source.pixels[rect.slices].copy() if extent is Extent.SOURCE else await self.enlarged(source, view)

        scaled = self._state.navigator.goal if extent is Extent.VIEW else view
        await self.deliver(make, path, scaled_dpi(source.dpi, scaled.scale_x, scaled.scale_y))

    async def _save_figure(self) -> None:
        state, source, reference, choices = self._state, self._state.source, self._state.reference, self._state.choices
        if source is None or reference is None or (path := await self._choose_path(source, "figure")) is None:
            return
        in_view = reference.rect_under(state.navigator.goal)

        def steps() -> Steps[Pixels]:
            from engine.evaluation.figure import busiest_rect, figure

            box = (
                reference.grid.frame_over(choices.selection) & reference.grid.frame_rect if choices.selection else None
            )
            box = box or busiest_rect(reference, in_view)
            return (yield from figure(source.pixels, reference, box, choices.columns, state.device, choices.protocol))

        await self.deliver(lambda: self._render(steps()), path)

    async def _choose_path(self, source: Source, ending: str) -> Path | None:
        stem = source.path.stem if source.path else source.name.replace(":", "-")
        path = await file_to_save(
            self._window, "Save the image", self._folder or self._opener.folder, f"{stem}-{ending}.png"
        )
        self._folder = path.parent if path else self._folder
        return path

    async def _render(self, steps: Steps[Pixels]) -> Pixels:
        return await self._engine.run(
            Priority.EXPORT, steps, lambda share: self.progressed.emit(_RENDERING_SHARE * share)
        )

    async def _view_as_shown(self, selection: Rect | None = None) -> Pixels:
        """Once it is sharp. A live view may never be, so it is taken as it is."""
        changed = asyncio.Event()
        connection = self._canvas.changed.connect(lambda: changed.set())
        try:
            while self._canvas.is_busy and not (self._state.source and self._state.source.plane):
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
