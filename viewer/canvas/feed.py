"""The pictures at hand for one layer, kept coming as the view or the source changes."""

from PySide6.QtCore import QObject, Signal

from engine.geometry import Rect
from engine.viewport import Point, Viewport
from viewer.canvas.pictures import Picture, PictureMaker, Request
from viewer.engine_link import EngineLink, Priority
from viewer.source import Source
from viewer.state import Kind, Layer, State

_PICTURES_KEPT = 3


class Feed(QObject):
    """Only the latest request waits. It takes over at the running one's next picture, so something always arrives."""

    changed = Signal()
    failed = Signal(Exception)

    def __init__(self, state: State, engine: EngineLink, layer: Layer, priority: Priority) -> None:
        super().__init__()
        self.layer = layer
        self.pictures: list[Picture] = []
        """Oldest first."""
        self.request: Request | None = None
        self._state, self._engine, self._priority = state, engine, priority
        self._maker = PictureMaker(layer, state.device)
        self._running: Request | None = None
        self._focus: Point | None = None

    @property
    def final(self) -> Picture | None:
        """The finished picture of the latest request, if it has come."""
        last = self.pictures[-1] if self.pictures else None
        return last if last and last.final and last.request == self.request else None

    @property
    def busy(self) -> bool:
        return self._running is not None

    def shows(self, source: Source | None) -> bool:
        return any(picture.request.source.continues(source) for picture in self.pictures)

    def show(self, view: Viewport, focus: Point | None = None) -> None:
        state, previous = self._state, self.request
        if state.source is None:
            return
        self.request, self._focus = Request(state.source, view), focus
        if self.layer.kind is not Kind.RESULT:
            self.request = Request(state.source, view, state.reference, state.choices.protocol)
        self.pictures = [picture for picture in self.pictures if self._still_useful(picture.request)]
        if self.request != previous and not self.final and not (self._running and self._still_useful(self._running)):
            self._start()

    def pause(self) -> None:
        """Stop working, but keep the pictures and the caches."""
        self._engine.cancel(self)
        self._running = self.request = None

    def _still_useful(self, old: Request) -> bool:
        new = self.request
        return bool(
            new and new.source.continues(old.source) and (new.reference, new.protocol) == (old.reference, old.protocol)
        )

    def _start(self) -> None:
        self._running = request = self.request
        if request:
            steps = self._maker.pictures(request, self._focus)
            self._engine.submit(self, self._priority, steps, self._receive, lambda error: self._fail(request, error))

    def _receive(self, picture: Picture) -> None:
        if self._running is None:
            return  # It was sent before a pause. Nothing will follow it, so it must not displace the final picture.
        if self._still_useful(picture.request):
            self.pictures = [*(old for old in self.pictures if old.final and not _covers(picture, old)), picture]
            del self.pictures[:-_PICTURES_KEPT]
        if self.request and picture.request is self._running:
            if picture.final:
                self._running = None
            # A new live frame alone cancels nothing: on a slow machine the still parts would never get their turn.
            if self.request != picture.request and (picture.final or self.request.view != picture.request.view):
                self._start()
        self.changed.emit()

    def _fail(self, request: Request, error: Exception) -> None:
        if request is self._running:
            self._running = None
            self.failed.emit(error)
            if self.request != request:
                self._start()
            self.changed.emit()


def _covers(new: Picture, old: Picture) -> bool:
    return new.final and new.request.view == old.request.view


def changed_since(old: Source, new: Source) -> list[Rect]:
    """Where an earlier live frame differs from the latest, in the earlier one's pixels."""
    from engine.render.changes import changed_rects

    dx, dy = new.corner[0] - old.corner[0], new.corner[1] - old.corner[1]
    if (shared := old.rect & new.rect.moved(dx, dy)).is_empty:
        return []
    changes = changed_rects(old.pixels[shared.slices], new.pixels[shared.moved(-dx, -dy).slices])
    return [change.moved(shared.left, shared.top) for change in changes]
