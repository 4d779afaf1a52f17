"""The canvas is the main view. It asks for the pictures of what is in sight, and paints them."""

import math

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.geometry import Rect
from engine.viewport import Point, Viewport
from viewer.canvas import annotations
from viewer.canvas.overlay import Overlay, Pane
from viewer.canvas.overview import Overview
from viewer.canvas.painting import device_size, in_device_pixels, paint_backdrop, paint_rendition
from viewer.canvas.renderer import Renderer
from viewer.engine_link import EngineLink, Priority
from viewer.qt_images import qrect
from viewer.state.rendition import BICUBIC, REFERENCE, Kind, Rendition
from viewer.state.source import Source
from viewer.state.state import State

_RENDERERS_KEPT = 5
"""Renditions that were shown lately keep their pictures and caches, so that flipping between them is instant."""


class Canvas(QWidget):
    changed = Signal()
    """A picture arrived, or another was asked for."""
    painted = Signal()
    pointer_moved = Signal()
    failed = Signal(Exception)

    def __init__(self, state: State, engine: EngineLink) -> None:
        super().__init__()
        self._state, self._engine = state, engine
        self._renderers: dict[Rendition, Renderer] = {}
        self._source: Source | None = None
        self.shown: list[Renderer] = []
        """Each pane has its renderer here, from left to right."""
        self._behind: Renderer | None = None
        """This renders the version that is not on show, once the view is final, so that a flip is sharp at once."""
        self.pointer: Point | None = None
        """The pointer's position is in device pixels, and is None while the pointer is elsewhere."""
        self._overlays: list[Overlay] = []
        self._overview = Overview(state, self)
        self.setAccessibleName("Image")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 90)
        state.changed.connect(self._request_pictures)
        state.navigator.goal_changed.connect(self._request_pictures)
        state.navigator.moved.connect(self._refresh)

    @property
    def is_final(self) -> bool:
        navigator = self._state.navigator
        is_done = all(renderer.final or renderer.problem for renderer in self.shown)
        return bool(self.shown) and navigator.view == navigator.goal and is_done

    @property
    def is_busy(self) -> bool:
        return self._state.navigator.view != self._state.navigator.goal or any(renderer.busy for renderer in self.shown)

    @property
    def is_plain(self) -> bool:
        """Whether the chosen method fills the view, with no wipe, no difference and no key held."""
        is_altered = any(overlay.alters_picture() for overlay in self._overlays)
        return self.renditions() == (self._of_source(Rendition(self._state.method)),) and not is_altered

    @property
    def focus_point(self) -> Point:
        """This is the pointer's position or, for keyboard users, the middle of the view while the pointer is away."""
        return self.pointer or self._state.navigator.view.centre

    def add_overlay(self, overlay: Overlay) -> None:
        self._overlays.append(overlay)
        overlay.changed.connect(self._request_pictures)

    def panes(self) -> tuple[Pane, ...]:
        """Return what fills the canvas, from left to right."""
        state = self._state
        if state.held and (state.reference or state.held != REFERENCE):
            return (Pane(self._of_source(state.held)),)
        panes: tuple[Pane, ...] = (Pane(self._of_source(Rendition(state.method))),)
        for overlay in self._overlays:
            panes = overlay.arrange(panes)
        return tuple(map(_as_error, panes)) if state.errors and state.reference else panes

    def renditions(self) -> tuple[Rendition, ...]:
        return tuple(pane.rendition for pane in self.panes())

    def rendition_at(self, point: Point) -> Rendition:
        view, panes = self._state.navigator.view, self.panes()
        return next((pane for pane in panes if point[0] < pane.frame_rect(view).right), panes[-1]).rendition

    def source_at(self, point: Point) -> Source | None:
        """Return the source, unless the other version is what shows at that point."""
        return self.rendition_at(point).version or self._state.source

    def to_device(self, position: QPointF) -> Point:
        """Turn a position in Qt's logical pixels into device pixels."""
        return position.x() * self.devicePixelRatio(), position.y() * self.devicePixelRatio()

    def point_at(self, point: Point | None) -> None:
        self.pointer = point
        self.pointer_moved.emit()

    def pixel_under_pointer(self) -> tuple[int, int] | None:
        """Return the source pixel at the focus point, if there is one."""
        x, y = map(math.floor, self._state.navigator.view.to_source(self.focus_point))
        return (x, y) if self._state.image_rect.contains(x, y) else None

    def snapshot(self, source_rect: Rect | None = None) -> QImage:
        """Paint `snapshot_rect` of the view, with its alpha and legends but without the grid, marks or map."""
        view = self._state.navigator.view
        image = QImage(view.width, view.height, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            self._paint_panes(painter, view)
            painter.scale(self.devicePixelRatio(), self.devicePixelRatio())
            painter.setFont(self.font())
            if not self.is_plain:
                self._paint_legends(painter)
        return image.copy(qrect(self.snapshot_rect(source_rect)))

    def snapshot_rect(self, source_rect: Rect | None = None) -> Rect:
        """Return the part of the view over `source_rect`, or else over the image. A view with legends is whole."""
        view = self._state.navigator.view
        if source_rect:
            return view.frame_over(source_rect) & view.frame_rect
        return self.image_rect() if self.is_plain else view.frame_rect

    def image_rect(self) -> Rect:
        state, view = self._state, self._state.navigator.view
        return view.frame_over(state.image_rect) & view.frame_rect if state.source else view.frame_rect

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange, QEvent.Type.Show):
            self._state.navigator.resize(*device_size(self))
            self._request_pictures()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        source, view = self._state.source, self._state.navigator.view
        if source is None:
            return
        with QPainter(self) as painter:
            with in_device_pixels(painter):
                for pane in self.panes():  # Each also paints all to its right, so that no pixel at the edge is missed.
                    painter.setClipRect(qrect(view.frame_rect.grown(1)._replace(left=pane.frame_rect(view).left)))
                    paint_backdrop(painter, pane.rendition.version or source, view, self.palette().dark().color())
                painter.setClipping(False)
                self._paint_panes(painter, view)
                if self._state.pixel_grid and view.scale >= annotations.GRID_FROM_SCALE:
                    annotations.paint_pixel_grid(painter, view, self._state.image_rect)
                for overlay in self._overlays:
                    painter.save()
                    overlay.paint(painter, view)
                    painter.restore()
            self._paint_legends(painter)
        self.painted.emit()

    def _paint_legends(self, painter: QPainter) -> None:
        state, renditions = self._state, self.renditions()
        for overlay in self._overlays:
            painter.save()
            overlay.paint_legend(painter)
            painter.restore()
        if state.held and renditions == (self._of_source(state.held),):
            annotations.paint_label(
                painter, state.title_of(state.held), QPointF(annotations.MARGIN, annotations.MARGIN)
            )
        if any(rendition.kind is Kind.ERROR for rendition in renditions):
            annotations.paint_colour_scale(painter, self.height(), "luma" if state.protocol.luma else "RGB")

    def _paint_panes(self, painter: QPainter, view: Viewport) -> None:
        for renderer, pane in zip(self.shown, self.panes(), strict=False):
            paint_rendition(painter, renderer, view, pane.frame_rect(view))
            if renderer.problem:
                annotations.paint_problem(painter, renderer.problem, pane.frame_rect(view), self)
        for overlay in self._overlays:
            painter.save()
            overlay.paint_picture(painter, view)
            painter.restore()

    def _of_source(self, rendition: Rendition) -> Rendition:
        """Name the version on show, so that after a flip each version still has its own renderer and pictures."""
        return rendition._replace(version=self._state.still) if self._state.versions else rendition

    def _request_pictures(self) -> None:
        state, source, goal = self._state, self._state.source, self._state.navigator.goal
        if source is None or not self.isVisible():
            return
        self._behind = None
        # Up to scale 1 every method but a result image gives the same area average, which needs no network loaded.
        renditions = [
            rendition._replace(method=BICUBIC.method)
            if goal.scale <= 1 and state.only_enlarges(rendition)
            else rendition
            for rendition in self.renditions()
        ]
        behind = renditions[0]._replace(version=state.other_version) if state.versions else None
        for age, (rendition, renderer) in enumerate(reversed(list(self._renderers.items()))):
            is_stale = rendition.version not in (state.versions or [None]) or not (
                rendition.version or source.continues(self._source)
            )
            is_due = rendition == behind and renderer.request and renderer.request.view == goal
            if is_stale or not (rendition in renditions or is_due):
                renderer.pause()
                if is_stale or age >= _RENDERERS_KEPT:
                    self._renderers.pop(rendition).deleteLater()
        self._behind = self._renderer(behind) if behind else None
        is_next_frame = source is not self._source and source.continues(self._source)
        self._source, self.shown = source, [self._renderer(rendition) for rendition in renditions]
        for renderer in self.shown:
            renderer.show(goal, self.pointer)
        if not is_next_frame or any(renderer.shown_source is source for renderer in self.shown):
            self._refresh()  # A live frame that waits for its picture has nothing new to paint.

    def _renderer(self, rendition: Rendition) -> Renderer:
        if (renderer := self._renderers.pop(rendition, None)) is None:
            renderer = Renderer(self._state, self._engine, rendition, Priority.MAIN_VIEW, self)
            renderer.changed.connect(self._refresh)
            renderer.failed.connect(self.failed)
        self._renderers[rendition] = renderer
        return renderer

    def _refresh(self) -> None:
        if self._behind and self._behind.request is None and self.is_final:
            self._behind.show(self._state.navigator.goal, self.pointer)
        self._overview.follow(self)
        self.update()
        self.changed.emit()


def _as_error(pane: Pane) -> Pane:
    """Turn a pane of a method's result into one of its error. The reference has no error, and stays."""
    return pane if pane.rendition == REFERENCE else pane._replace(rendition=pane.rendition._replace(kind=Kind.ERROR))
