"""One run of the live magnifier, which tells the grabber where to look and puts its frames on show."""

import time
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QScreen

from engine.capture.caret import Caret
from engine.capture.live import Frame, LiveGrabber, Target
from engine.capture.monitors import Monitor
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels
from viewer.capture.desktop import Screenshot, Stream
from viewer.capture.outline import Outline
from viewer.capture.own_windows import OwnWindows
from viewer.qt_images import rect_of
from viewer.state.source import LiveFrame, LiveMonitor, Source
from viewer.state.state import State

_DESKTOP_POLL_MS = 500
_WINDOW_CHECK_SECONDS = 0.05
"""While the picture changes or moves, our windows are looked for this often."""


class LiveSession(QObject):
    """Shows a fixed region or, while following, a whole monitor of which a part is in sight.

    `knows_positions` says whether the desktop tells where the pointer and our windows are.
    """

    updated = Signal()
    """A frame was put on show, or the caret moved."""
    _failed = Signal(Exception)
    _news_waiting = Signal()

    def __init__(
        self,
        state: State,
        stream: Stream,
        target: Target,
        knows_positions: bool,
        on_failure: Callable[[Exception], None],
    ) -> None:
        super().__init__()
        screenshots, self._open_screen = stream
        self._state, self._running = state, True
        self.monitors: dict[QScreen, Monitor] = {shot.screen: shot.monitor for shot in screenshots}
        self._live_monitors = {monitor: LiveMonitor(*monitor.bounds[2:]) for monitor in self.monitors.values()}
        self._layout = _layout()
        self._outline = Outline()
        self._outline.dragged.connect(self.move_region)
        self._own_windows = OwnWindows(self._outline) if knows_positions else None
        self._checked_at = 0.0
        self._timer = QTimer(self, interval=_DESKTOP_POLL_MS)
        self._timer.timeout.connect(self._poll_desktop)
        self._next_check = QTimer(self, singleShot=True, interval=round(1000 * _WINDOW_CHECK_SECONDS))
        self._next_check.timeout.connect(self.check_windows)
        self._news_waiting.connect(self._show_news, Qt.ConnectionType.QueuedConnection)
        self._failed.connect(on_failure, Qt.ConnectionType.QueuedConnection)
        seen, target = {shot.monitor: shot.pixels for shot in screenshots}, self._with_windows(target)
        self._grabber = LiveGrabber(self._open_screen, target, seen, self._news_waiting.emit, self._failed.emit)
        if knows_positions:
            self._timer.start()
            if not self.following:
                self._outline.surround(target.monitor, target.region)

    @property
    def target(self) -> Target:
        return self._grabber.target

    @property
    def following(self) -> bool:
        return self.target.in_sight is not None

    @property
    def caret(self) -> Caret | None:
        return self._grabber.caret

    def owns(self, source: Source | None) -> bool:
        return isinstance(source, LiveFrame) and source.monitor in self._live_monitors.values()

    def is_showing(self, monitor: Monitor) -> bool:
        """Return whether the frame on show is the whole of `monitor`."""
        source = self._state.source
        is_of_it = isinstance(source, LiveFrame) and source.monitor is self._live_monitors[monitor]
        return bool(is_of_it and source and source.rect == monitor.bounds)

    def monitors_changed(self) -> bool:
        return _layout() != self._layout

    def show_first(self, pixels: Pixels, keep_view: bool) -> None:
        """Show the region as it was picked, until the first grab comes."""
        self._show(Frame(pixels, self.target, time.monotonic()), keep_view)

    def set_rate(self, rate: float) -> None:
        self._grabber.target = replace(self.target, rate=rate)

    def follow(self, monitor: Monitor, in_sight: Rect) -> None:
        """Show all of `monitor` from now on, and keep up with the part that is in sight."""
        old = self.target
        self._outline.hide()
        target = replace(old, monitor=monitor, region=monitor.bounds, in_sight=in_sight & monitor.bounds)
        is_due = monitor != old.monitor or self._is_check_due()
        self._grabber.target = self._with_windows(target) if is_due else target

    def move_region(self, region: Rect) -> None:
        """Stay on `region` from now on. A region that is mostly on another monitor goes there."""
        old = self.target.monitor
        logical = old.logical_around(region)
        monitor = max(
            [old, *self.monitors.values()], key=lambda other: (other.logical_around(other.bounds) & logical).area
        )
        if monitor != old:
            region = Rect.of_size(region.width, region.height, *monitor.to_own(logical[:2]))
        target = replace(self.target, monitor=monitor, region=monitor.bounds.holding(region), in_sight=None)
        self._grabber.target = self._with_windows(target)
        if self._own_windows:
            self._outline.surround(monitor, target.region)

    def check_windows(self) -> None:
        """Find out where our windows are. Call this after moving one, before it is painted."""
        self._grabber.target = self._with_windows(self.target)

    def stop(self) -> Stream:
        """End the session, and return a stream from which another can start with our windows where they are."""
        self._running = False
        self._timer.stop()
        self._next_check.stop()
        seen = self._grabber.stop()
        if self._own_windows:
            self._own_windows.close()
        self._outline.close()
        self._outline.deleteLater()
        return [
            Screenshot(screen, monitor, seen[monitor]) for screen, monitor in self.monitors.items()
        ], self._open_screen

    def _poll_desktop(self) -> None:
        if self.monitors_changed():
            self._failed.emit(CrispZoomError("the monitors changed"))
        else:
            self.check_windows()

    def _is_check_due(self) -> bool:
        return time.monotonic() - self._checked_at > _WINDOW_CHECK_SECONDS

    def _with_windows(self, target: Target) -> Target:
        self._checked_at = time.monotonic()
        covered, avoided = (
            self._own_windows.locate(target.monitor, bool(target.in_sight)) if self._own_windows else ((), ())
        )
        return replace(target, covered=covered, avoided=avoided)

    def _show_news(self) -> None:
        if self._running:
            if frame := self._grabber.take():
                self._show(frame, keep_view=True)
            self.updated.emit()
        if self._running and self._is_check_due():
            self.check_windows()
        elif self._running and not self._next_check.isActive():
            self._next_check.start()  # The frame may show a window of ours, which the slow poll would find too late.

    def _show(self, frame: Frame, keep_view: bool) -> None:
        pixels, target, grabbed_at = frame
        monitor = self._live_monitors[target.monitor]
        source = LiveFrame(pixels, monitor, target.region[:2], grabbed_at, target.covering())
        # Resuming says that the frozen frame was only a pause, so it is not kept to go back to.
        self._state.show(source, keep_view=keep_view, keep_last=not keep_view)


def _layout() -> list[tuple[Rect, float]]:
    return [(rect_of(screen.geometry()), screen.devicePixelRatio()) for screen in QGuiApplication.screens()]
