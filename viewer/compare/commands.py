"""The commands that choose the main view's method, and what it is compared with."""

from functools import partial

from viewer.compare.holding import KeyHold
from viewer.state.rendition import EVERYDAY_NAMES, RAW, REFERENCE, everyday_title
from viewer.state.state import State
from viewer.ui.commands import Command, Commands, Section, toggle

_KEYS = {"itsrn": "3", "bicubic": "1", "nearest": "0", "lnfsr": "2", "itsrn-best": "4", "itsrn-fast": "5"}


def method_commands(state: State, key_hold: KeyHold) -> Commands:
    def method(name: str, key: str) -> Command:
        return Command(
            name,
            everyday_title(name),
            partial(state.choose_method, name),
            (key,),
            checked=lambda: state.method == name,
            toolbar="text" if name in EVERYDAY_NAMES else None,
        )

    def has_reference() -> bool:
        return state.reference is not None

    def can_differ() -> bool:
        return bool(state.reference or state.versions)

    return {
        Section.METHODS: [
            *(method(name, key) for name, key in _KEYS.items()),
            Command("raw", "Ra&w pixels, while held", partial(key_hold.hold, RAW), ("N",), lambda: state.source),
            Command("truth", "Reference, while &held", partial(key_hold.hold, REFERENCE), ("R",), has_reference),
        ],
        Section.COMPARE: [
            toggle(state, State.errors, "errors", "Show the &differences", ("D",), can_differ, "icon"),
            toggle(state, State.panel_open, "panel", "Side &panel", ("P",), toolbar="icon"),
        ],
    }
