"""A coroutine awaits these dialogs. None of them nests an event loop, which would stall the other tasks."""

import asyncio
from collections.abc import Iterable, Mapping
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QWidget

from engine.images import SUFFIXES
from engine.saving import OUTPUT_SUFFIXES
from viewer.tasks import resolver
from viewer.ui.widgets import titled

IMAGE_FILTER = f"Images ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in SUFFIXES)})"
_SAVE_FILTERS = {"PNG (*.png)": ".png", "JPEG (*.jpg *.jpeg)": ".jpg", "WebP (*.webp)": ".webp", "TIFF (*.tif)": ".tif"}


async def dialog_result(dialog: QDialog) -> int:
    """Show a dialog and wait for its result code. It is deleted once the caller next waits."""
    closed: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(resolver(closed))
    for box in dialog.findChildren(QDialogButtonBox):
        for button in box.buttons():
            button.setIcon(QIcon())  # Qt's own icons do not follow the theme, and some are black.
    dialog.open()
    try:
        return await closed
    finally:
        dialog.close()
        dialog.deleteLater()
        if parent := dialog.parentWidget():
            parent.activateWindow()


async def file_to_open(parent: QWidget, title: str, folder: Path, name_filter: str) -> Path | None:
    return next(iter(await _existing(parent, title, folder, QFileDialog.FileMode.ExistingFile, name_filter)), None)


async def files_to_open(parent: QWidget, title: str, folder: Path, name_filter: str) -> list[Path]:
    return await _existing(parent, title, folder, QFileDialog.FileMode.ExistingFiles, name_filter)


async def folder_to_use(parent: QWidget, title: str, folder: Path) -> Path | None:
    return next(iter(await _existing(parent, title, folder, QFileDialog.FileMode.Directory)), None)


async def _existing(
    parent: QWidget, title: str, folder: Path, mode: QFileDialog.FileMode, name_filter: str = ""
) -> list[Path]:
    dialog = QFileDialog(parent, title, str(folder), name_filter and f"{name_filter};;All files (*)")
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode == QFileDialog.FileMode.Directory)
    return [Path(name) for name in dialog.selectedFiles()] if await dialog_result(dialog) else []


async def file_to_save(
    parent: QWidget, title: str, folder: Path, name: str, more_filters: Mapping[str, str] | None = None
) -> Path | None:
    """Ask where to save an image."""
    return await document_to_save(
        parent, title, folder, name, _SAVE_FILTERS | dict(more_filters or {}), OUTPUT_SUFFIXES
    )


async def document_to_save(
    parent: QWidget, title: str, folder: Path, name: str, filters: Mapping[str, str], more_suffixes: Iterable[str] = ()
) -> Path | None:
    """A name without a known suffix gets the chosen type's. No file is replaced without the dialog asking."""
    dialog = QFileDialog(parent, title, str(folder), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    for name_filter, suffix in filters.items():
        if name.endswith(suffix):
            dialog.selectNameFilter(name_filter)
    dialog.selectFile(name)
    if not await dialog_result(dialog):
        return None
    if (path := Path(dialog.selectedFiles()[0])).suffix.lower() in (*more_suffixes, *filters.values()):
        return path
    path = path.with_name(path.name + filters.get(dialog.selectedNameFilter(), next(iter(filters.values()))))
    if not path.exists():
        return path
    return await document_to_save(parent, title, path.parent, path.name, filters, more_suffixes)


async def form_is_accepted(parent: QWidget, title: str, rows: Iterable[tuple[str, QWidget]]) -> bool:
    """Ask for the values of some labelled controls. They can be read until the caller next waits."""
    dialog = titled(QDialog(parent), title)
    dialog.setMinimumWidth(380)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form = QFormLayout(dialog)
    for label, widget in rows:
        form.addRow(label, widget)
        widget.setAccessibleName(label.replace("&", ""))
    form.addRow(buttons)
    return bool(await dialog_result(dialog))
