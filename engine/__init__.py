"""CrispZoom's engine: everything but the window. It imports no Qt, and torch only when a network needs it."""

import importlib
from typing import TYPE_CHECKING

from engine.errors import CrispZoomError

if TYPE_CHECKING:
    from engine.api import evaluate, upscale
    from engine.render.zoom import Zoom

__all__ = ["CrispZoomError", "Zoom", "evaluate", "upscale"]
__version__ = "0.1.0"

_HOMES = {"Zoom": "engine.render.zoom", "evaluate": "engine.api", "upscale": "engine.api"}


def __getattr__(name: str) -> object:
    """Import each public name on its first use, so that importing the engine is instant."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
