"""These commands choose what the canvas draws besides the image."""

from viewer.state.state import State
from viewer.ui.commands import Commands, Section, toggle


def canvas_commands(state: State) -> Commands:
    return {
        Section.APPEARANCE: [
            toggle(state, State.pixel_grid, "pixel_grid", "Pixel &grid from x8", ("G",)),
            toggle(state, State.overview, "overview", "Overview &map", ("O",)),
        ]
    }
