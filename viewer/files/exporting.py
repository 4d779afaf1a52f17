"""Takes pixels out, to the clipboard or a file. Long exports show progress, can be cancelled, and block nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from engine.errors import CrispZoomError
from engine.export import render_for_file
from engine.geometry import Rect
from engine.images import MAX_PIXELS, Dpi, Pixels
from engine.inset import compose_inset
from engine.saving import ImageWriter, check_output, scaled_dpi, write_image
from engine.steps import Result, Steps
from engine.viewport import Viewport
from viewer.context import Context
from viewer.engine_link import Priority
from viewer.files.choices import FORMATS
from viewer.files.export_dialog import Export, ExportDialog, Extent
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
                Command("inset", "Save or copy an &inset…", self.ask_for_inset, ("Ctrl+I",), has_image),
                Command("copy", "&Copy the selection or the view", self.copy, ("Ctrl+C",), has_image, toolbar="icon"),
            ]
        }

    def copy(self) -> None:
        """Copy the selection, or the view if nothing is selected."""
        source, selection = self._state.source, self._selection()
        if source and selection and self._canvas.is_plain:
            # It is rendered afresh, because part of it may be out of view. Zooming out never costs it source pixels.
            view = Viewport.enlarging(selection, max(self._state.navigator.goal.scale, 1))
            _check_fits_clipboard(view.frame_rect)
            self.start(self.deliver(lambda: self.enlarged(source, view), None))
        else:
            self.start(self.deliver(lambda: self._view_as_shown(self._select.selection), None))

    def ask(self) -> None:
        self.start(self._ask())

    def ask_for_inset(self) -> None:
        if self._selection() is None:
            raise CrispZoomError("First select the part to enlarge: hold Shift and drag over it.")
        self.start(self._ask(Extent.INSET))

    def cancel(self) -> None:
        self._tasks.cancel(self)

    async def deliver(self, make: Callable[[], Awaitable[Pixels]], path: Path | None, dpi: Dpi | None = None) -> None:
        """Make the pixels, and save them to `path` or else copy them to the clipboard."""
        with self.in_progress():
            pixels = await make()
            if path:
                await self._write(partial(write_image, path, pixels, dpi=dpi), path, Rect.of_array(pixels.shape))
            else:
                QGuiApplication.clipboard().setImage(borrowed_image(pixels).copy())
                self._context.banner.notify(f"Copied {pixels.shape[1]}x{pixels.shape[0]} pixels")

    @contextmanager
    def in_progress(self) -> Iterator[None]:
        """Announce that an export is under way for as long as the block runs, and then how it ended."""
        self.under_way = True
        self.progressed.emit(0.0)
        try:
            yield
        except BaseException:
            self.abandoned.emit()
            raise
        finally:
            self.under_way = False
            self.progressed.emit(None)
        self.finished.emit()

    async def enlarged(self, source: Source, view: Viewport, method: str | None = None) -> Pixels:
        """Render a view of the source with a method, which is the main view's unless one is given."""
        chosen, device = self._state.labelled(method or self._state.method).method, self._state.device

        def steps() -> Steps[Pixels]:
            from engine import Zoom

            return (yield from Zoom.sharing(source.pixels, chosen, device).render_steps(view))

        return await self.render(steps())

    async def choose_path(
        self, source: Source, ending: str, image_format: str = FORMATS[0], more_filters: dict[str, str] | None = None
    ) -> Path | None:
        stem = source.path.stem if isinstance(source, Still) and source.path else source.name.replace(":", "-")
        folder = self._folder or self._context.settings.recent_folder
        path = await file_to_save(
            self._context.window, "Save the image", folder, f"{stem}-{ending}.{image_format}", more_filters
        )
        self._folder = path.parent if path else self._folder
        return path

    async def render(self, steps: Steps[Result]) -> Result:
        return await self._context.engine.run(
            Priority.EXPORT, steps, lambda share: self.progressed.emit(_RENDERING_SHARE * share)
        )

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        if self._tasks.is_running(self):
            work.close()
            raise CrispZoomError("An export is still running. Wait for it, or cancel it with Esc.")
        self._tasks.start(work, key=self)

    def _selection(self) -> Rect | None:
        """Return the part of the selection that is on the source, which may be the smaller of two versions."""
        source, selection = self._state.source, self._select.selection
        return inside if source and selection and not (inside := selection & source.rect).is_empty else None

    async def _ask(self, extent: Extent | None = None) -> None:
        if (source := self._state.source) is None:
            return
        dialog = ExportDialog(self._context, source, self._selection(), extent)
        if not (choice := await dialog_result(dialog)):
            return
        dialog.remember()
        export, path = dialog.chosen(), None
        if choice == ExportDialog.SAVE:
            if (path := await self.choose_path(source, _name_ending(export), export.image_format)) is None:
                return
            check_output(path, export.output_rect.width, export.output_rect.height)
            if (typed := path.suffix.lower()[1:].replace("jpeg", "jpg").replace("tiff", "tif")) in FORMATS:
                self._context.settings.put(export_format=typed)
        else:
            _check_fits_clipboard(export.output_rect)
        dpi = source.dpi if isinstance(source, Still) else None
        if not export.inset:  # The image in an inset keeps its own size.
            scaled = self._state.navigator.goal if export.extent is Extent.VIEW else export.view
            dpi = scaled_dpi(dpi, scaled.scale_x, scaled.scale_y)
        if path and not export.inset and export.extent not in (Extent.VIEW, Extent.SOURCE):
            await self._save_in_bands(export, source, path, dpi)
        else:
            await self.deliver(lambda: self._pixels_of(export, source), path, dpi)

    async def _save_in_bands(self, export: Export, source: Source, path: Path, dpi: Dpi | None) -> None:
        method, device = export.method or self._state.method, self._state.device

        def steps() -> Steps[ImageWriter]:
            from engine import Zoom

            return (yield from render_for_file(Zoom.sharing(source.pixels, method, device), export.view, path, dpi))

        with self.in_progress():
            writer = await self.render(steps())
            await self._write(writer.finish, path, export.view.frame_rect)

    async def _write(self, write: Callable[[Event], None], path: Path, size: Rect) -> None:
        """Run `write` on another thread. It is given an event that is set if the export is cancelled."""
        cancelled = Event()
        try:
            await self._tasks.in_thread(write, cancelled)
        finally:
            cancelled.set()
        self._context.banner.notify(f"Saved {path.name}, {size.width}x{size.height}")

    async def _pixels_of(self, export: Export, source: Source) -> Pixels:
        if export.extent is Extent.VIEW:
            return await self._view_as_shown()
        if export.extent is Extent.SOURCE:
            return source.pixels[export.rect.slices].copy()
        pixels = await self.enlarged(source, export.view, export.method)
        return (
            await self._tasks.in_thread(compose_inset, export.inset, source.pixels, pixels) if export.inset else pixels
        )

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


def _name_ending(export: Export) -> str:
    if export.extent is Extent.ENLARGED:
        return f"x{export.view.scale:.3g}".replace(".", "_")
    return export.extent.name.lower()


def _check_fits_clipboard(output: Rect) -> None:
    if output.area > MAX_PIXELS:
        raise CrispZoomError(f"{output.width}x{output.height} is too large for the clipboard. Save it instead.")
