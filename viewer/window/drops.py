"""Decides what a file or an image that is dropped on the window is for."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

from viewer.compare.comparer import MODEL_SUFFIXES, Comparer
from viewer.files.opening import Opener
from viewer.files.pasting import local_file


def accept_drag(event: QDropEvent) -> None:
    if event.mimeData().hasUrls() or event.mimeData().hasImage():
        event.setDropAction(Qt.DropAction.CopyAction)  # Accepting a move would let the sender delete its file.
        event.accept()


def handle_drop(event: QDropEvent, opener: Opener, comparer: Comparer, dock: QWidget) -> None:
    """A model becomes a method, a file on the side panel becomes the reference, and anything else is opened."""
    accept_drag(event)
    path = local_file(event.mimeData())
    if path and path.suffix.lower() in MODEL_SUFFIXES:
        comparer.start(comparer.add_method(path))
    elif path and dock.isVisible() and dock.geometry().contains(event.position().toPoint()):
        comparer.start(comparer.load_reference(path))
    else:
        opener.open_data(event.mimeData(), "Dropped image")
