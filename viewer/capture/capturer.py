"""Captures a still of the screen, and starts, freezes and resumes the live magnifier."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import cached_property
from typing import Any

from PySide6.QtCore import QByteArray, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QCursor, QScreen

from engine.capture.live import Target
from engine.capture.monitors import Monitor, as_region, locate
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import frozen
from viewer.capture.desktop import DeclinedError, Desktop, Screenshot, Stream, captured_still, under_pointer
from viewer.capture.detection import find_desktop
from viewer.capture.meter import Meter
from viewer.capture.picker import pick_region
from viewer.capture.placement import make_room
from viewer.capture.session import LiveSession
from viewer.context import Context
from viewer.state.source import LiveFrame, Still

RATES = (10, 30, 60)
_MONITORS_SETTLE_SECONDS = 0.5


class Capturer(QObject):
    changed = Signal()
    ended = Signal()
    """Live is over, or another capture is about to take its place. A freeze is not an end."""
    measured = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self.rate: float = RATES[-1]
        self.session: LiveSession | None = None
        self.monitors: dict[QScreen, Monitor] = {}
        """These are the monitors of the latest session."""
        self.pointer_in_still: tuple[int, int] | None = None
        """The pointer was at this pixel of the last whole monitor that was captured, if the desktop tells."""
        self.meter = Meter()
        self.geometry_before_live: QByteArray | None = None
        """This geometry is the one to remember, and not the one that live gives the window."""
        self._state, self._tasks, self._canvas = context.state, context.tasks, context.canvas
        self._window, self._banner = context.window, context.banner
        self._frozen: tuple[Still, Rect, bool] | None = None
        """Live ended on this still, in this region of the desktop, following the pointer or not."""
        self._paused = False
        """Whether the stream is being kept open for that still to resume from."""
        self._resumable: tuple[Stream, Callable[[], bool]] | None = None
        """Live resumes from this stream without the window stepping aside, unless the monitors have changed."""
        self._readout = QTimer(self, interval=500)
        self._readout.timeout.connect(self._read_meter)
        self._canvas.painted.connect(self._note_paint)
        self._state.source_changed.connect(self._stop_if_replaced)

    @cached_property
    def desktop(self) -> Desktop:
        return find_desktop(self._tasks)

    @property
    def can_resume(self) -> bool:
        return self._frozen is not None and self._frozen[0] is self._state.source

    def start(self, work: Coroutine[Any, Any, object]) -> None:
        """Run `still` or `live` as a task. Whatever comes of it, the window comes back."""

        async def guarded() -> None:
            try:
                await work
            finally:
                self._bring_back()

        self._tasks.start(guarded(), key=self)

    async def still(self, delay: float = 0, whole_monitor: bool = False) -> bool:
        """Capture a region or a monitor, and return whether the user went through with it."""
        self.freeze()
        self.ended.emit()
        try:
            screenshots = await self.desktop.screenshots(self._window, delay)
        except DeclinedError:
            return False
        if whole_monitor:
            shot, self.pointer_in_still = under_pointer(screenshots), None
            if not self.desktop.limitation:
                self.pointer_in_still = shot.monitor.to_own((QCursor.pos().x(), QCursor.pos().y()))
            self._state.show(captured_still(shot.pixels))
            return True
        if picked := await pick_region(screenshots):
            self._state.show(captured_still(picked[0].pixels[picked[1].slices].copy()))
        return bool(picked)

    async def live(
        self, region: Rect | None = None, follow: bool = False, zoom: float | None = None, resume: bool = False
    ) -> bool:
        """Magnify `region` of the desktop, the monitor under the pointer if following, or else where the user picks.

        Resuming keeps the view. This returns whether the user went through with it.
        """
        self.freeze()
        stream = self._resumable[0] if resume and self._resumable and not self._resumable[1]() else None
        self._paused, self._resumable = False, None
        if not resume:
            self.ended.emit()
        knows_positions = not self.desktop.limitation
        open_stream = self.desktop.resume_stream if resume else self.desktop.open_stream
        try:
            stream = stream or await open_stream(self._window)
            if not (target := await self._first_target(stream[0], region, follow and knows_positions)):
                return False
            first = next(shot for shot in stream[0] if shot.monitor == target.monitor).pixels[target.region.slices]
            if not resume:
                self.geometry_before_live = self.geometry_before_live or self._window.saveGeometry()
                if not target.in_sight:
                    make_room(self._window, self._canvas, target, zoom, may_move=knows_positions)
            self.session = session = LiveSession(self._state, stream, target, knows_positions, self._recover)
        except DeclinedError:
            return False
        finally:
            if not self.session:
                self.desktop.close_stream()
        self.monitors, self.meter = session.monitors, Meter()
        session.show_first(frozen(first.copy()), keep_view=resume)
        self.changed.emit()
        self._bring_back()
        session.check_windows()
        if zoom:
            self._state.navigator.set_zoom(zoom, glide=False)
        if not (knows_positions or resume):
            self._banner.notify(f"{self.desktop.limitation}, so keep this window off the region yourself.")
        return True

    async def resume(self) -> None:
        if self._frozen and self.can_resume:
            await self.live(*self._frozen[1:], resume=True)

    def toggle_following(self) -> None:
        """Follow the pointer, or stay on what is in view."""
        if not ((session := self.session) and (source := self._state.source)):
            self.start(self.live(follow=True))
            return
        if not session.following:
            session.follow(session.target.monitor, session.target.region)
        elif session.is_showing(session.target.monitor):
            view = self._state.navigator.goal
            session.move_region(view.source_under(view.frame_rect) & source.rect)
            session.show_first(frozen(source.pixels[session.target.region.slices].copy()), keep_view=False)
        self.changed.emit()

    def nudge(self, dx: int, dy: int, resize: bool) -> None:
        if self.session and not self.session.following:
            old = self.session.target.region
            resized = Rect.of_size(max(8, old.width + dx), max(8, old.height + dy), old.left, old.top)
            self.session.move_region(resized if resize else old.moved(dx, dy))

    def set_rate(self, rate: float) -> None:
        self.rate = rate
        if self.session:
            self.session.set_rate(rate)
        self.changed.emit()

    def toggle_frozen(self) -> None:
        if self.session:
            self.freeze()
        elif self.can_resume:
            self.start(self.resume())

    def freeze(self) -> None:
        """End live, leaving its last frame as an ordinary image."""
        if (session := self.session) and (last := self._state.source):
            stream, target, pixels = self._end_session(session), session.target, last.pixels
            if session.following and session.is_showing(target.monitor):  # Out of sight, the frame may be far behind.
                pixels = next(shot.pixels for shot in stream[0] if shot.monitor == target.monitor)
            self._resumable = None if self.desktop.limitation else (stream, session.monitors_changed)
            self._frozen = captured_still(pixels), target.region.moved(*target.monitor.physical[:2]), session.following
            self._state.show(self._frozen[0], keep_view=True)
            self._paused = True
            self.changed.emit()

    def stop(self) -> None:
        """End live, whether it is running or frozen, and let go of the screen."""
        if self.session:
            self._end_session(self.session)
        self._paused, self._resumable = False, None
        self.desktop.close_stream()
        self.ended.emit()
        self.changed.emit()

    async def close(self) -> None:
        self.stop()
        await self.desktop.close()

    def _bring_back(self) -> None:
        """Show the window if it stepped aside. One that did not leaves the keys with whichever program has them."""
        if not self._window.isVisible():
            self._window.show()
            if not self._window.testAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating):
                self._window.activateWindow()

    def _end_session(self, session: LiveSession) -> Stream:
        self.session = None
        self._readout.stop()
        self.measured.emit("")
        return session.stop()

    async def _first_target(self, screenshots: list[Screenshot], region: Rect | None, follow: bool) -> Target | None:
        if follow:
            monitor = under_pointer(screenshots).monitor
            return Target(monitor, monitor.bounds, rate=self.rate, in_sight=Rect.of_size(1, 1))
        if region:
            monitor, own = locate(region, [shot.monitor for shot in screenshots])
            if own.area != region.area:
                self._banner.notify(f"The region was cut to fit its monitor: {as_region(region & monitor.physical)}")
        elif picked := await pick_region(screenshots):
            monitor, own = picked[0].monitor, picked[1]
        else:
            return None
        return Target(monitor, own, rate=self.rate)

    def _recover(self, error: Exception) -> None:
        """Freeze with the reason. If the monitors changed, carry on with what is left of the region."""

        async def resume(session: LiveSession, region: Rect, follow: bool) -> None:
            await asyncio.sleep(_MONITORS_SETTLE_SECONDS)
            if not self.can_resume:
                return
            if self.desktop.limitation or not session.monitors_changed():
                raise CrispZoomError(f"Live has stopped: {error}")
            self._banner.notify("The monitors changed.")
            await self.live(region, follow, resume=True)

        if session := self.session:
            self.freeze()
            if self._frozen:
                self.start(resume(session, *self._frozen[1:]))

    def _stop_if_replaced(self) -> None:
        if (self.session and not self.session.owns(self._state.source)) or (self._paused and not self.can_resume):
            self.stop()

    def _read_meter(self) -> None:
        self.measured.emit(self.meter.text())
        if not self.meter.rate:
            self._readout.stop()

    def _note_paint(self) -> None:
        if self.session and self._canvas.shown and isinstance(frame := self._canvas.shown[0].shown_source, LiveFrame):
            self.meter.note_paint(frame, self._state.navigator.view, self._canvas.is_final)
            if not self._readout.isActive():
                self._readout.start()
