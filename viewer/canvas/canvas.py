"""The main view."""

import math

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.geometry import Rect
from engine.viewport import Viewport
from viewer.canvas import overlays
from viewer.canvas.feed import Feed
from viewer.canvas.gestures import Gestures
from viewer.canvas.overview import Overview
from viewer.canvas.painting import device_size, in_device_pixels, paint_backdrop, paint_layer
from viewer.engine_link import EngineLink, Priority
from viewer.qt_images import qrect
from viewer.source import Source
from viewer.state import Kind, Layer, State

_FEEDS_KEPT = 5
"""Layers that were shown lately keep their pictures and caches, so that flipping between them is instant."""


class Canvas(QWidget):
    changed = Signal()
    """A picture arrived, or another was asked for."""
    painted = Signal()
    failed = Signal(Exception)

    def __init__(self, state: State, engine: EngineLink) -> None:
        super().__init__()
        self._state, self._engine = state, engine
        self._feeds: dict[Layer, Feed] = {}
        self._source: Source | None = None
        self.shown: list[Feed] = []
        self.gestures = Gestures(state, self)
        self._overview = Overview(state, self)
        self.setAccessibleName("Image")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 90)
        state.changed.connect(self._ask)
        state.navigator.goal_changed.connect(self._ask)
        state.navigator.moved.connect(self._refresh)

    @property
    def is_final(self) -> bool:
        navigator = self._state.navigator
        return bool(self.shown) and navigator.view == navigator.goal and all(feed.final for feed in self.shown)

    @property
    def is_busy(self) -> bool:
        return self._state.navigator.view != self._state.navigator.goal or any(feed.busy for feed in self.shown)

    @property
    def is_plain(self) -> bool:
        """Whether the chosen method fills the view, with no wipe, no difference and no key held."""
        return self._state.layers() == (Layer(self._state.choices.method),)

    def pixel_under_pointer(self) -> tuple[int, int] | None:
        """The source pixel; the one at the centre while the pointer is elsewhere, for those who use the keyboard."""
        source, view = self._state.source, self._state.navigator.view
        x, y = map(math.floor, view.to_source(self.gestures.pointer or view.centre))
        return (x, y) if source and 0 <= x < source.rect.width and 0 <= y < source.rect.height else None

    def colour_under_pointer(self) -> str:
        """The reference's colour where the reference is showing, and otherwise the source's, as `#RRGGBB[AA]`.

        It is never a colour that a method made up, and it is empty where there is no image.
        """
        state, view, layers = self._state, self._state.navigator.view, self._state.layers()
        if state.source is None:
            return ""
        point, pixels = self.gestures.pointer or view.centre, state.source.pixels
        layer = layers[0] if point[0] < round(state.choices.wipe_share * view.width) else layers[-1]
        if state.reference and layer.kind is Kind.REFERENCE:
            view, pixels = state.reference.own_view(view), state.reference.pixels
        x, y = map(math.floor, view.to_source(point))
        is_inside = 0 <= x < pixels.shape[1] and 0 <= y < pixels.shape[0]
        return "#" + pixels[y, x].tobytes().hex().upper() if is_inside else ""

    def snapshot(self, source_rect: Rect | None = None) -> QImage:
        """`snapshot_rect` of the view, with its alpha and legends, but without the grid, the selection or the map."""
        view = self._state.navigator.view
        image = QImage(view.width, view.height, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            self._paint_layers(painter, view)
            painter.scale(self.devicePixelRatio(), self.devicePixelRatio())
            painter.setFont(self.font())
            self._paint_legends(painter)
        return image.copy(qrect(self.snapshot_rect(source_rect)))

    def snapshot_rect(self, source_rect: Rect | None = None) -> Rect:
        """The part of the view over `source_rect`, or else over the image. A view that needs its legends is whole."""
        view = self._state.navigator.view
        if source_rect:
            return view.frame_over(source_rect) & view.frame_rect
        return self.image_rect() if self.is_plain else view.frame_rect

    def image_rect(self) -> Rect:
        source, view = self._state.source, self._state.navigator.view
        return view.frame_over(source.rect) & view.frame_rect if source else view.frame_rect

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange, QEvent.Type.Show):
            self._state.navigator.resize(*device_size(self))
            self._ask()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        source, choices, view = self._state.source, self._state.choices, self._state.navigator.view
        if source is None:
            return
        with QPainter(self) as painter:
            with in_device_pixels(painter):
                paint_backdrop(painter, source, view, self.palette().dark().color())
                self._paint_layers(painter, view)
                if choices.pixel_grid and view.scale >= overlays.GRID_FROM_SCALE:
                    overlays.paint_pixel_grid(painter, view, source.rect)
                if choices.selection:
                    overlays.paint_selection(painter, view, choices.selection)
            self._paint_legends(painter)
        self.painted.emit()

    def _paint_legends(self, painter: QPainter) -> None:
        layers, choices = self._state.layers(), self._state.choices
        if len(layers) == 2:
            overlays.paint_wipe(
                painter, choices.wipe_share * self.width(), self.height(), (layers[0].title, layers[1].title)
            )
        elif layers[0] == choices.held:
            overlays.paint_label(painter, layers[0].title, QPointF(12, 12))
        if any(layer.kind is Kind.ERROR for layer in layers):
            overlays.paint_colour_scale(painter, self.height(), "luma" if choices.protocol.luma else "RGB")

    def _paint_layers(self, painter: QPainter, view: Viewport) -> None:
        cuts = [0, *[round(self._state.choices.wipe_share * view.width)] * (len(self.shown) - 1), view.width]
        for feed, left, right in zip(self.shown, cuts, cuts[1:], strict=False):
            paint_layer(painter, feed, view, Rect(left, 0, right, view.height))

    def _ask(self) -> None:
        source, goal = self._state.source, self._state.navigator.goal
        if source is None or not self.isVisible():
            return
        # Up to scale 1 every method but a result image gives the same area average, which needs no network loaded.
        layers = [
            Layer("bicubic") if goal.scale <= 1 and layer.only_enlarges else layer for layer in self._state.layers()
        ]
        kept = _FEEDS_KEPT if source.continues(self._source) else 0
        for age, layer in enumerate(reversed(list(self._feeds))):
            if layer not in layers or not kept:
                self._feeds[layer].pause()
                if age >= kept:
                    del self._feeds[layer]
        self._source, self.shown = source, [self._feed(layer) for layer in layers]
        for feed in self.shown:
            feed.show(goal, self.gestures.pointer)
        self._refresh()

    def _feed(self, layer: Layer) -> Feed:
        if (feed := self._feeds.pop(layer, None)) is None:
            feed = Feed(self._state, self._engine, layer, Priority.MAIN_VIEW)
            feed.changed.connect(self._refresh)
            feed.failed.connect(self.failed)
        self._feeds[layer] = feed
        return feed

    def _refresh(self) -> None:
        self._overview.follow(self)
        self.update()
        self.changed.emit()
