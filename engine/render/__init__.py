"""From source pixels to the tiles of a frame."""
