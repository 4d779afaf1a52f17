"""Errors that a user, rather than a programmer, is meant to read."""

import unicodedata


class CrispZoomError(Exception):
    """A problem that the user can fix. The message is one line that names the file or value and the cause."""


def printable(text: str) -> str:
    """With control characters spelt out, so that a file's name cannot break a line or drive a terminal."""
    unsafe = ("Cc", "Cs", "Zl", "Zp")
    return "".join(repr(letter)[1:-1] if unicodedata.category(letter) in unsafe else letter for letter in text)
