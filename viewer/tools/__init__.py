"""Tools act on the canvas. Each is one file, and one line in `registry.py`."""
