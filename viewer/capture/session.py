"""One run of the live magnifier: keeps the grabber aimed, and puts its frames on show."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QCursor, QGuiApplication
from PySide6.QtWidgets import QApplication

from engine.capture.live import LAG_SECONDS, Aim, Frame, LiveGrabber
from engine.capture.monitors import Monitor
from engine.capture.screen import Screen
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels
from viewer.capture.desktop import Still
from viewer.capture.outline import Outline
from viewer.qt_images import rect_of
from viewer.source import Plane, Source
from viewer.state import State

_WINDOW_WATCH_MS = 50


class LiveSession(QObject):
    """`placed` says whether the desktop tells where the pointer and our windows are."""

    _failed = Signal(Exception)
    _frame_waiting = Signal()

    def __init__(
        self,
        state: State,
        stills: Sequence[Still],
        open_screen: Callable[[], Screen],
        aim: Aim,
        placed: bool,
        on_failure: Callable[[Exception], None],
    ) -> None:
        super().__init__()
        self._state, self._placed = state, placed
        self._monitors = {still.screen: still.monitor for still in stills}
        self._planes = {monitor: Plane(*monitor.bounds[2:]) for monitor in self._monitors.values()}
        self._following, self._running = False, True
        self._lately_covered: dict[Rect, float] = {}
        self._outline = Outline()
        self._outline.dragged.connect(self.move_region)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._look_around)
        self._frame_waiting.connect(self._show_frame, Qt.ConnectionType.QueuedConnection)
        self._failed.connect(on_failure, Qt.ConnectionType.QueuedConnection)
        seen = {still.monitor: still.pixels for still in stills}
        aim = replace(aim, covered=self._covered(aim.monitor))
        self._grabber = LiveGrabber(open_screen, aim, seen, self._frame_waiting.emit, self._failed.emit)
        self._layout = _layout()

    @property
    def aim(self) -> Aim:
        return self._grabber.aim

    @property
    def following(self) -> bool:
        return self._following

    def owns(self, source: Source | None) -> bool:
        return source is not None and source.plane in self._planes.values()

    def monitors_changed(self) -> bool:
        return _layout() != self._layout

    def show_first(self, pixels: Pixels, keep_view: bool) -> None:
        """The region as it was picked, until the first grab comes."""
        self._show(Frame(pixels, self.aim, time.monotonic()), keep_view)

    def set_following(self, following: bool) -> None:
        self._following = following
        self._outline.hide()
        self.set_rate(self.aim.rate)
        self.move_region(self.aim.region)

    def set_rate(self, rate: float) -> None:
        self._grabber.aim = replace(self.aim, rate=rate)
        if self._placed:
            self._timer.start(round(1000 / rate) if self._following else _WINDOW_WATCH_MS)

    def move_region(self, region: Rect) -> None:
        """A region that is mostly on another monitor goes there."""
        old = self.aim.monitor
        logical = old.logical_around(region)
        monitor = max(
            [old, *self._monitors.values()], key=lambda other: (other.logical_around(other.bounds) & logical).area
        )
        if monitor != old:
            region = Rect.of_size(region.width, region.height, *monitor.to_own(logical[:2]))
        self._aim_again(replace(self.aim, monitor=monitor, region=monitor.bounds.holding(region)))
        if self._placed and not self._following:
            self._outline.surround(self.aim.monitor, self.aim.region)

    def stop(self) -> None:
        self._running = False
        self._timer.stop()
        self._grabber.stop()
        self._outline.close()
        self._outline.deleteLater()

    def _look_around(self) -> None:
        if self.monitors_changed():
            self._failed.emit(CrispZoomError("the monitors changed"))
        else:
            self._aim_again(self.aim)

    def _aim_again(self, aim: Aim) -> None:
        if self._following and (screen := QGuiApplication.screenAt(pointer := QCursor.pos())) in self._monitors:
            monitor = self._monitors[screen]
            (x, y), (width, height) = monitor.to_own((pointer.x(), pointer.y())), (aim.region.width, aim.region.height)
            region = Rect.of_size(width, height, x - width // 2, y - height // 2)
            aim = replace(aim, monitor=monitor, region=monitor.bounds.holding(region))
        self._grabber.aim = replace(aim, covered=self._covered(aim.monitor))

    def _covered(self, monitor: Monitor) -> tuple[Rect, ...]:
        """Our windows, with where they were a moment ago, since the screen lags behind what Qt reports."""
        now = time.monotonic()
        for window in QApplication.topLevelWidgets() if self._placed else ():
            if window.isVisible() and not window.isMinimized() and window is not self._outline:
                self._lately_covered[rect_of(window.frameGeometry())] = now
        self._lately_covered = {rect: when for rect, when in self._lately_covered.items() if now - when < LAG_SECONDS}
        return tuple(map(monitor.own_around, self._lately_covered))

    def _show_frame(self) -> None:
        if self._running and (frame := self._grabber.take()):
            self._show(frame, keep_view=True)

    def _show(self, frame: Frame, keep_view: bool) -> None:
        pixels, aim, grabbed_at = frame
        plane, covered = self._planes[aim.monitor], aim.covering(aim.region)
        source = Source(pixels, "Live", plane=plane, corner=aim.region[:2], grabbed_at=grabbed_at, covered=covered)
        # Resuming says that the frozen frame was only a pause, so it is not kept to go back to.
        self._state.show(source, keep_view=keep_view, keep_last=not keep_view)


def _layout() -> list[tuple[Rect, float]]:
    return [(rect_of(screen.geometry()), screen.devicePixelRatio()) for screen in QGuiApplication.screens()]
