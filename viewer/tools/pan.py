"""Pans and zooms by the pointer, the trackpad and the keys."""

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication, QInputDevice, QNativeGestureEvent, QWheelEvent

from engine.viewport import Point
from viewer.state.navigator import ZOOM_STEP
from viewer.tools.tool import Drag, Tool
from viewer.ui.commands import ARROW_KEYS, Command, Commands, Menu, Section

_NOTCH = 120
_KEY_PAN_PIXELS = 80


class PanTool(Tool):
    pointer_help: ClassVar[Mapping[str, str]] = {
        "Wheel, pinch": "Zoom about the pointer",
        "Drag, two fingers": "Pan",
        "Middle button": "Pan, with any tool",
    }

    def commands(self) -> Commands:
        navigator = self.state.navigator

        def has_image() -> bool:
            return self.state.source is not None

        def zoom(name: str, text: str, factor: float, keys: tuple[str, ...]) -> Command:
            run = partial(navigator.zoom_by, factor)
            return Command(name, text, run, keys, has_image, toolbar="icon", repeats=True)

        def pan(key: str) -> Command:
            dx, dy = (_KEY_PAN_PIXELS * step for step in ARROW_KEYS[key])
            way, run = key.lower(), partial(navigator.pan_by, dx, dy, glide=True)
            return Command(f"pan-{way}", f"Pan {way}", run, (key,), has_image, repeats=True, needs_canvas_focus=True)

        return {
            Section.NAVIGATE: [
                zoom("zoom-out", "Zoom &out", 1 / ZOOM_STEP, ("-", "Ctrl+-")),
                zoom("zoom-in", "Zoom &in", ZOOM_STEP, ("+", "=", "Ctrl++", "Ctrl+=")),
                Command("fit", "&Fit", navigator.fit, ("F", "Ctrl+0"), has_image, toolbar="icon"),
                Command("actual", "&100%", partial(navigator.set_zoom, 1), ("Ctrl+1",), has_image, toolbar="icon"),
                Menu("&Pan", [pan(key) for key in ARROW_KEYS]),
            ]
        }

    def drag_from(self, point: Point, modifiers: Qt.KeyboardModifier) -> Drag:
        last = point

        def move(to: Point) -> None:
            nonlocal last
            self.state.navigator.pan_by(round(last[0]) - round(to[0]), round(last[1]) - round(to[1]))
            last = to

        return Drag(move, Qt.CursorShape.ArrowCursor, Qt.CursorShape.ClosedHandCursor)

    def context_menu(self, point: Point) -> list[str]:
        return ["fit", "actual"]

    def scroll(self, event: QWheelEvent | QNativeGestureEvent, point: Point) -> bool:
        if isinstance(event, QWheelEvent):
            self._wheel(event, point)
        elif event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.state.navigator.zoom_by(max(0.1, 1 + event.value()), point, glide=False)
        else:
            return False
        return True

    def _wheel(self, event: QWheelEvent, point: Point) -> None:
        """Zoom by the wheel, and pan by two fingers on a trackpad. A pinch that arrives as Ctrl and a scroll zooms."""
        on_trackpad = _is_from_trackpad(event)
        if on_trackpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            distance = event.angleDelta() / 2 if event.pixelDelta().isNull() else event.pixelDelta()
            dx, dy = self.canvas.to_device(QPointF(distance))
            self.state.navigator.pan_by(-round(dx), -round(dy))
        elif notches := event.angleDelta().y() / _NOTCH:
            self.state.navigator.zoom_by(ZOOM_STEP**notches, point, glide=not on_trackpad)


def _is_from_trackpad(event: QWheelEvent) -> bool:
    """Tell fingers from a wheel. A scroll by fingers has phases, except on X11, where only the device tells.

    Wayland and XWayland merge all pointers into one device that Qt calls a touchpad, so there the device tells nothing.
    """
    is_merged = QGuiApplication.platformName().startswith("wayland") or event.device().name().startswith("xwayland")
    is_touchpad = event.deviceType() == QInputDevice.DeviceType.TouchPad and not is_merged
    return is_touchpad or event.phase() != Qt.ScrollPhase.NoScrollPhase
