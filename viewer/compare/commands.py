"""The commands that choose the main view's method, and what it is compared with."""

from functools import partial

from engine import methods
from viewer.compare.holding import KeyHold
from viewer.state.rendition import RAW, REFERENCE
from viewer.state.state import State
from viewer.ui.commands import Command, Commands, Section, toggle

_NUMBERED_METHODS = (*methods.COMPARED, "itsrn-best", "itsrn-fast")


def method_commands(state: State, key_hold: KeyHold) -> Commands:
    def method(number: int, name: str) -> Command:
        return Command(
            name,
            methods.title_of(name),
            partial(state.choose_method, name),
            (str(number),),
            checked=lambda: state.method == name,
            toolbar="text" if name in methods.COMPARED else None,
        )

    def has_reference() -> bool:
        return state.reference is not None

    return {
        Section.METHODS: [
            *(method(number, name) for number, name in enumerate(_NUMBERED_METHODS, 1)),
            Command("raw", "Ra&w pixels, while held", partial(key_hold.hold, RAW), ("N",), lambda: state.source),
            Command("truth", "Reference, while &held", partial(key_hold.hold, REFERENCE), ("R",), has_reference),
        ],
        Section.COMPARE: [
            toggle(state, State.errors, "errors", "&Difference from the reference", ("D",), has_reference, "icon"),
            toggle(state, State.panel_open, "panel", "Side &panel", ("P",), toolbar="icon"),
        ],
    }
