"""Keeps our own windows out of what the live magnifier shows, where they would make a hall of mirrors."""

import sys
import time
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QWidget

from engine.capture import macos
from engine.capture.mirror import LAG_SECONDS
from engine.capture.monitors import Monitor
from engine.capture.x11 import X11
from engine.geometry import Rect
from viewer.qt_images import rect_of

_exclude_from_capture: Callable[[int, bool], bool] | None = None
if sys.platform == "win32":
    from engine.capture.win32 import exclude_from_capture as _exclude_from_capture
elif sys.platform == "darwin":
    _exclude_from_capture = macos.exclude_from_capture


class OwnWindows:
    """Has the platform leave our windows out of captures, and finds those for which it cannot."""

    def __init__(self, ignored: QWidget) -> None:
        self._ignored = ignored
        self._x11 = X11() if QGuiApplication.platformName() == "xcb" else None
        self._excluded: dict[int, bool] = {}
        self._latest: list[tuple[Monitor, Rect]] = []
        self._lately: dict[tuple[Monitor, Rect], float] = {}

    def locate(self, monitor: Monitor, shows_menus: bool) -> tuple[tuple[Rect, ...], tuple[Rect, ...]]:
        """Return a target's `covered` and `avoided`. The screen lags behind Qt, so recent places are avoided too."""
        now, covered = time.monotonic(), list[Rect]()
        self._lately |= dict.fromkeys(self._latest, now)  # They may have been there until a moment ago.
        self._lately = {place: when for place, when in self._lately.items() if now - when < LAG_SECONDS}
        self._latest = []
        shown = [window for window in QApplication.topLevelWidgets() if window.isVisible() and not window.isMinimized()]
        if shows_menus:  # They hold no picture, and are as worth magnifying as another program's.
            shown = [window for window in shown if window.windowType() != Qt.WindowType.Popup]
        for window in shown:
            if window is self._ignored or self._is_excluded(window):
                continue
            rect = monitor.own_around(rect_of(window.frameGeometry()))
            is_lens = window.windowFlags() & Qt.WindowType.WindowTransparentForInput
            is_in_front = window.windowFlags() & Qt.WindowType.WindowDoesNotAcceptFocus  # It is a lens or a strip.
            parts = [rect] if is_in_front else self._visible_parts(window, rect, monitor, shown)
            covered += [] if is_lens else parts
            self._latest += [(monitor, part.grown(1) if is_lens else part) for part in parts]
        self._lately |= dict.fromkeys(self._latest, now)
        return tuple(covered), tuple(rect for on, rect in self._lately if on == monitor and rect not in covered)

    def close(self) -> None:
        """Let captures show our windows again, such as the user's own screen share."""
        for window in QApplication.topLevelWidgets():
            if _exclude_from_capture and self._excluded.get(window.internalWinId()):
                _exclude_from_capture(window.winId(), False)
        if self._x11:
            self._x11.close()

    def _is_excluded(self, window: QWidget) -> bool:
        if _exclude_from_capture and window.winId() not in self._excluded:
            self._excluded[window.winId()] = _exclude_from_capture(window.winId(), True)
        return self._excluded.get(window.winId(), False)

    def _visible_parts(self, window: QWidget, rect: Rect, monitor: Monitor, ours: list[QWidget]) -> list[Rect]:
        """Take away what other programs' windows cover. A window that is not on screen may be about to be."""
        parts = [rect]
        fronts = self._x11 and self._x11.in_front_of(_native(window), list(map(_native, ours)))
        for front in (front.within(monitor.physical) for front in fronts or ()):
            if front & rect != rect:  # Behind such a window ours is either unseen, or seen because that is transparent.
                parts = [rest for part in parts for rest in part.without(front)]
        return parts


def _native(window: QWidget) -> int:
    """Return the X window. The widget's own `winId` goes out of date when Qt replaces that to keep it on top."""
    return window.windowHandle().winId()
