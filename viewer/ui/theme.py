"""Defines the light and dark colours, and draws icons that follow them."""

from functools import partial

from PySide6.QtCore import QByteArray, QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from engine.bundled import ASSETS
from viewer.ui.commands import Command, Commands, Menu, Section

THEMES = ("system", "light", "dark")

_Role = QPalette.ColorRole
# Light, then dark. `Dark` is also what surrounds the image.
_COLOURS = {
    (_Role.Window, _Role.AlternateBase): ("#f3f4f6", "#26282d"),
    (_Role.Base, _Role.ToolTipBase): ("#ffffff", "#1c1e22"),
    (_Role.Button,): ("#f6f7f8", "#363940"),
    (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText): ("#1c1e22", "#e6e7ea"),
    (_Role.PlaceholderText,): ("#5f6672", "#a0a5b0"),
    (_Role.Highlight, _Role.Accent, _Role.Link): ("#1f6feb", "#4c93ff"),
    (_Role.HighlightedText,): ("#ffffff", "#0d1117"),
    (_Role.Light, _Role.Midlight): ("#ffffff", "#3d4047"),
    (_Role.Mid,): ("#c5c9d0", "#484c55"),
    (_Role.Dark,): ("#cfd2d8", "#131417"),
}
_EXCEPTIONS = {
    "QRadioButton": (_Role.Window, ("#d0d4dc", "#d0d4dc")),
    "QCheckBox": (_Role.Window, ("#d0d4dc", "#d0d4dc")),
    "QMenu": (_Role.Base, ("#ffffff", "#363940")),
}
"""Fusion draws these widgets' outlines and separators darker than this colour, so a very dark one would hide them."""
_DISABLED_TEXT = ("#a3a8b1", "#7d828d")


class Theme(QObject):
    changed = Signal()

    def __init__(self, name: str, parent: QObject) -> None:
        super().__init__(parent)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self.choose(name)

    def commands(self) -> Commands:
        def command(name: str) -> Command:
            choose = partial(self.choose, name)
            return Command(f"theme-{name}", f"&{name.title()}", choose, checked=lambda: self.name == name)

        return {Section.APPEARANCE: [Menu("&Theme", [command(name) for name in THEMES])]}

    def choose(self, name: str) -> None:
        self.name = name if name in THEMES else "system"
        self._apply()

    def _apply(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = self.name == "dark" or (self.name == "system" and system_is_dark)
        palette = QPalette()
        for roles, colours in _COLOURS.items():
            for role in roles:
                palette.setColor(role, QColor(colours[dark]))
        for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(_DISABLED_TEXT[dark]))
        QApplication.setPalette(palette)
        for widget_class, (role, colours) in _EXCEPTIONS.items():
            own = QPalette(palette)
            own.setColor(role, QColor(colours[dark]))
            QApplication.setPalette(own, widget_class)  # type: ignore[arg-type]  # The stub asks for bytes.
        self.changed.emit()


def icon(name: str) -> QIcon:
    """Draw one of the bundled icons in the colour that text has now."""
    drawing, result = (ASSETS / f"icons/{name}.svg").read_text(), QIcon()
    for mode, group in (
        (QIcon.Mode.Normal, QPalette.ColorGroup.Active),
        (QIcon.Mode.Disabled, QPalette.ColorGroup.Disabled),
    ):
        colour = QApplication.palette().color(group, _Role.WindowText).name()
        renderer = QSvgRenderer(QByteArray(drawing.replace("currentColor", colour).encode()))
        for side in (20, 40):
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            result.addPixmap(pixmap, mode)
    return result
