"""Keeps the state supplied with each folder's result for the image on show."""

from PySide6.QtCore import QObject, QTimer

from viewer.compare.results import match_alone, matcher_for_set, read_result
from viewer.context import Context
from viewer.state.result import Match

_POLL_MS = 2000
"""The folders are looked at again this often, since a run that is still going may write or replace a result."""


class ResultLoader(QObject):
    """Results are decoded one at a time on a file thread, the main view's first."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self._state, self._tasks = context.state, context.tasks
        self._polling = QTimer(self)
        self._polling.timeout.connect(self._poll)
        state = self._state
        for signal in (
            state.source_changed,
            state.reference_changed,
            state.versions_changed,
            state.image_set_changed,
            state.folders_changed,
        ):
            signal.connect(self._restart)

    def _restart(self) -> None:
        self._tasks.cancel(self)
        if self._state.folders and self._state.can_have_results:
            self._tasks.start(self._load(), key=self)
            self._polling.start(_POLL_MS)
        else:
            self._polling.stop()

    def _poll(self) -> None:
        if not self._tasks.is_running(self):
            self._restart()

    async def _load(self) -> None:
        """This is cancelled at any change of the image, so what it reads is always the present one's."""
        state = self._state
        still, reference, image_set, entry = state.still, state.reference, state.image_set, state.entry
        if still is None or (image := still.origin) is None:
            return

        def find(folder: str) -> Match:
            if image_set and entry and entry.reference:
                return matcher_for_set(folder, image_set)(entry.reference)
            return match_alone(folder, image, reference)

        for folder in sorted(filter(state.folders.__contains__, state.columns), key=lambda each: each != state.method):
            match, old = await self._tasks.in_thread(find, folder), state.results.get(folder)
            if old is None or old.match != match:
                result = await self._tasks.in_thread(read_result, match, still, reference)
                state.results = {**state.results, folder: result}
