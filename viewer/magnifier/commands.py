"""The magnifier's entries of the Capture menu."""

from functools import partial

from viewer.magnifier.magnifier import Magnifier
from viewer.magnifier.preferences import Preferences, Shape
from viewer.ui.commands import Command, Commands, Entry, Menu, Section, toggle

_SHAPES = {
    Shape.WINDOW: "&Window",
    Shape.LENS: "&Lens beside the pointer",
    Shape.TOP: "Strip at the &top",
    Shape.BOTTOM: "Strip at the &bottom",
}


def magnifier_commands(magnifier: Magnifier, limitation: str) -> Commands:
    preferences = magnifier.preferences

    def shape_command(shape: Shape) -> Command:
        return Command(
            f"shape-{shape.value}",
            _SHAPES[shape],
            partial(magnifier.choose_shape, shape),
            enabled=lambda: not limitation,
            checked=lambda: magnifier.shape is shape,
        )

    def is_shaped() -> bool:
        return magnifier.shape is not Shape.WINDOW

    def is_live() -> bool:
        return magnifier.is_live

    entries: list[Entry] = [
        *map(shape_command, Shape),
        None,
        Command("larger", "La&rger", partial(magnifier.resize, 1), enabled=is_shaped),
        Command("smaller", "&Smaller", partial(magnifier.resize, -1), enabled=is_shaped),
        None,
        toggle(preferences, Preferences.inverted, "invert", "In&vert the colours", ("I",), is_live),
        toggle(preferences, Preferences.high_contrast, "contrast", "&High contrast", ("Shift+I",), is_live),
        toggle(preferences, Preferences.follows_typing, "typing", "Follow t&yping", (), lambda: not limitation),
        toggle(preferences, Preferences.on_top, "on-top", "&Keep the window on top", (), lambda: not limitation),
    ]
    return {Section.LIVE_CAPTURE: [Menu("M&agnifier", entries)]}
