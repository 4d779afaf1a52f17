"""Asks the desktop to keep other windows clear of the strip. X11 and Windows can do that; macOS cannot."""

import sys
from contextlib import closing

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from engine.capture.x11 import X11
from engine.geometry import Rect

if sys.platform == "win32":
    from engine.capture import win32


def reserve_edge(window: QWidget, desktop_rect: Rect, at_top: bool) -> None:
    """Reserve a rectangle of the desktop's physical pixels. Call this before the window is shown."""
    if sys.platform == "win32":
        win32.reserve(window.winId(), desktop_rect, at_top)
    elif QGuiApplication.platformName() == "xcb":
        with closing(X11()) as x11:
            x11.reserve(window.winId(), desktop_rect, at_top)


def release_edge(window: QWidget) -> None:
    if sys.platform == "win32":
        win32.release(window.winId())
    elif QGuiApplication.platformName() == "xcb":
        with closing(X11()) as x11:
            x11.release(window.winId())
