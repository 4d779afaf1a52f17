"""Shows a rendition, such as the raw pixels, for only as long as its key is down."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from viewer.state.rendition import Rendition
from viewer.state.state import State

_GLANCE_MS = 1500


class KeyHold(QObject):
    """A menu has no key to let go of, so a rendition that is chosen there shows for a moment."""

    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(window)
        self._state = state
        self._pressed_key: int | None = None
        self._holding_key: int | None = None
        self._glance = QTimer(self, singleShot=True, interval=_GLANCE_MS)
        self._glance.timeout.connect(self.release)
        window.installEventFilter(self)

    def hold(self, rendition: Rendition) -> None:
        """Show `rendition` until the key that has just gone down comes up, or for a moment if there is no such key."""
        self._holding_key = self._pressed_key
        if self._holding_key is None:
            self._glance.start()
        else:
            self._glance.stop()
        self._state.held = rendition

    def release(self) -> None:
        """End the hold. Call this when a menu opens, because the window will not hear the keys that come up in it."""
        self._pressed_key = self._holding_key = None
        self._state.held = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowDeactivate:
            self.release()
        elif isinstance(event, QKeyEvent) and not event.isAutoRepeat():
            # The key is taken from the event: on a Cyrillic keyboard, the one that means N is not called N.
            if event.type() == QEvent.Type.ShortcutOverride:
                self._pressed_key = event.key()
            elif event.type() == QEvent.Type.KeyRelease:
                self._pressed_key = None
                if event.key() == self._holding_key:
                    self.release()
        return False
