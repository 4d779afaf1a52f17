"""A coroutine awaits these dialogs. None of them nests an event loop, which would stall the other tasks."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QWidget

from engine.images import SUFFIXES
from engine.saving import OUTPUT_SUFFIXES
from viewer.tasks import resolver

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
    """A name without an image's suffix gets the chosen type's. No file is replaced without the dialog asking."""
    filters = {**_SAVE_FILTERS, **(more_filters or {})}
    dialog = QFileDialog(parent, title, str(folder), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    for name_filter, suffix in _SAVE_FILTERS.items():
        if name.endswith(suffix):
            dialog.selectNameFilter(name_filter)
    dialog.selectFile(name)
    if not await dialog_result(dialog):
        return None
    if (path := Path(dialog.selectedFiles()[0])).suffix.lower() in (*OUTPUT_SUFFIXES, *filters.values()):
        return path
    path = path.with_name(path.name + filters.get(dialog.selectedNameFilter(), ".png"))
    return await file_to_save(parent, title, path.parent, path.name, more_filters) if path.exists() else path
