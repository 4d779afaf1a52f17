"""Moves the view over the live monitor: with the pointer while that moves, and with typed text while it rests."""

import time

from PySide6.QtCore import QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QCursor

from engine.capture.live import REST_AFTER_SECONDS
from engine.viewport import Point, Viewport
from viewer.capture.desktop import screen_near
from viewer.capture.session import LiveSession
from viewer.magnifier.arrow import PointerArrow
from viewer.magnifier.preferences import Preferences
from viewer.magnifier.shapes import Shaper
from viewer.magnifier.views import approaching, centre_showing, kept_inside, source_in, usable_zoom
from viewer.state.navigator import Navigator

_RESTING_POLL_SECONDS = 0.05
_POINTER_EASE_SECONDS = 0.03
_TYPING_EASE_SECONDS = 0.08
_CLICK_SECONDS = 0.15
"""What changes this soon after the pointer moved is put down to the pointer."""
_TWITCH = 4
"""While typing is followed, a jolt of the desk that moves the pointer by less than this does not take the view away."""
_SIGHT_MARGIN = 24
"""This much around the view is kept up to date too, as context for the network."""


class Follower(QObject):
    """Steers the navigator for one session. If the user zooms or pans it, that is taken over."""

    def __init__(
        self, session: LiveSession, navigator: Navigator, preferences: Preferences, shaper: Shaper, arrow: PointerArrow
    ) -> None:
        super().__init__(shaper)
        self.session = session
        self._navigator, self._preferences, self._shaper, self._arrow = navigator, preferences, shaper, arrow
        self._monitor, self._caret = session.target.monitor, session.caret
        self._centre: Point = self._monitor.bounds.width / 2, self._monitor.bounds.height / 2
        self._pointer: QPoint | None = None
        self._pointer_point: Point | None = None
        self._is_typing = False
        self._goal: Viewport | None = None
        """This is the goal that we last gave the navigator. Without one, the next view is jumped to."""
        self._zoom = preferences.zoom
        self._pointer_moved_at = self._active_at = self._ticked_at = time.monotonic()
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._tick)
        session.updated.connect(self._note_news)
        navigator.goal_changed.connect(self._note_goal)
        preferences.changed.connect(self._soon.start)
        self._tick()

    def stop(self) -> None:
        self._navigator.goal_changed.disconnect(self._note_goal)
        self._preferences.changed.disconnect(self._soon.start)
        self.session.updated.disconnect(self._note_news)
        self._timer.stop()
        self._soon.stop()
        self._arrow.pointer = None
        self.deleteLater()

    def start_afresh(self) -> None:
        """Jump to where the view should be, because the window has another shape."""
        self._goal = None
        self._soon.start()

    def _note_goal(self) -> None:
        if self._navigator.goal is not self._goal:
            self._soon.start()

    def _note_news(self) -> None:
        if self._goal is None or self.session.caret is not self._caret:
            self._soon.start()

    def _tick(self) -> None:
        now, navigator, period = time.monotonic(), self._navigator, 1 / self.session.target.rate
        was_still = navigator.view is self._goal is navigator.goal
        elapsed, self._ticked_at = period if was_still else now - self._ticked_at, now
        has_aimed = self._follow_pointer(now) | self._follow_caret()
        if has_aimed or not was_still or self._zoom != self._preferences.zoom:
            self._active_at = now
            self._move(elapsed)
        if now - self._active_at > REST_AFTER_SECONDS:
            period = max(period, _RESTING_POLL_SECONDS)
        if (interval := int(1000 * min(period, 3600))) != self._timer.interval() or not self._timer.isActive():
            self._timer.start(interval)

    def _follow_pointer(self, now: float) -> bool:
        pointer, last = QCursor.pos(), self._pointer
        if last is not None and (pointer - last).manhattanLength() < (_TWITCH if self._is_typing else 1):
            return False
        self._pointer, self._pointer_moved_at, self._is_typing = pointer, now, False
        monitor = self.session.monitors.get(screen_near(pointer))
        if monitor is None or (last is not None and self._shaper.is_being_used(pointer)):
            self._pointer_point = None
            return True
        if monitor != self._monitor:
            self._monitor, self._goal = monitor, None
        x, y = monitor.to_own((pointer.x(), pointer.y()))
        self._centre = self._pointer_point = (
            min(x, monitor.bounds.right - 1) + 0.5,
            min(y, monitor.bounds.bottom - 1) + 0.5,
        )
        return True

    def _follow_caret(self) -> bool:
        caret, last = self.session.caret, self._caret
        self._caret = caret
        if caret is last or not (caret and self._goal and self._preferences.follows_typing):
            return False
        if caret.moved_at - self._pointer_moved_at < _CLICK_SECONDS:
            return False
        self._centre, self._is_typing = centre_showing(self._goal, caret.rect), True
        return True

    def _move(self, elapsed: float) -> None:
        navigator, monitor = self._navigator, self._monitor
        self._take_over_from_user()
        bounds = self._shaper.bounds_on(monitor)
        zoom = usable_zoom(self._preferences.zoom, navigator.goal, bounds)
        goal = kept_inside(navigator.goal.placing(self._centre, navigator.goal.centre, zoom), bounds)
        self._zoom = self._preferences.zoom
        if not self.session.is_showing(monitor):
            self._goal = None
            self.session.follow(monitor, source_in(goal).grown(_SIGHT_MARGIN))
            return
        goal = navigator.goal if goal == navigator.goal else goal
        ease = _TYPING_EASE_SECONDS if self._is_typing else _POINTER_EASE_SECONDS
        view = approaching(navigator.view, goal, elapsed, ease) if self._goal else goal
        self._goal = goal
        navigator.steer(view, goal)
        self._arrow.pixel_ratio = monitor.ratio
        self._arrow.pointer = None if self._is_typing else self._pointer_point
        if self._shaper.keep_beside(monitor, source_in(view)):
            self.session.check_windows()
        self.session.follow(monitor, (source_in(view) | source_in(goal)).grown(_SIGHT_MARGIN))

    def _take_over_from_user(self) -> None:
        """Adopt the scale of a zoom, which then stays centred where it was, and the place of a pan."""
        ours, theirs = self._goal, self._navigator.goal
        if ours is None or theirs is ours:
            return
        if theirs.scale != ours.scale:
            self._preferences.zoom = usable_zoom(theirs.scale, theirs, self._monitor.bounds)
        elif theirs.frame_rect == ours.frame_rect:
            self._centre = theirs.to_source(theirs.centre)
