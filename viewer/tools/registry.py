"""The list of tools."""

from viewer.tools import colour, pan, select, wipe
from viewer.tools.tool import Tool

TOOLS: tuple[type[Tool], ...] = (
    colour.ColourTool,
    select.SelectTool,
    wipe.WipeTool,
    pan.PanTool,
)
"""The first tool that wants a drag gets it. Panning takes any drag, so it comes last."""
