"""The monitor that the user shares, as Qt Multimedia streams it. Importing this needs libpulse and libva."""

import asyncio

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtDBus import QDBusConnection
from PySide6.QtGui import QImage
from PySide6.QtMultimedia import QMediaCaptureSession, QScreenCapture, QVideoFrame, QVideoSink

from engine.capture.monitors import Monitor
from engine.capture.screen import rgb_of
from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels, frozen
from viewer.capture import portal
from viewer.capture.desktop import DeclinedError


class ScreenCast(QObject):
    """A `Screen` that the GUI thread makes and stops, and another thread grabs from."""

    def __init__(self) -> None:
        super().__init__()
        self._frame: QVideoFrame | None = None
        self._decoded: tuple[QVideoFrame, Pixels] | None = None
        self._failure, self._declined = "", False
        self._settled = asyncio.Event()
        self._capture, sink, session = QScreenCapture(self), QVideoSink(self), QMediaCaptureSession(self)
        session.setScreenCapture(self._capture)
        session.setVideoSink(sink)
        sink.videoFrameChanged.connect(self._receive)
        self._capture.errorOccurred.connect(self._fail)
        self._capture.activeChanged.connect(self._note_end)

    @property
    def has_ended(self) -> bool:
        return bool(self._failure)

    async def start(self, bus: QDBusConnection) -> None:
        """Ask the user to share a monitor, and wait for its first picture."""
        with portal.watching_answers(bus, self._note_answer):  # Qt itself says nothing when the answer is no.
            self._capture.start()
            try:
                async with asyncio.timeout(portal.PATIENCE_SECONDS):
                    await self._settled.wait()
            except TimeoutError:
                self._failure = "the desktop sent no picture"
        if self._declined:
            raise DeclinedError
        self._check()

    def stop(self) -> None:
        self._capture.stop()
        self.deleteLater()

    def still(self) -> Pixels:
        return frozen(rgb_of(self._latest()))

    def grab(self, monitor: Monitor, region: Rect) -> Pixels:
        if Rect.of_array((latest := self._latest()).shape) != monitor.bounds:
            raise CrispZoomError("the shared screen changed its size")
        return latest[region.slices]

    def close(self) -> None:
        """The stream outlives the grabbing thread, until `stop`."""

    def _latest(self) -> Pixels:
        self._check()
        if (frame := self._frame) is not None and not (self._decoded and self._decoded[0] is frame):
            image = frame.toImage().convertToFormat(QImage.Format.Format_RGB32)
            if not image.isNull():
                self._decoded = frame, np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4).copy()
        if self._decoded is None:
            raise CrispZoomError("the shared screen's frames cannot be read")
        return self._decoded[1]

    def _check(self) -> None:
        if self._failure:
            raise CrispZoomError(f"the screen cannot be shared: {self._failure}")

    def _receive(self, frame: QVideoFrame) -> None:
        if frame.isValid():
            self._frame = QVideoFrame(frame)
            self._settled.set()

    def _fail(self, _error: QScreenCapture.Error, message: str) -> None:
        self._failure = message or "the desktop refused"
        self._settled.set()

    def _note_answer(self, code: int) -> None:
        if code != portal.GRANTED:
            self._failure, self._declined = "the desktop refused", code == portal.CANCELLED
            self._settled.set()

    def _note_end(self, active: bool) -> None:
        if not active:
            self._failure = self._failure or "sharing was stopped"
            self._settled.set()
