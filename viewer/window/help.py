"""Builds the shortcut sheet and the About box."""

import html
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMessageBox, QTextBrowser, QVBoxLayout, QWidget

from engine import __version__
from engine.backends.choice import placements
from engine.errors import printable
from engine.methods import title_of
from viewer.context import Context
from viewer.tools.toolbox import Toolbox
from viewer.ui.commands import ARROW_KEYS, Command, Commands, Menu, Section
from viewer.ui.dialogs import dialog_result
from viewer.ui.widgets import comfortable_size, named, titled
from viewer.window.actions import Actions

_FIRST_COLUMNS = ("Pointer", "File", "Help"), ("View", "Tools")
"""These sections fill two columns of the shortcut sheet, and the rest fill a third."""
_DROPS = {
    "Drop two files": "Compare two versions",
    "Drop more, or a folder": "Enlarge them all",
    "Drop on the panel": "Use the file as the reference",
}


def help_commands(context: Context, tools: Toolbox, actions: Callable[[], Actions]) -> Commands:
    """List the Help menu. The actions are asked for later, because they are made from this list among others."""

    def show_shortcuts() -> None:
        context.tasks.start(dialog_result(shortcut_sheet(context.window, tools, actions())))

    return {
        Section.HELP: [
            Command("keys", "&Keyboard shortcuts", show_shortcuts, ("?", "F1")),
            Command("about", "&About CrispZoom", lambda: context.tasks.start(dialog_result(about_box(context.window)))),
        ]
    }


def shortcut_sheet(parent: QWidget, tools: Toolbox, actions: Actions) -> QDialog:
    def section(title: str, rows: dict[str, str]) -> str:
        lines = (
            f"<tr><td style='white-space: nowrap'><b>{html.escape(keys)}</b></td><td>{html.escape(text)}</td></tr>"
            for keys, text in rows.items()
        )
        return f"<h3>{title}</h3><table cellpadding=2>{''.join(lines)}</table>"

    gestures = {gesture: effect for tool in reversed([*tools]) for gesture, effect in tool.pointer_help.items()}
    sections = {"Pointer": section("Pointer", gestures | _DROPS)}
    for menu in actions.table:
        title = menu.title.replace("&", "")
        sections[title] = section(title, _key_rows(menu, actions))
    first_columns = ["".join(sections.pop(title) for title in titles) for titles in _FIRST_COLUMNS]
    columns = "".join(f"<td width=33%>{column}</td>" for column in (*first_columns, "".join(sections.values())))
    dialog = titled(QDialog(parent), "Keyboard shortcuts")
    sheet = named(QTextBrowser(), "Shortcuts")
    sheet.setHtml(f"<table cellpadding=8><tr>{columns}</tr></table>")
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    column = QVBoxLayout(dialog)
    column.addWidget(sheet)
    column.addWidget(buttons)
    dialog.resize(comfortable_size(parent, 1180, 720))
    return dialog


def _key_rows(menu: Menu, actions: Actions) -> dict[str, str]:
    """List a menu's keys with what they do. Four commands that differ only in their arrow key share one row."""
    rows = {}
    for command in menu.commands():
        shortcuts = actions[command.name].shortcuts()[:2]
        keys = " or ".join(key.toString(QKeySequence.SequenceFormat.NativeText) for key in shortcuts)
        text = command.text.replace("&", "").removesuffix("…")
        if command.keys and (arrow := command.keys[0].split("+")[-1]) in ARROW_KEYS:
            keys = keys.removesuffix(QKeySequence(arrow).toString(QKeySequence.SequenceFormat.NativeText)) + "Arrows"
            text = text.removesuffix(f" {arrow.lower()}").removesuffix(":")
        if keys:
            rows[keys] = text
    return rows


def about_box(parent: QWidget) -> QDialog:
    text = (
        f"CrispZoom {__version__}\n\n"
        "Zooms screen content with ITSRN++, and compares it with bicubic and LNFSR. The weights were trained by this "
        "project; the papers' authors released none.\n\nA network can be sharp and wrong: hold N for the raw pixels."
    )
    text = "\n\n".join([text, *_where_networks_run()])
    box = QMessageBox(QMessageBox.Icon.NoIcon, "About CrispZoom", text, QMessageBox.StandardButton.Close, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def _where_networks_run() -> list[str]:
    """Name each loaded network's back end, with the reason if that is not on a GPU."""
    lines = (
        f"{printable(title_of(method.name))} runs on: {placement.backend.name}."
        + (f" No GPU is used. {placement.why_cpu[0].upper()}{placement.why_cpu[1:]}." if placement.why_cpu else "")
        for method, placement in placements()
    )
    return sorted(set(lines))
