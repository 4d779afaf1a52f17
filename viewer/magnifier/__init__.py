"""The magnifier that follows the pointer, in each of its shapes, and the frozen screen of `crispzoom zoom`."""
