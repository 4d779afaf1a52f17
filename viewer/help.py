"""The shortcut sheet and the About box."""

import html

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMessageBox, QTextBrowser, QVBoxLayout, QWidget

from engine import __version__
from viewer.actions import Actions
from viewer.widgets import comfortable_size, named, titled

_POINTER = {
    "Wheel, pinch": "Zoom about the pointer",
    "Drag, two fingers": "Pan",
    "Shift+drag": "Select a region",
    "Drop on the panel": "Use the file as the reference",
}


def shortcut_sheet(parent: QWidget, actions: Actions) -> QDialog:
    def section(title: str, rows: dict[str, str]) -> str:
        lines = (
            f"<tr><td><b>{html.escape(keys)}</b></td><td>{html.escape(text)}</td></tr>" for keys, text in rows.items()
        )
        return f"<h3>{title}</h3><table cellpadding=2>{''.join(lines)}</table>"

    sections = [section("Pointer", _POINTER)]
    for menu in actions.table:
        keyed = (actions[command.name] for command in menu.commands() if command.keys)
        rows = {
            " or ".join(
                key.toString(QKeySequence.SequenceFormat.NativeText) for key in action.shortcuts()[:2]
            ): action.iconText()
            for action in keyed
        }
        sections.append(section(menu.title.replace("&", ""), rows))
    pointer, file, capture, view, compare, help_keys = sections
    columns = "".join(f"<td>{column}</td>" for column in (pointer + file + help_keys, view, compare, capture))
    dialog = titled(QDialog(parent), "Keyboard shortcuts")
    sheet = named(QTextBrowser(), "Shortcuts")
    sheet.setHtml(f"<table cellpadding=8 width=100%><tr>{columns}</tr></table>")
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    column = QVBoxLayout(dialog)
    column.addWidget(sheet)
    column.addWidget(buttons)
    dialog.resize(comfortable_size(parent, 1180, 600))
    return dialog


def about_box(parent: QWidget) -> QDialog:
    text = (
        f"CrispZoom {__version__}\n\n"
        "Zooms screen content with ITSRN++, and compares it with bicubic and LNFSR. The weights were trained by this "
        "project; the papers' authors released none.\n\nA network can be sharp and wrong: hold N for the raw pixels."
    )
    return QMessageBox(QMessageBox.Icon.NoIcon, "About CrispZoom", text, QMessageBox.StandardButton.Close, parent)
