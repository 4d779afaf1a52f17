"""The window of `crispzoom zoom`: one monitor, frozen and magnified at the pointer, with no controls."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QCursor,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QNativeGestureEvent,
    QShortcut,
    QSinglePointEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.errors import CrispZoomError
from engine.viewport import MAX_ZOOM, Point, Viewport
from viewer.canvas.canvas import Canvas
from viewer.capture.desktop import Screenshot
from viewer.engine_link import EngineLink
from viewer.magnifier.colours import ColourFilter
from viewer.magnifier.server import ControlServer
from viewer.magnifier.views import approaching, kept_inside
from viewer.state.navigator import ZOOM_STEP
from viewer.state.rendition import RAW
from viewer.state.state import State
from viewer.ui.banner import Banner
from viewer.ui.commands import ARROW_KEYS

_HINT = "The pointer pans, the wheel zooms, Ctrl+C copies, Enter opens it in the viewer, and Esc leaves"
_ZOOM_EASE_SECONDS = 0.07
_PAN_EASE_SECONDS = 0.03
_FRAME_MS = 16
_NOTCH = 120
_KEY_PAN_PIXELS = 80


class FrozenScreen(QWidget):
    """What is under the pointer is what was under it on the real screen, so every corner is within its reach."""

    finished = Signal(object)
    """The user left. If they want the screenshot in the viewer this carries their view, and otherwise None."""

    def __init__(self, shot: Screenshot, state: State, engine: EngineLink, zoom: float) -> None:
        super().__init__(None, Qt.WindowType.FramelessWindowHint)
        state.setParent(self)
        self._state, self._bounds, self._zoom = state, shot.monitor.bounds, max(zoom, 1)
        self._canvas = Canvas(state, engine)
        self._colours, self._banner = ColourFilter(self._canvas), Banner(self)
        self._pointer = QPointF(shot.screen.geometry().center() - shot.screen.geometry().topLeft())
        if not QGuiApplication.platformName().startswith("wayland"):
            self._pointer = QPointF(QCursor.pos() - shot.screen.geometry().topLeft())
        self._wants_copy = False
        self._stepped_at = 0.0
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._step)
        self._server: ControlServer | None = None
        self.setWindowTitle("Zoom — CrispZoom")
        self.setAccessibleName("Magnified screen")
        self.setAccessibleDescription(_HINT)
        self.setScreen(shot.screen)
        self.setGeometry(shot.screen.geometry())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._canvas)
        self.winId()  # At 150% the screen's last pixels lie outside every widget, but not outside the native window.
        self.windowHandle().installEventFilter(self)
        self._canvas.changed.connect(self._copy_if_sharp)
        self._canvas.failed.connect(lambda error: self._banner.complain(str(error)))
        self._canvas.painted.connect(self._glide, Qt.ConnectionType.SingleShotConnection)
        self._bind_keys()
        QGuiApplication.instance().screenRemoved.connect(self.close)  # type: ignore[union-attr]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QSinglePointEvent):
            self._pointer = event.position()
            self._glide()
            if isinstance(event, QWheelEvent):
                self._zoom_by(ZOOM_STEP ** (event.angleDelta().y() / _NOTCH))
            elif isinstance(event, QNativeGestureEvent):
                self._zoom_by(1 + event.value() * (event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture))
            elif event.type() == QEvent.Type.MouseButtonRelease and event.button() == Qt.MouseButton.RightButton:
                self.close()
        elif isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_N and not event.isAutoRepeat():
            self._state.held = None if event.type() == QEvent.Type.KeyRelease else RAW
        elif event.type() == QEvent.Type.Resize and self._stepped_at:
            self._glide()
        return False

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._wants_copy:
            self._copy()
        if self._server:
            self._server.close()
            self._server = None
        self._timer.stop()
        for renderer in self._canvas.shown:
            renderer.pause()
        self.finished.emit(None)

    def _bind_keys(self) -> None:
        colours = self._colours
        actions: dict[str, Callable[[], object]] = {
            "zoom-in": partial(self._zoom_by, ZOOM_STEP),
            "zoom-out": partial(self._zoom_by, 1 / ZOOM_STEP),
            "invert": lambda: colours.choose(not colours.inverted, colours.high_contrast),
            "contrast": lambda: colours.choose(colours.inverted, not colours.high_contrast),
            "quit": self.close,
        }
        keys: dict[tuple[str, ...], Callable[[], object]] = {
            ("+", "=", "Ctrl++", "Ctrl+="): actions["zoom-in"],
            ("-", "Ctrl+-"): actions["zoom-out"],
            ("I",): actions["invert"],
            ("Shift+I",): actions["contrast"],
            ("Esc", "Ctrl+Q"): self.close,
            ("Ctrl+C",): self._ask_for_copy,
            ("Return", "Enter"): lambda: self.finished.emit(self._goal()),
            ("?", "F1"): lambda: self._banner.notify(_HINT),
            **{(key,): partial(self._pan, *way) for key, way in ARROW_KEYS.items()},
        }
        for sequences, run in keys.items():
            shortcut = QShortcut(self)
            shortcut.setKeys([QKeySequence(sequence) for sequence in sequences])
            shortcut.activated.connect(run)
        with suppress(CrispZoomError, OSError):  # It has the keyboard, so it can do without.
            self._server = ControlServer(actions, self)

    def _zoom_by(self, factor: float) -> None:
        self._zoom = min(max(self._zoom * factor, 1), MAX_ZOOM)
        self._glide()

    def _pan(self, across: int, down: int) -> None:
        x, y = self._shares(self._pointer + QPointF(across, down) * _KEY_PAN_PIXELS / max(self._zoom - 1, 1))
        self._pointer = QPointF(x * self.width(), y * self.height())
        self._glide()

    def _shares(self, position: QPointF) -> Point:
        """Return how far across and down the screen a position is, from 0 to 1. The last pixel counts as the edge."""
        x, y = position.x() / max(self.width() - 1, 1), position.y() / max(self.height() - 1, 1)
        return min(max(x, 0), 1), min(max(y, 0), 1)

    def _goal(self) -> Viewport:
        frame, bounds, (across, down) = self._state.navigator.goal, self._bounds, self._shares(self._pointer)
        # A Wayland screenshot may be of several monitors, and so much larger than the frame.
        is_same_size = max(abs(frame.width - bounds.width), abs(frame.height - bounds.height)) <= 2
        scale = self._zoom * (1 if is_same_size else max(frame.width / bounds.width, frame.height / bounds.height))
        source_point = across * bounds.width, down * bounds.height
        return kept_inside(frame.placing(source_point, (across * frame.width, down * frame.height), scale), bounds)

    def _glide(self) -> None:
        if not self._timer.isActive():
            self._stepped_at = time.monotonic()
            self._timer.start()

    def _step(self) -> None:
        navigator, goal, now = self._state.navigator, self._goal(), time.monotonic()
        ease = _PAN_EASE_SECONDS if navigator.view.scale == goal.scale else _ZOOM_EASE_SECONDS
        view, self._stepped_at = approaching(navigator.view, goal, now - self._stepped_at, ease), now
        if view == goal:
            self._timer.stop()
        navigator.steer(view, goal)

    def _ask_for_copy(self) -> None:
        self._wants_copy = True
        self._copy_if_sharp()

    def _copy_if_sharp(self) -> None:
        if self._wants_copy and not (self._canvas.is_busy or self._timer.isActive()):
            self._copy()
            self._banner.notify("Copied")

    def _copy(self) -> None:
        self._wants_copy = False
        QGuiApplication.clipboard().setImage(self._canvas.snapshot())
