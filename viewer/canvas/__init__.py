"""The canvas asks the engine for the picture on screen, and paints what is at hand meanwhile."""
