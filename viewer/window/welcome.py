"""The window shows this page while it has no image."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import QGridLayout, QLabel, QVBoxLayout, QWidget

from engine.bundled import ASSETS
from viewer.ui.widgets import action_button, plain_label

_OFFERS = {
    "open": "Open an image…",
    "paste": "Paste a screenshot",
    "capture": "Capture part of the screen",
    "live": "Magnify the screen live",
    "sample": "Try the sample",
}


class Welcome(QWidget):
    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        logo = QLabel(pixmap=QIcon(str(ASSETS / "crispzoom.svg")).pixmap(72))
        heading = plain_label("Drop a screenshot here")
        font = heading.font()
        font.setPointSizeF(font.pointSizeF() * 1.7)
        heading.setFont(font)
        offers = QGridLayout()
        offers.setHorizontalSpacing(14)
        for row, (name, text) in enumerate(_OFFERS.items()):
            button = action_button(actions[name], text)
            button.setMinimumSize(230, 32)
            offers.addWidget(button, row, 1)
            keys = actions[name].shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            offers.addWidget(plain_label(keys, dim=True), row, 2)
        offers.setColumnStretch(0, 1)
        offers.setColumnStretch(2, 1)
        column = QVBoxLayout(self)
        column.addStretch(2)
        for widget in (
            logo,
            heading,
            plain_label("Then turn the wheel to zoom. Nothing leaves this computer.", dim=True),
        ):
            column.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addSpacing(16)
        column.addLayout(offers)
        column.addSpacing(16)
        hint = plain_label("Drop two files to compare them, or a folder to enlarge it.", dim=True)
        column.addWidget(hint, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addStretch(3)
