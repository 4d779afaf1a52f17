"""Capturing the screen, as a still or live."""
