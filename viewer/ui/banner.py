"""The banner is the message that floats over the picture."""

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QWidget

from viewer.ui.widgets import flat_button, plain_label

_NOTICE_MS = 3500
_READING_MS = 80
"""A long notice stays for this long for each of its characters."""


class Banner(QFrame):
    """A banner floats over its parent, and so never moves the picture. A problem stays until it is closed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._label = plain_label(name="Message", wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = flat_button("×", "Dismiss the message")
        close.clicked.connect(self.hide)
        row = QHBoxLayout(self)
        row.addWidget(self._label, 1)
        row.addWidget(close, alignment=Qt.AlignmentFlag.AlignTop)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        parent.installEventFilter(self)
        self.hide()

    def text(self) -> str:
        return self._label.text() if self.isVisible() else ""

    def complain(self, text: str) -> None:
        self._timer.stop()
        self._say(text, "#a82a2a")

    def withdraw_complaint(self) -> None:
        if not self._timer.isActive():
            self.hide()

    def notify(self, text: str) -> None:
        self._timer.start(max(_NOTICE_MS, _READING_MS * len(text)))
        self._say(text, "#2d3340")

    def report(self, text: str) -> None:
        """Say how a long job ended. This stays until it is closed, since the user may have been away."""
        self.notify(text)
        self._timer.stop()

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and not self.isHidden():
            self._place()
        return False

    def _say(self, text: str, colour: str) -> None:
        self.setStyleSheet(f"Banner {{ background: {colour}; border-radius: 6px }} * {{ color: white }}")
        self._label.setText(text)
        self.show()
        self.raise_()
        self._place()

    def _place(self) -> None:
        if parent := self.parentWidget():
            width = min(self.fontMetrics().size(0, self._label.text()).width() + 72, parent.width() - 24, 680)
            height = self.heightForWidth(width)
            self.setGeometry((parent.width() - width) // 2, parent.height() - height - 16, width, height)
