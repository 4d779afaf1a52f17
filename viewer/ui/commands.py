"""A feature describes its commands with these types. The menus, toolbar, keys and help are made from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from PySide6.QtWidgets import QMenu

from viewer.state.field import Field, Observable

ARROW_KEYS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}


class Section(Enum):
    """A section is a run of entries between two of a menu's separators."""

    OPEN = auto()
    BROWSE = auto()
    EXPORT = auto()
    LEAVE = auto()
    STILL_CAPTURE = auto()
    LIVE_CAPTURE = auto()
    WINDOW_SHAPE = auto()
    NAVIGATE = auto()
    APPEARANCE = auto()
    SELECT = auto()
    MEASURE = auto()
    COLOUR = auto()
    METHODS = auto()
    VERSIONS = auto()
    COMPARE = auto()
    REFERENCE = auto()
    TEST_SET = auto()
    LEAD = auto()
    SAVED_COMPARISON = auto()
    PANEL = auto()
    HELP = auto()


MENU_BAR = {
    "&File": (Section.OPEN, Section.BROWSE, Section.EXPORT, Section.LEAVE),
    "&Capture": (Section.STILL_CAPTURE, Section.LIVE_CAPTURE, Section.WINDOW_SHAPE),
    "&View": (Section.NAVIGATE, Section.METHODS, Section.APPEARANCE),
    "&Tools": (Section.SELECT, Section.MEASURE, Section.COLOUR),
    "C&ompare": (Section.COMPARE, Section.VERSIONS, Section.REFERENCE, Section.PANEL),
    "&Study": (Section.TEST_SET, Section.LEAD, Section.SAVED_COMPARISON),
    "&Help": (Section.HELP,),
}


@dataclass(frozen=True)
class Command:
    """A command is one thing that the user can ask for. `enabled` and `checked` are asked again at each change."""

    name: str
    text: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], object] | None = None
    toolbar: Literal["icon", "text"] | None = None
    """The toolbar shows the command as the icon that has its name, or as its text up to any colon."""
    repeats: bool = False
    """Whether the command runs again and again while its key is held."""
    needs_canvas_focus: bool = False
    """Whether the command's key means something else to the other controls."""


@dataclass(frozen=True)
class Menu:
    title: str
    entries: Sequence[Entry] = ()
    refill: Callable[[QMenu], None] | None = None
    """A menu whose entries come and go is emptied and given to this function each time that it opens."""

    def commands(self) -> Iterator[Command]:
        """Yield the commands of this menu and of its submenus."""
        for entry in self.entries:
            if entry:
                yield from entry.commands() if isinstance(entry, Menu) else [entry]


Entry = Command | Menu | None
"""An entry of a menu is a command, a submenu, or None for a separator."""
Commands = Mapping[Section, Sequence[Entry]]
"""A feature lists its entries under the sections where they belong."""


def toggle(
    owner: Observable,
    field: Field[bool],
    name: str,
    text: str,
    keys: tuple[str, ...],
    enabled: Callable[[], object] = lambda: True,
    toolbar: Literal["icon", "text"] | None = None,
) -> Command:
    """Make a command that turns a field of `owner` on and off, as in `toggle(state, State.overview, ...)`."""

    def is_on() -> bool:
        return field.__get__(owner)

    return Command(name, text, lambda: field.__set__(owner, not is_on()), keys, enabled, is_on, toolbar)


def merged_menus(features: Iterable[Commands]) -> list[Menu]:
    """Merge the features' commands into the menu bar's menus. Within a section, an earlier feature comes first."""
    sections: dict[Section, list[Entry]] = {section: [] for section in Section}
    for commands in features:
        for section, entries in commands.items():
            sections[section] += entries
    return [
        Menu(title, [entry for section in its_sections for entry in (None, *sections[section])][1:])
        for title, its_sections in MENU_BAR.items()
    ]
