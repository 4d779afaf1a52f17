"""Lists the tools."""

from viewer.tools import colour, pan, ruler, select, versions, wipe
from viewer.tools.tool import Tool

TOOLS: tuple[type[Tool], ...] = (
    versions.VersionsTool,
    wipe.WipeTool,
    ruler.RulerTool,
    select.SelectTool,
    colour.ColourTool,
    pan.PanTool,
)
"""The first tool that wants a drag, or Esc, gets it. Panning takes any drag, so it comes last."""
