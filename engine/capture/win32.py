"""What Qt does not offer under Windows: leaving a window out of captures, and reserving an edge of the screen."""

import ctypes
import sys
from ctypes import wintypes

from engine.geometry import Rect

assert sys.platform == "win32"

_EXCLUDE_FROM_CAPTURE = 0x11
_FIRST_BUILD_THAT_EXCLUDES = 19041
"""Before Windows 10 version 2004, the same request turns the window black in captures."""
_NEW, _REMOVE, _SET_POSITION = 0, 1, 3
_TOP_EDGE, _BOTTOM_EDGE = 1, 3
_APP_BAR_MESSAGE = 0x8000


class _AppBar(ctypes.Structure):
    _fields_ = (
        ("size", wintypes.DWORD),
        ("window", wintypes.HWND),
        ("message", wintypes.UINT),
        ("edge", wintypes.UINT),
        ("rect", wintypes.RECT),
        ("parameter", wintypes.LPARAM),
    )


def exclude_from_capture(window: int, excluded: bool) -> bool:
    """Have every capture, by any program, show what lies behind the window. Return whether Windows agreed."""
    return sys.getwindowsversion().build >= _FIRST_BUILD_THAT_EXCLUDES and bool(
        ctypes.windll.user32.SetWindowDisplayAffinity(wintypes.HWND(window), _EXCLUDE_FROM_CAPTURE * excluded)
    )


def reserve(window: int, strip: Rect, at_top: bool) -> None:
    """Make the window an app bar, like the taskbar, so that maximised windows keep out of `strip`."""
    for message in (_NEW, _SET_POSITION):
        _tell_shell(message, window, _APP_BAR_MESSAGE, _TOP_EDGE if at_top else _BOTTOM_EDGE, wintypes.RECT(*strip))


def release(window: int) -> None:
    _tell_shell(_REMOVE, window)


def _tell_shell(message: int, *fields: object) -> None:
    ctypes.windll.shell32.SHAppBarMessage(message, ctypes.byref(_AppBar(ctypes.sizeof(_AppBar), *fields)))
