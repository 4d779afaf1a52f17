"""The one exception that a user, rather than a programmer, is meant to read."""


class CrispZoomError(Exception):
    """A problem that the user can fix. The message is one line that names the file or value and the cause."""
