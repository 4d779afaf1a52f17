"""Decides what a file or an image that is dropped on the window is for."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

from engine.methods import MODEL_SUFFIXES
from viewer.compare.comparer import Comparer
from viewer.files.opening import Opener
from viewer.files.pasting import local_file, local_paths


def accept_drag(event: QDropEvent) -> None:
    if event.mimeData().hasUrls() or event.mimeData().hasImage():
        event.setDropAction(Qt.DropAction.CopyAction)  # Accepting a move would let the sender delete its file.
        event.accept()


def handle_drop(event: QDropEvent, opener: Opener, comparer: Comparer, dock: QWidget) -> None:
    """A model becomes a method, a file on the side panel becomes the reference, and anything else is opened."""
    accept_drag(event)
    path = local_file(event.mimeData())
    is_one_file = path and len(local_paths(event.mimeData())) == 1 and not path.is_dir()
    if path and path.suffix.lower() in MODEL_SUFFIXES:
        comparer.start(comparer.add_method(path))
    elif is_one_file and dock.isVisible() and dock.geometry().contains(event.position().toPoint()):
        comparer.start(comparer.load_reference(path))
    else:
        opener.open_data(event.mimeData(), "Dropped image")
