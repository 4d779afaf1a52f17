"""Keeps one rendition's pictures coming from the engine as the view or the source changes."""

from PySide6.QtCore import QObject, QTimer, QVariantAnimation, Signal

from engine.geometry import Rect
from engine.methods import preview_of
from engine.viewport import Point, Viewport
from viewer.canvas.pictures import Picture, PictureMaker, Request, Stage
from viewer.canvas.previews import PreviewingMaker
from viewer.engine_link import EngineLink, Priority
from viewer.state.rendition import Kind, Rendition
from viewer.state.source import LiveFrame, Source
from viewer.state.state import State

_PICTURES_KEPT = 3
_FADE_MILLISECONDS = 150
LATE_MILLISECONDS = 100
"""A live frame waits this long for its picture, and is then shown as a plain resample."""


class Renderer(QObject):
    """Asks the engine for one rendition's pictures, and holds the last few. It belongs to the GUI thread.

    Only the latest request waits. It takes over at the running one's next picture, so something always arrives.
    """

    changed = Signal()
    failed = Signal(Exception)

    def __init__(
        self, state: State, engine: EngineLink, rendition: Rendition, priority: Priority, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.rendition = rendition
        self.pictures: list[Picture] = []
        """The pictures at hand are in the order in which they came."""
        self.request: Request | None = None
        self._state, self._engine, self._priority = state, engine, priority
        preview = rendition.kind is Kind.RESULT and priority is Priority.MAIN_VIEW and preview_of(rendition.method)
        self._maker = (
            PreviewingMaker(rendition, preview, state.device) if preview else PictureMaker(rendition, state.device)
        )
        self._running: Request | None = None
        self._has_preview = False
        """Whether the running request has filled the frame with a preview, so that it need not be waited for."""
        self.fading: Picture | None = None
        """This final picture is fading in over its preview, and joins `pictures` when it is opaque."""
        self._fade = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_FADE_MILLISECONDS)
        self._fade.valueChanged.connect(self.changed)
        self._fade.finished.connect(self._end_fade)
        self._focus: Point | None = None
        self._is_late = False
        """Whether live pictures take too long to wait for. That holds until one comes in time, so nothing flickers."""
        self._patience = QTimer(self, singleShot=True, interval=LATE_MILLISECONDS)
        self._patience.timeout.connect(self._stop_waiting)

    @property
    def final(self) -> Picture | None:
        """This is the finished picture of the latest request, if it has come."""
        last = self.pictures[-1] if self.pictures else None
        return last if last and last.final and last.request == self.request else None

    @property
    def shown_source(self) -> Source | None:
        """The source to paint. A live frame is held back until its picture is ready, unless that is late."""
        source = self.request.source if self.request else None
        is_waiting = isinstance(source, LiveFrame) and self.pictures and not self._is_late
        return self.pictures[-1].request.source if is_waiting else source

    @property
    def problem(self) -> str:
        """This says why there will be no picture, if the method is a folder without a result for the source."""
        return self._state.problem_of(self.rendition.method)

    @property
    def busy(self) -> bool:
        is_being_read = self._state.runnable(self.rendition.method) is None and not self.problem
        return self._running is not None or self.fading is not None or is_being_read

    @property
    def fading_opacity(self) -> float:
        return float(self._fade.currentValue())

    def shows(self, source: Source | None) -> bool:
        return any(picture.request.source.continues(source) for picture in self.pictures)

    def show(self, view: Viewport, focus: Point | None = None) -> None:
        state, previous = self._state, self.request
        if (source := self.rendition.version or state.source) is None:
            return
        if (method := state.runnable(self.rendition.method)) is None:
            self.pause()
            self.request, self.pictures = Request(source, view), []  # A plain resample stands in for the result.
            self.changed.emit()
            return
        digest, result = state.digests.get(self.rendition.method), None if isinstance(method, str) else method
        self.request, self._focus = Request(source, view, digest=digest, result=result), focus
        if self.rendition.kind is not Kind.RESULT:
            self.request = Request(source, view, state.reference, state.protocol, digest, result)
        if self.request != previous:
            self._end_fade()
        self.pictures = [picture for picture in self.pictures if self._still_useful(picture.request)]
        if self.shown_source is not self.request.source and not self._patience.isActive():
            self._patience.start()
        worth_waiting = self._running and self._still_useful(self._running) and not self._has_preview
        if self.request != previous and not self.final and not worth_waiting:
            self._start()

    def pause(self) -> None:
        """Stop working, but keep the pictures and the caches."""
        self._engine.cancel(self)
        self._end_fade()
        self._running = self.request = None

    def _still_useful(self, old: Request) -> bool:
        return bool(self.request and self.request.continues(old))

    def _start(self) -> None:
        self._running = request = self.request
        self._has_preview = False
        if request:
            steps = self._maker.pictures(request, self._focus)
            self._engine.submit(self, self._priority, steps, self._receive, lambda error: self._fail(request, error))

    def _receive(self, picture: Picture) -> None:
        if self._running is None:
            return  # It was sent before a pause. Nothing will follow it, so it must not displace the final picture.
        if self._still_useful(picture.request):
            if picture.ready == (picture.view.frame_rect,):
                self._take(picture)
                self._note_whole(picture)
            elif self._is_late or picture.final or picture.request.source is self.shown_source:
                self._take(picture)
        if self.request and picture.request is self._running:
            self._has_preview = picture.stage is Stage.PREVIEW
            if picture.final:
                self._running = None
            # A new live frame alone cancels nothing: on a slow machine the still parts would never get their turn.
            may_yield = picture.stage is not Stage.PART or self.request.view != picture.request.view
            if self.request != picture.request and may_yield:
                self._start()
        self.changed.emit()

    def _note_whole(self, picture: Picture) -> None:
        """Start the wait for the next live frame's picture, if there is such a frame."""
        is_behind = self.request is not None and picture.request.source is not self.request.source
        self._is_late = self._is_late and is_behind and not self._patience.isActive()
        if is_behind:
            self._patience.start()
        else:
            self._patience.stop()

    def _stop_waiting(self) -> None:
        self._is_late = True
        self.changed.emit()

    def _take(self, picture: Picture) -> None:
        """Keep a new picture, fading it in over its preview. A transparent one would show that through itself."""
        self._end_fade()
        previewed = any(old.request is picture.request and old.method != picture.method for old in self.pictures)
        if previewed and picture.request == self.request and picture.request.source.pixels.shape[2] == 3:
            self.fading = picture
            self._fade.start()
        else:
            self._add(picture)

    def _end_fade(self) -> None:
        if picture := self.fading:
            self.fading = None
            self._fade.stop()
            self._add(picture)
            self.changed.emit()

    def _add(self, picture: Picture) -> None:
        """Keep a picture. A live view trails its goal, so there earlier previews are of use too."""
        is_live = isinstance(picture.request.source, LiveFrame)
        useful = (old for old in self.pictures if old.final or (is_live and old.stage is Stage.PREVIEW))
        self.pictures = [*(old for old in useful if not _covers(picture, old)), picture]
        del self.pictures[: -_PICTURES_KEPT - is_live]

    def _fail(self, request: Request, error: Exception) -> None:
        if request is self._running:
            self._running = None
            self.failed.emit(error)
            if self.request != request:
                self._start()
            self.changed.emit()


def _covers(new: Picture, old: Picture) -> bool:
    return new.final and new.request.view == old.request.view


def changed_since(old: LiveFrame, new: LiveFrame, source_rect: Rect) -> list[Rect]:
    """Find where a part of an earlier live frame differs from a later frame, in the earlier one's pixels."""
    from engine.render.changes import changed_rects

    dx, dy = new.corner[0] - old.corner[0], new.corner[1] - old.corner[1]
    if (shared := source_rect & old.rect & new.rect.moved(dx, dy)).is_empty:
        return []
    changes = changed_rects(old.pixels[shared.slices], new.pixels[shared.moved(-dx, -dy).slices])
    return [change.moved(shared.left, shared.top) for change in changes]
