"""Makes the controls that the export and the batch dialogs share."""

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox

from engine import methods
from engine.viewport import MAX_ZOOM
from viewer.state.rendition import EVERYDAY_NAMES
from viewer.state.state import State
from viewer.ui.widgets import named

_FORMAT_NAMES = {"png": "PNG", "jpg": "JPEG", "webp": "WebP", "tif": "TIFF"}
FORMATS = tuple(_FORMAT_NAMES)


def scale_box(scale: float) -> QDoubleSpinBox:
    box = named(QDoubleSpinBox(prefix="x", minimum=0.01, maximum=MAX_ZOOM, singleStep=0.5), "Scale")
    box.setValue(scale)
    return box


def method_box(state: State, with_result_images: bool = True) -> QComboBox:
    """Offer the built-in methods and the user's own, beginning at the main view's. Each item's data is its name."""
    box = named(QComboBox(), "Method")
    for name in dict.fromkeys([*EVERYDAY_NAMES, *methods.BUILT_IN, *state.columns]):
        if with_result_images or not state.is_ready_made(name):
            is_everyday = name in EVERYDAY_NAMES and name not in state.labels
            box.addItem(EVERYDAY_NAMES[name] if is_everyday else state.title_of(name), name)
    box.setCurrentIndex(max(0, box.findData(state.method)))
    return box


def format_box(formats: tuple[str, ...], chosen: str) -> QComboBox:
    """Offer formats by name. Each item's data is its suffix, without the dot."""
    box = named(QComboBox(), "Format")
    for suffix in formats:
        box.addItem(_FORMAT_NAMES[suffix], suffix)
    box.setCurrentIndex(max(0, box.findData(chosen)))
    return box
