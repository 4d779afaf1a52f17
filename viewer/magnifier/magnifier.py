"""Makes a magnifier of the live view: it follows, takes a shape, recolours, and listens to `crispzoom control`."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QCursor

from engine.errors import CrispZoomError
from viewer import control
from viewer.capture.capturer import Capturer
from viewer.capture.desktop import screen_near
from viewer.capture.placement import place_clear_of_pointer
from viewer.context import Context
from viewer.magnifier.arrow import PointerArrow
from viewer.magnifier.colours import ColourFilter
from viewer.magnifier.following import Follower
from viewer.magnifier.preferences import SIZES, Preferences, Shape
from viewer.magnifier.server import ControlServer
from viewer.magnifier.shapes import Shaper
from viewer.state.navigator import ZOOM_STEP

_SIZE_STEP = 0.125
_GEOMETRY_KEY = "magnifier_geometry"
_MAKE_WAY = f"make-way {os.environ.get('DISPLAY', '')}".strip()
"""A magnifier that is starting sends this, so that a key pressed twice does not leave two lenses or two strips."""


class Magnifier(QObject):
    changed = Signal()

    def __init__(self, context: Context, capturer: Capturer) -> None:
        super().__init__(context.window)
        self.preferences = Preferences(context.settings, self)
        self._context, self._state, self._capturer = context, context.state, capturer
        self._shaper, self._arrow, self._colours = Shaper(context), PointerArrow(self), ColourFilter(context.canvas)
        self._follower: Follower | None = None
        self._server: ControlServer | None = None
        self._overview_before: bool | None = None
        """From when following starts until live ends, the map is off, and this is what the user had chosen."""
        self._owns_window = False
        """Whether the window was opened for following, and so has the magnifier's geometry and not the viewer's."""
        self._is_starting = False
        context.canvas.add_overlay(self._arrow)
        capturer.changed.connect(self._refresh)
        capturer.ended.connect(self.leave)
        self._state.image_replaced.connect(self._refresh_controls)
        self._state.compact_changed.connect(self._leave_shape_for_controls)
        self._state.compact_changed.connect(self._refresh_on_top, Qt.ConnectionType.QueuedConnection)
        self.preferences.on_top_changed.connect(self._refresh_on_top)
        self.preferences.changed.connect(self._refresh_controls)

    @property
    def shape(self) -> Shape:
        return self._shaper.shape

    @property
    def is_live(self) -> bool:
        """Whether live is running or frozen."""
        return bool(self._capturer.session) or self._capturer.can_resume

    async def start(self, shape: Shape | None, zoom: float | None) -> bool:
        """Open the window as a magnifier that follows the pointer, in the remembered shape and zoom if none is given.

        This returns whether the user went through with it.
        """
        if self._capturer.desktop.limitation:
            self._check_possible(shape or Shape.WINDOW)
            return await self._capturer.live(zoom=zoom or self.preferences.zoom)
        await self._context.tasks.in_thread(_ask_others_to_make_way)
        with self.preferences.batch():
            self.preferences.shape = shape or self.preferences.shape
            self.preferences.zoom = max(zoom or self.preferences.zoom, 1)
        self._is_starting = True
        started = await self._capturer.live(follow=True)
        if not shape:
            self._hint()
        return started

    def choose_shape(self, shape: Shape) -> None:
        """Take a shape. A lens and a strip follow the pointer, so they start that if need be."""
        self._check_possible(shape)
        self.preferences.shape = shape
        if shape is Shape.WINDOW:
            self._apply_shape(shape)
        elif self._follower:
            self._apply_shape(shape)
            self._hint()
        else:
            self._capturer.start(self._follow_as(shape))

    def resize(self, steps: int) -> None:
        if self.shape is Shape.WINDOW:
            raise CrispZoomError("only the lens and the strip are resized this way; drag the window's edge")
        self.preferences.size = min(max(self.preferences.size + steps * _SIZE_STEP, SIZES[0]), SIZES[1])
        self._apply_shape(self.shape)

    def leave(self) -> None:
        """Give the viewer its window back."""
        self._stop_following()
        self._apply_shape(Shape.WINDOW)
        if self._overview_before is not None:
            self._state.overview, self._overview_before = self._overview_before, None
        if self._owns_window:
            self._owns_window = False
            self._shaper.keep_on_top(False)
            self._context.settings.put(**{_GEOMETRY_KEY: self._context.window.saveGeometry()})

    def close(self) -> None:
        """Leave for good, and save what is to be remembered."""
        if self.shape is not Shape.WINDOW:
            self._owns_window = False
            self._shaper.withdraw()
        self.leave()
        self.preferences.save_changes()
        self._listen(False)

    async def _follow_as(self, shape: Shape) -> None:
        if self._capturer.can_resume:
            await self._capturer.resume()
        if not self._capturer.session:
            await self._capturer.live(follow=True)
        elif not self._capturer.session.following:
            self._capturer.toggle_following()
        self._apply_shape(shape)
        self._hint()

    def _refresh(self) -> None:
        session = self._capturer.session
        if self._follower and not (self._follower.session is session and session and session.following):
            self._stop_following()
        if session and session.following and not self._follower:
            self._start_following()
        self._refresh_controls()

    def _start_following(self) -> None:
        if not (session := self._capturer.session):
            return
        window = self._context.window
        if self._overview_before is None:
            self._overview_before, self._state.overview = self._state.overview, False
        else:  # It goes on from a frozen or a fixed picture, which the user may have zoomed.
            self.preferences.zoom = max(self._state.navigator.goal.scale, 1)
        if self._is_starting:
            self._is_starting, self._owns_window = False, True
            place_clear_of_pointer(window, self._context.settings.blob(_GEOMETRY_KEY), self.preferences.zoom)
            self._apply_shape(self.preferences.shape)
        elif not self._shaper.suits(session.monitors.values()):
            self._apply_shape(self.shape)
        self._follower = Follower(session, self._state.navigator, self.preferences, self._shaper, self._arrow)

    def _stop_following(self) -> None:
        if follower := self._follower:
            self._follower = None
            follower.stop()

    def _apply_shape(self, shape: Shape) -> None:
        if shape is Shape.WINDOW:
            self._shaper.restore()
            self._refresh_on_top()
        elif monitors := self._capturer.monitors:
            screen = pointed if (pointed := screen_near(QCursor.pos())) in monitors else next(iter(monitors))
            self._shaper.apply(shape, self.preferences.size, screen, monitors[screen])
        if self._follower:
            self._follower.start_afresh()
        self.changed.emit()

    def _leave_shape_for_controls(self) -> None:
        if not self._state.compact and self.shape is not Shape.WINDOW:
            self.choose_shape(Shape.WINDOW)
            self._state.compact = False

    def _refresh_on_top(self) -> None:
        if self._owns_window:
            self._shaper.keep_on_top(self.preferences.on_top)

    def _hint(self) -> None:
        if self.shape is Shape.LENS:
            self._context.banner.notify("To close the lens, run: crispzoom control quit")

    def _check_possible(self, shape: Shape) -> None:
        if shape is not Shape.WINDOW and (limitation := self._capturer.desktop.limitation):
            raise CrispZoomError(f"{limitation}, so there can be no lens and no strip; use `crispzoom live --pick`")

    def _refresh_controls(self) -> None:
        is_live, preferences = self.is_live, self.preferences
        self._colours.choose(is_live and preferences.inverted, is_live and preferences.high_contrast)
        self._listen(is_live)
        self.changed.emit()

    def _listen(self, wanted: bool) -> None:
        if wanted and not self._server:
            with self._context.tasks.reporting():
                self._server = ControlServer(self._actions(), self)
        elif self._server and not wanted:
            self._server.close()
            self._server = None

    def _actions(self) -> dict[str, Callable[[], object]]:
        preferences, window = self.preferences, self._context.window
        return {
            "zoom-in": partial(self._zoom_by, ZOOM_STEP),
            "zoom-out": partial(self._zoom_by, 1 / ZOOM_STEP),
            "freeze": self._capturer.toggle_frozen,
            "invert": lambda: setattr(preferences, "inverted", not preferences.inverted),
            "contrast": lambda: setattr(preferences, "high_contrast", not preferences.high_contrast),
            **{shape.value: partial(self.choose_shape, shape) for shape in Shape},
            "larger": partial(self.resize, 1),
            "smaller": partial(self.resize, -1),
            "quit": window.close,
            _MAKE_WAY: lambda: self.shape is Shape.WINDOW or window.close(),
        }

    def _zoom_by(self, factor: float) -> None:
        navigator = self._state.navigator
        navigator.zoom_by(max(factor, 1 / navigator.goal.scale) if self._overview_before is not None else factor)


def _ask_others_to_make_way() -> None:
    with suppress(CrispZoomError, OSError):
        for entry in control.entries():
            control.ask(entry, _MAKE_WAY)
