"""Finds out which kind of desktop this is."""

import os
import sys

from viewer.capture.desktop import Desktop, OpenDesktop
from viewer.tasks import Tasks


def find_desktop(tasks: Tasks) -> Desktop:
    """Choose the way to capture. Under Wayland mss would see only XWayland, and get an error or black."""
    if sys.platform == "linux" and (
        os.environ.get("XDG_SESSION_TYPE") == "wayland" or os.environ.get("WAYLAND_DISPLAY")
    ):
        from PySide6.QtDBus import QDBusConnection

        from viewer.capture.wayland import WaylandDesktop

        return WaylandDesktop(tasks, QDBusConnection.sessionBus())
    return OpenDesktop(tasks)
