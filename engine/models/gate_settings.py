"""The numbers that define the contrast gate. They stand apart from it so that kernels can do without torch."""

FLAT_LEVELS = 2
"""A neighbourhood whose channels each span no more than this many of the 255 levels is flat."""
CONTRAST_FLOOR = 16 / 255
"""Added to the contrast before dividing by it, so that faint noise is not taken for a shape."""
DESCRIPTION_CHANNELS = 32
