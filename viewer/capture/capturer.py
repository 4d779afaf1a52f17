"""Captures a still of the screen, and starts, freezes and resumes the live magnifier."""

import asyncio
import time
from collections.abc import Coroutine
from functools import cached_property
from typing import Any

from PySide6.QtCore import QByteArray, QObject, QTimer, Signal
from PySide6.QtGui import QCursor, QGuiApplication

from engine.capture.live import Target
from engine.capture.monitors import as_region, locate
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels, frozen
from viewer.capture.desktop import DeclinedError, Desktop, Screenshot
from viewer.capture.detection import find_desktop
from viewer.capture.meter import Meter
from viewer.capture.picker import pick_region
from viewer.capture.placement import make_room
from viewer.capture.session import LiveSession
from viewer.context import Context
from viewer.state.source import LiveFrame, Still

RATES = (10, 30, 60)
_FOLLOWED_SIZE = 320, 180
_MONITORS_SETTLE_SECONDS = 0.5


class Capturer(QObject):
    changed = Signal()
    measured = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self.rate: float = RATES[-1]
        self.session: LiveSession | None = None
        self.meter = Meter()
        self.geometry_before_live: QByteArray | None = None
        """This geometry is the one to remember, and not the one that live gives the window."""
        self._state, self._tasks, self._canvas = context.state, context.tasks, context.canvas
        self._window, self._banner = context.window, context.banner
        self._frozen: tuple[Still, Rect, bool] | None = None
        """Live ended on this still, in this region of the desktop, following the pointer or not."""
        self._paused = False
        """Whether the stream is being kept open for that still to resume from."""
        self._readout = QTimer(self, interval=500)
        self._readout.timeout.connect(lambda: self.measured.emit(self.meter.text()))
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
                self._window.show()
                self._window.activateWindow()

        self._tasks.start(guarded(), key=self)

    async def still(self, delay: float = 0, whole_monitor: bool = False) -> bool:
        """Capture a region or a monitor, and return whether the user went through with it."""
        self.freeze()
        try:
            screenshots = await self.desktop.screenshots(self._window, delay)
        except DeclinedError:
            return False
        picked = (
            (shot := _under_pointer(screenshots), shot.monitor.bounds)
            if whole_monitor
            else await pick_region(screenshots)
        )
        if picked:
            self._state.show(_capture(picked[0].pixels[picked[1].slices].copy()))
        return bool(picked)

    async def live(
        self, region: Rect | None = None, follow: bool = False, zoom: float | None = None, resume: bool = False
    ) -> bool:
        """Magnify `region` of the desktop, around the pointer, or else where the user picks.

        Resuming keeps the view. This returns whether the user went through with it.
        """
        self.freeze()
        self._paused = False
        knows_positions = not self.desktop.limitation
        open_stream = self.desktop.resume_stream if resume else self.desktop.open_stream
        try:
            screenshots, open_screen = await open_stream(self._window)
            if not (target := await self._first_target(screenshots, region, follow and knows_positions)):
                return False
            first = next(shot for shot in screenshots if shot.monitor == target.monitor).pixels[target.region.slices]
            if not resume:
                self.geometry_before_live = self.geometry_before_live or self._window.saveGeometry()
                make_room(self._window, self._canvas, target, zoom, may_move=knows_positions and not follow)
            self._window.show()
            self._window.activateWindow()
            self.session = session = LiveSession(
                self._state, screenshots, open_screen, target, knows_positions, self._recover
            )
        except DeclinedError:
            return False
        finally:
            if not self.session:
                self.desktop.close_stream()
        session.show_first(frozen(first.copy()), keep_view=resume)
        session.set_following(follow and knows_positions)
        if zoom:
            self._state.navigator.set_zoom(zoom, glide=False)
        self.meter = Meter()
        self._readout.start()
        self.changed.emit()
        if not (knows_positions or resume):
            self._banner.notify(f"{self.desktop.limitation}, so keep this window off the region yourself.")
        return True

    def toggle_following(self) -> None:
        if self.session:
            self.session.set_following(not self.session.following)
            self.changed.emit()
        else:
            self.start(self.live(follow=True))

    def nudge(self, dx: int, dy: int, resize: bool) -> None:
        if self.session:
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
        elif self._frozen and self.can_resume:
            self.start(self.live(*self._frozen[1:], resume=True))

    def freeze(self) -> None:
        """End live, leaving its last frame as an ordinary image."""
        if (session := self.session) and (last := self._state.source):
            self._end_session()
            origin = session.target.monitor.physical
            self._frozen = (
                _capture(last.pixels),
                session.target.region.moved(origin.left, origin.top),
                session.following,
            )
            self._state.show(self._frozen[0], keep_view=True)
            self._paused = True

    def stop(self) -> None:
        """End live, whether it is running or frozen, and let go of the screen."""
        self._end_session()
        self._paused = False
        self.desktop.close_stream()

    async def close(self) -> None:
        self.stop()
        await self.desktop.close()

    def _end_session(self) -> None:
        if session := self.session:
            self.session = None
            self._readout.stop()
            session.stop()
            self.measured.emit("")
            self.changed.emit()

    async def _first_target(self, screenshots: list[Screenshot], region: Rect | None, follow: bool) -> Target | None:
        if region:
            monitor, own = locate(region, [shot.monitor for shot in screenshots])
            if own.area != region.area:
                self._banner.notify(f"The region was cut to fit its monitor: {as_region(region & monitor.physical)}")
        elif follow:
            monitor = _under_pointer(screenshots).monitor
            own = Rect.of_size(*_FOLLOWED_SIZE) & monitor.bounds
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
            await self.live(None if follow else region, follow, resume=True)

        if session := self.session:
            self.freeze()
            if self._frozen:
                self.start(resume(session, *self._frozen[1:]))

    def _stop_if_replaced(self) -> None:
        if (self.session and not self.session.owns(self._state.source)) or (self._paused and not self.can_resume):
            self.stop()

    def _note_paint(self) -> None:
        if self.session and isinstance(self._state.source, LiveFrame):
            self.meter.note_paint(self._state.source, self._canvas.is_final)


def _capture(pixels: Pixels) -> Still:
    return Still(frozen(pixels), time.strftime("Capture %H:%M:%S"))


def _under_pointer(screenshots: list[Screenshot]) -> Screenshot:
    return next(
        (shot for shot in screenshots if shot.screen is QGuiApplication.screenAt(QCursor.pos())), screenshots[0]
    )
