"""One run of the live magnifier, which tells the grabber where to look and puts its frames on show."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QCursor, QGuiApplication
from PySide6.QtWidgets import QApplication

from engine.capture.live import LAG_SECONDS, Frame, LiveGrabber, Target
from engine.capture.monitors import Monitor
from engine.capture.screen import Screen
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels
from viewer.capture.desktop import Screenshot
from viewer.capture.outline import Outline
from viewer.qt_images import rect_of
from viewer.state.source import LiveFrame, LiveMonitor, Source
from viewer.state.state import State

_WINDOW_WATCH_MS = 50


class LiveSession(QObject):
    """`knows_positions` says whether the desktop tells where the pointer and our windows are."""

    _failed = Signal(Exception)
    _frame_waiting = Signal()

    def __init__(
        self,
        state: State,
        screenshots: Sequence[Screenshot],
        open_screen: Callable[[], Screen],
        target: Target,
        knows_positions: bool,
        on_failure: Callable[[Exception], None],
    ) -> None:
        super().__init__()
        self._state, self._knows_positions = state, knows_positions
        self._monitors = {shot.screen: shot.monitor for shot in screenshots}
        self._live_monitors = {monitor: LiveMonitor(*monitor.bounds[2:]) for monitor in self._monitors.values()}
        self._following, self._running = False, True
        self._lately_covered: dict[Rect, float] = {}
        self._outline = Outline()
        self._outline.dragged.connect(self.move_region)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll_desktop)
        self._frame_waiting.connect(self._show_frame, Qt.ConnectionType.QueuedConnection)
        self._failed.connect(on_failure, Qt.ConnectionType.QueuedConnection)
        seen = {shot.monitor: shot.pixels for shot in screenshots}
        target = replace(target, covered=self._covered(target.monitor))
        self._grabber = LiveGrabber(open_screen, target, seen, self._frame_waiting.emit, self._failed.emit)
        self._layout = _layout()

    @property
    def target(self) -> Target:
        return self._grabber.target

    @property
    def following(self) -> bool:
        return self._following

    def owns(self, source: Source | None) -> bool:
        return isinstance(source, LiveFrame) and source.monitor in self._live_monitors.values()

    def monitors_changed(self) -> bool:
        return _layout() != self._layout

    def show_first(self, pixels: Pixels, keep_view: bool) -> None:
        """Show the region as it was picked, until the first grab comes."""
        self._show(Frame(pixels, self.target, time.monotonic()), keep_view)

    def set_following(self, following: bool) -> None:
        self._following = following
        self._outline.hide()
        self.set_rate(self.target.rate)
        self.move_region(self.target.region)

    def set_rate(self, rate: float) -> None:
        self._grabber.target = replace(self.target, rate=rate)
        if self._knows_positions:
            self._timer.start(round(1000 / rate) if self._following else _WINDOW_WATCH_MS)

    def move_region(self, region: Rect) -> None:
        """Grab `region` from now on. A region that is mostly on another monitor goes there."""
        old = self.target.monitor
        logical = old.logical_around(region)
        monitor = max(
            [old, *self._monitors.values()], key=lambda other: (other.logical_around(other.bounds) & logical).area
        )
        if monitor != old:
            region = Rect.of_size(region.width, region.height, *monitor.to_own(logical[:2]))
        self._retarget(replace(self.target, monitor=monitor, region=monitor.bounds.holding(region)))
        if self._knows_positions and not self._following:
            self._outline.surround(self.target.monitor, self.target.region)

    def stop(self) -> None:
        self._running = False
        self._timer.stop()
        self._grabber.stop()
        self._outline.close()
        self._outline.deleteLater()

    def _poll_desktop(self) -> None:
        if self.monitors_changed():
            self._failed.emit(CrispZoomError("the monitors changed"))
        else:
            self._retarget(self.target)

    def _retarget(self, target: Target) -> None:
        if self._following and (screen := QGuiApplication.screenAt(pointer := QCursor.pos())) in self._monitors:
            monitor = self._monitors[screen]
            (x, y), (width, height) = (
                monitor.to_own((pointer.x(), pointer.y())),
                (target.region.width, target.region.height),
            )
            region = Rect.of_size(width, height, x - width // 2, y - height // 2)
            target = replace(target, monitor=monitor, region=monitor.bounds.holding(region))
        self._grabber.target = replace(target, covered=self._covered(target.monitor))

    def _covered(self, monitor: Monitor) -> tuple[Rect, ...]:
        """Return where our windows are, and were a moment ago, since the screen lags behind what Qt reports."""
        now = time.monotonic()
        for window in QApplication.topLevelWidgets() if self._knows_positions else ():
            if window.isVisible() and not window.isMinimized() and window is not self._outline:
                self._lately_covered[rect_of(window.frameGeometry())] = now
        self._lately_covered = {rect: when for rect, when in self._lately_covered.items() if now - when < LAG_SECONDS}
        return tuple(map(monitor.own_around, self._lately_covered))

    def _show_frame(self) -> None:
        if self._running and (frame := self._grabber.take()):
            self._show(frame, keep_view=True)

    def _show(self, frame: Frame, keep_view: bool) -> None:
        pixels, target, grabbed_at = frame
        monitor = self._live_monitors[target.monitor]
        source = LiveFrame(pixels, monitor, target.region[:2], grabbed_at, target.covering(target.region))
        # Resuming says that the frozen frame was only a pause, so it is not kept to go back to.
        self._state.show(source, keep_view=keep_view, keep_last=not keep_view)


def _layout() -> list[tuple[Rect, float]]:
    return [(rect_of(screen.geometry()), screen.devicePixelRatio()) for screen in QGuiApplication.screens()]
