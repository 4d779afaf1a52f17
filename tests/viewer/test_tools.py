"""A tool needs nothing outside its own class but its line in the registry."""

from typing import ClassVar

import pytest
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QTextBrowser

from tests.viewer.driving import dialog, drag, on_screen, press, right_click, show
from viewer.state.field import Field
from viewer.tools import registry
from viewer.tools.tool import Drag, Tool
from viewer.ui.commands import Command, Section


class Curtain(Tool):
    pointer_help: ClassVar = {"Meta+drag": "Draw the curtain"}
    width = Field(0)
    width_changed = Signal()

    def commands(self):
        return {Section.APPEARANCE: [Command("open-curtain", "Open it", self.cancel, ("F9",), lambda: self.width)]}

    def drag_from(self, point, modifiers):
        if modifiers & Qt.KeyboardModifier.MetaModifier:
            return Drag(lambda to: setattr(self, "width", round(to[0])), Qt.CursorShape.SizeHorCursor)
        return None

    def cancel(self):
        was_drawn, self.width = bool(self.width), 0
        return was_drawn

    def paint(self, painter, view):
        painter.fillRect(0, 0, self.width, view.height, Qt.GlobalColor.red)

    def context_menu(self, point):
        return ["open-curtain"] if point[0] < self.width else []

    def status_text(self):
        return f"curtain at {self.width}" if self.width else ""


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(registry, "TOOLS", (Curtain, *registry.TOOLS))


async def draw_curtain(window, page):
    await show(window, page)
    drag(window.canvas, (10, 100), (400, 100), Qt.KeyboardModifier.MetaModifier)


@pytest.mark.parametrize("key", ["F9", "Esc"])
async def test_a_new_tool_gets_its_drag_painting_status_and_keys(window, page, key):
    await draw_curtain(window, page)
    assert on_screen(window)[50, 50].tolist() == [255, 0, 0]
    assert window.status.detail.text() == "curtain at 400"
    press(window, key)
    assert (window.status.detail.text(), window.commands["open-curtain"].isEnabled()) == ("", False)


@pytest.mark.parametrize(("x", "offered"), [(300, True), (500, False)])
async def test_a_right_click_offers_what_a_tool_has_for_that_spot(window, page, x, offered):
    await draw_curtain(window, page)
    menu = await right_click(window.canvas, (x, 100))
    assert (window.commands["open-curtain"] in menu.actions()) == offered
    menu.close()


async def test_a_new_tool_is_in_the_shortcut_sheet(window):
    window.commands["keys"].trigger()
    sheet = await dialog(QDialog)
    text = sheet.findChild(QTextBrowser).toPlainText()
    assert all(words in text for words in ("Meta+drag", "Draw the curtain", "F9", "Open it", "Shift+drag"))
    sheet.reject()
