"""CrispZoom's engine: everything but the window. It imports no Qt, and torch only when a network is asked for."""

from typing import TYPE_CHECKING

from engine.errors import CrispZoomError

if TYPE_CHECKING:
    from engine.render.zoom import Zoom

__all__ = ["CrispZoomError", "Zoom"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    if name != "Zoom":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from engine.render.zoom import Zoom

    return Zoom
