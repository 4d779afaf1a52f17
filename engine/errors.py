"""Defines the error that a user, rather than a programmer, is meant to read."""

import unicodedata


class CrispZoomError(Exception):
    """The user can fix this problem. The message is one line that names the file or value and the cause."""


def printable(text: str) -> str:
    """Spell out the control characters, so that a file's name cannot break a line or drive a terminal."""
    unsafe = ("Cc", "Cs", "Zl", "Zp")
    return "".join(repr(letter)[1:-1] if unicodedata.category(letter) in unsafe else letter for letter in text)
