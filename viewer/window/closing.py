"""Keeps the window open until an export has finished."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from viewer.context import Context
from viewer.files.exporting import Exporter


class CloseGuard(QObject):
    """A request to close that had to wait holds only for the export and the image that were there when it was made."""

    def __init__(self, context: Context, exporter: Exporter, image_is_coming: Callable[[], bool]) -> None:
        super().__init__(context.window)
        self._context, self._exporter, self._image_is_coming = context, exporter, image_is_coming
        self._waiting = False
        exporter.finished.connect(self._close_if_waiting)
        exporter.abandoned.connect(self.stay_open)
        context.state.image_replaced.connect(self.stay_open)

    def allows_closing(self) -> bool:
        """Return whether the window may close now. During an export, only a second request closes it."""
        if self._waiting or not self._exporter.under_way:
            return True
        self._waiting = True
        self._context.banner.complain(
            "CrispZoom will close when the export is done. Close it again to give the export up."
        )
        return False

    def stay_open(self) -> None:
        self._waiting = False

    def _close_if_waiting(self) -> None:
        if self._waiting and not self._image_is_coming():
            self._context.window.close()
        self.stay_open()
