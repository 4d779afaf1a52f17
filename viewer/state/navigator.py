"""The navigator knows where the user is looking. All points and distances are in device pixels."""

from dataclasses import replace

from PySide6.QtCore import QEasingCurve, QObject, QVariantAnimation, Signal

from engine.geometry import Rect
from engine.viewport import MAX_ZOOM, Point, Viewport

ZOOM_STEP = 2 ** (1 / 3)
_GLIDE_MS = 120
_ALWAYS_VISIBLE = 48
_CLOSE_LOOK_SCALE = 2.0


class Navigator(QObject):
    """`view` is on screen, and glides to `goal`. The engine is asked for the goal at once, and so lands with it."""

    moved = Signal()
    goal_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.view = self.goal = self._start = Viewport(0, 0, 1, 1, 1, 1)
        self._image = Rect.of_size(1, 1)
        self._fitted = True
        self._glide = QVariantAnimation(self)
        self._glide.setStartValue(0.0)
        self._glide.setEndValue(1.0)
        self._glide.setDuration(_GLIDE_MS)
        self._glide.setEasingCurve(QEasingCurve.Type.OutCubic)
        self._glide.valueChanged.connect(self._glide_to)

    def set_image(self, image: Rect, keep_view: bool) -> None:
        resized, self._image = image != self._image, image
        if not keep_view or (self._fitted and resized):
            self.fit(glide=False)
        elif resized:
            self._go(self.goal, glide=False)

    def resize(self, width: int, height: int) -> None:
        """Resize the view. A fitted image stays fitted; otherwise the centre stays, to the pixel."""
        old = self.goal
        if (width, height) != (old.width, old.height):
            corner = ((old.width // 2 - width // 2), (old.height // 2 - height // 2))
            resized = old.cropped(Rect.of_size(max(1, width), max(1, height), *corner))
            self._go(self._fitting(resized) if self._fitted else resized, glide=False, fitted=self._fitted)

    def fit(self, glide: bool = True) -> None:
        self._go(self._fitting(self.goal), glide, fitted=True)

    def set_zoom(self, scale: float, glide: bool = True) -> None:
        """Zoom about the centre, with source pixels starting on device pixels, so that 100% is exact."""
        goal = self.goal
        self._go(_snapped(goal.placing(goal.to_source(goal.centre), goal.centre, scale)), glide)

    def zoom_by(self, factor: float, anchor: Point | None = None, glide: bool = True) -> None:
        """Zoom so that what is at `anchor` stays there. Zooming all the way out centres the image."""
        fit, anchor = self._fitting(self.goal), anchor or self.view.centre
        scale, least = min(self.goal.scale * factor, MAX_ZOOM), min(fit.scale, 1.0)
        if factor >= 1 or scale > least:
            self._go(self.goal.placing(self.view.to_source(anchor), anchor, scale), glide)
        elif least == fit.scale:
            self.fit()
        else:
            self._go(_snapped(fit.placing(fit.to_source(fit.centre), fit.centre, least)), glide=True)

    def pan_by(self, dx: int, dy: int, glide: bool = False) -> None:
        """Pan by whole pixels, so that the engine can keep what it has painted."""
        self._go(self.goal.cropped(self.goal.frame_rect.moved(dx, dy)), glide)

    def centre_on(self, source_point: Point) -> None:
        (u, v), (centre_u, centre_v) = self.goal.to_frame(source_point), self.goal.centre
        self.pan_by(round(u - centre_u), round(v - centre_v))

    def bring_into_view(self, source_rect: Rect) -> None:
        """Glide until the rectangle is in the middle. Zoom out if it would not fit, and in if it would be a speck."""
        goal = self.goal
        filling = min(goal.width / source_rect.width, goal.height / source_rect.height)
        scale = min(max(goal.scale, _CLOSE_LOOK_SCALE), 0.9 * filling)
        middle = (source_rect.left + source_rect.right) / 2, (source_rect.top + source_rect.bottom) / 2
        self._go(_snapped(goal.placing(middle, goal.centre, scale)), glide=True)

    def steer(self, view: Viewport, goal: Viewport) -> None:
        """Show `view` on the way to `goal`. This is for a caller that eases toward a goal that keeps moving."""
        self._glide.stop()
        old_view, old_goal = self.view, self.goal
        self.view, self.goal, self._fitted = view, goal, False
        if goal != old_goal:
            self.goal_changed.emit()
        if view != old_view:
            self.moved.emit()

    def _fitting(self, view: Viewport) -> Viewport:
        scale = min(view.width / self._image.width, view.height / self._image.height, MAX_ZOOM)
        return _snapped(view.placing((self._image.width / 2, self._image.height / 2), view.centre, scale))

    def _go(self, goal: Viewport, glide: bool, fitted: bool = False) -> None:
        self._glide.stop()
        self._start, self.goal, self._fitted = self.view, self._kept_in_sight(goal), fitted
        self.goal_changed.emit()
        if glide:
            self._glide.start()
        else:
            self._glide_to(1.0)

    def _kept_in_sight(self, view: Viewport) -> Viewport:
        def overshoot(start: int, end: int, frame: int) -> int:
            visible = min(_ALWAYS_VISIBLE, end - start, frame)
            return max(0, start - (frame - visible)) + min(0, end - visible)

        image = view.frame_over(self._image)
        dx, dy = overshoot(image.left, image.right, view.width), overshoot(image.top, image.bottom, view.height)
        return view.cropped(view.frame_rect.moved(dx, dy)) if dx or dy else view

    def _glide_to(self, share: float) -> None:
        """Corner and pixel pitch move in a straight line, which keeps the point under the pointer still."""
        start, goal = self._start, self.goal
        ends = ((start.x, goal.x), (start.y, goal.y), (1 / start.scale, 1 / goal.scale))
        x, y, pitch = (first + (last - first) * share for first, last in ends)
        self.view = goal if share >= 1 else replace(goal, x=x, y=y, scale_x=1 / pitch, scale_y=1 / pitch)
        self.moved.emit()


def _snapped(view: Viewport) -> Viewport:
    return replace(view, x=round(view.x * view.scale) / view.scale, y=round(view.y * view.scale) / view.scale)
