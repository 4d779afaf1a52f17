"""Small widgets that several parts of the window use. None of them reads users' text as markup."""

import html
from typing import TypeVar

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QWidget,
)

Widget = TypeVar("Widget", bound=QWidget)
_NOTICE_MS = 3500


def named(widget: Widget, name: str) -> Widget:
    """For screen readers."""
    widget.setAccessibleName(name)
    return widget


def titled(dialog: QDialog, title: str) -> QDialog:
    dialog.setWindowTitle(f"{title} — CrispZoom")
    return dialog


def comfortable_size(window: QWidget, width: int, height: int) -> QSize:
    """No larger than leaves room on its screen for the window's frame."""
    return QSize(width, height).boundedTo(window.screen().availableSize() * 0.9)


def flat_button(text: str, name: str) -> QToolButton:
    button = named(QToolButton(autoRaise=True), name)
    button.setText(text)
    return button


def plain_label(text: str = "", name: str = "", wrap: bool = False, dim: bool = False) -> QLabel:
    label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setText(text)
    label.setAccessibleName(name)
    if dim:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def plain_tip(text: str) -> str:
    return f"<p>{html.escape(text)}</p>" if text else ""


def chooser(name: str) -> QComboBox:
    """A click leaves the keys with the canvas, where a stray letter cannot change the choice."""
    box = named(QComboBox(), name)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return box


def action_button(action: QAction, text: str) -> QPushButton:
    button = QPushButton(text)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setToolTip(action.toolTip())
    button.clicked.connect(action.trigger)
    button.setEnabled(action.isEnabled())
    action.enabledChanged.connect(button.setEnabled)
    return button


class ShrinkingLabel(QLabel):
    """Elides its text to the room that there is. New text never makes the window lay itself out again."""

    def __init__(self, name: str, like: str = "", dim: bool = False) -> None:
        super().__init__()
        self._text, self._like = "", like
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        if dim:
            self.setForegroundRole(QPalette.ColorRole.PlaceholderText)

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.setAccessibleDescription(text)
            self.setToolTip(plain_tip(text))
            self.update()

    def set_strong(self, strong: bool) -> None:
        if (font := self.font()).bold() != strong:
            font.setBold(strong)
            self.setFont(font)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance(self._like) + 8, self.fontMetrics().height() + 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            elided = self.fontMetrics().elidedText(self._text, Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, elided)


class Banner(QFrame):
    """A message that floats over its parent, and so never moves the picture. A problem stays until it is closed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._label = plain_label(name="Message", wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = flat_button("×", "Dismiss the message")
        close.clicked.connect(self.hide)
        row = QHBoxLayout(self)
        row.addWidget(self._label, 1)
        row.addWidget(close, alignment=Qt.AlignmentFlag.AlignTop)
        self._timer = QTimer(self, singleShot=True, interval=_NOTICE_MS)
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
        self._timer.start()
        self._say(text, "#2d3340")

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.isVisible():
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
            width = min(self.fontMetrics().horizontalAdvance(self._label.text()) + 72, parent.width() - 24, 680)
            height = self.heightForWidth(width)
            self.setGeometry((parent.width() - width) // 2, parent.height() - height - 16, width, height)
