"""What the wheel, the buttons and the trackpad do on the canvas."""

import math
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QGuiApplication, QInputDevice, QMouseEvent, QNativeGestureEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from engine.geometry import Rect
from engine.viewport import Point
from viewer.navigator import ZOOM_STEP
from viewer.state import State

_NOTCH = 120
_WIPE_GRIP = 14


class Gestures(QObject):
    pointer_moved = Signal()

    def __init__(self, state: State, canvas: QWidget) -> None:
        super().__init__(canvas)
        self.pointer: Point | None = None
        """In device pixels, while it is over the canvas."""
        self._state, self._navigator, self._canvas = state, state.navigator, canvas
        self._drag: Callable[[Point], None] | None = None
        canvas.setMouseTracking(True)
        canvas.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent):
            self._wheel(event)
        elif isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._navigator.zoom_by(max(0.1, 1 + event.value()), self._point(event.position()), glide=False)
        elif isinstance(event, QMouseEvent):
            self._mouse(event)
        else:
            if event.type() == QEvent.Type.Leave:
                self._point_at(None)
            return False
        return True

    def _wheel(self, event: QWheelEvent) -> None:
        """Two fingers on a trackpad pan. Where a pinch arrives as Ctrl and a scroll, it zooms."""
        self._point_at(point := self._point(event.position()))
        on_trackpad = _is_from_trackpad(event)
        if on_trackpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            dx, dy = self._point(QPointF(event.angleDelta() / 2 if event.pixelDelta().isNull() else event.pixelDelta()))
            self._navigator.pan_by(-round(dx), -round(dy))
        elif notches := event.angleDelta().y() / _NOTCH:
            self._navigator.zoom_by(ZOOM_STEP**notches, point, glide=not on_trackpad)

    def _mouse(self, event: QMouseEvent) -> None:
        self._point_at(point := self._point(event.position()))
        on_wipe = len(self._state.layers()) == 2 and (
            abs(event.position().x() - self._state.choices.wipe_share * self._canvas.width()) <= _WIPE_GRIP
        )
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            if event.type() == QEvent.Type.MouseButtonRelease:
                self._drag = None
            elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._drag = self._selecting(point)
            else:
                self._drag = self._wiping if on_wipe else self._panning(point)
        elif self._drag and event.buttons():
            self._drag(point)
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._canvas.setCursor(Qt.CursorShape.CrossCursor)
        elif on_wipe:
            self._canvas.setCursor(Qt.CursorShape.SplitHCursor)
        else:
            self._canvas.setCursor(Qt.CursorShape.ClosedHandCursor if self._drag else Qt.CursorShape.ArrowCursor)

    def _panning(self, start: Point) -> Callable[[Point], None]:
        last = start

        def drag(point: Point) -> None:
            nonlocal last
            self._navigator.pan_by(round(last[0]) - round(point[0]), round(last[1]) - round(point[1]))
            last = point

        return drag

    def _selecting(self, start: Point) -> Callable[[Point], None]:
        first = self._source_pixel(start)

        def drag(point: Point) -> None:
            if source := self._state.source:
                selection = (first | self._source_pixel(point)) & source.rect
                self._state.choose(selection=None if selection.is_empty else selection)

        return drag

    def _wiping(self, point: Point) -> None:
        self._state.choose(wipe_share=min(max(point[0] / self._navigator.view.width, 0), 1))

    def _source_pixel(self, point: Point) -> Rect:
        return Rect.of_size(1, 1, *map(math.floor, self._navigator.view.to_source(point)))

    def _point(self, position: QPointF) -> Point:
        ratio = self._canvas.devicePixelRatio()
        return position.x() * ratio, position.y() * ratio

    def _point_at(self, point: Point | None) -> None:
        self.pointer = point
        self.pointer_moved.emit()


def _is_from_trackpad(event: QWheelEvent) -> bool:
    """A scroll by fingers has phases, except on X11, where only the device tells.

    Wayland and XWayland merge all pointers into one device that Qt calls a touchpad, so there the device tells nothing.
    """
    is_merged = QGuiApplication.platformName().startswith("wayland") or event.device().name().startswith("xwayland")
    is_touchpad = event.deviceType() == QInputDevice.DeviceType.TouchPad and not is_merged
    return is_touchpad or event.phase() != Qt.ScrollPhase.NoScrollPhase
