"""Generated screen content, drawn once at screen resolution and once eight times larger.

A screenshot was never reduced from anything, so the truth for zooming it is the same content *drawn larger*.
"""

from engine.training.scenes.canvas import MASTER_SCALE, Canvas
from engine.training.scenes.fonts import FontLibrary
from engine.training.scenes.layout import draw_rules, draw_scene, scene_pairs

__all__ = ["MASTER_SCALE", "Canvas", "FontLibrary", "draw_rules", "draw_scene", "scene_pairs"]
