"""Several parts of the window use these small widgets. None of them reads users' text as markup."""

import html
from collections.abc import Sequence
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QLabel,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QWidget,
)

Widget = TypeVar("Widget", bound=QWidget)


def named(widget: Widget, name: str) -> Widget:
    """Give the widget a name for screen readers."""
    widget.setAccessibleName(name)
    return widget


def titled(dialog: QDialog, title: str) -> QDialog:
    dialog.setWindowTitle(f"{title} — CrispZoom")
    return dialog


def comfortable_size(window: QWidget, width: int, height: int) -> QSize:
    """Limit a size so that it leaves room on the window's screen for the window's frame."""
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


def combo_box(name: str) -> QComboBox:
    """Make a combo box that leaves the keys with the canvas, where a stray letter cannot change the choice."""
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


def menu_button(text: str, actions: Sequence[QAction]) -> QPushButton:
    button = QPushButton(text)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    (menu := QMenu(button)).addActions(actions)
    button.setMenu(menu)
    return button


class ShrinkingLabel(QLabel):
    """This label elides its text to fit. New text never makes the window lay itself out again."""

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
        area = self.contentsRect()
        with QPainter(self) as painter:
            elided = self.fontMetrics().elidedText(self._text, Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, self.alignment() | Qt.TextFlag.TextSingleLine, elided)
