"""Decides what a file or an image that is dropped on the window is for."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent

from viewer.compare.comparison import Comparison
from viewer.files.opening import Opener
from viewer.files.pasting import local_paths


def accept_drag(event: QDropEvent) -> None:
    if event.mimeData().hasUrls() or event.mimeData().hasImage():
        event.setDropAction(Qt.DropAction.CopyAction)  # Accepting a move would let the sender delete its file.
        event.accept()


def handle_drop(event: QDropEvent, opener: Opener, comparison: Comparison) -> None:
    """A model becomes a method wherever it is dropped. Whatever is dropped outside the comparison is opened."""
    accept_drag(event)
    paths, point = local_paths(event.mimeData()), event.position().toPoint()
    is_on_comparison = any(dock.isVisible() and dock.geometry().contains(point) for dock in comparison.docks)
    if not comparison.take(paths, is_on_comparison):
        opener.open_data(event.mimeData(), "Dropped image")
