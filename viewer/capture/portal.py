"""Screenshots through the desktop's Screenshot portal, and the answers to other portal requests.

The portal hands a screenshot over as a file in the user's Pictures folder, and only its answer names that file. So a
request is listened to until it is answered, even when nobody wants the picture any more, and the file is then deleted.
"""

import asyncio
import signal
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PySide6.QtCore import SLOT, QObject, QUrl, Slot
from PySide6.QtDBus import QDBusConnection, QDBusMessage, QDBusPendingCallWatcher

from engine.errors import CrispZoomError
from viewer.capture.desktop import DeclinedError

PATIENCE_SECONDS = 60
"""How long an answer is waited for, since the desktop may be asking the user."""
GRANTED, CANCELLED = 0, 1
"""The codes of an answer. Any other means that the desktop refused."""

_SERVICE, _PATH = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop"
_REQUEST = "org.freedesktop.portal.Request"
_TOKEN_PREFIX = "crispzoom_"
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class NoPortalError(CrispZoomError):
    """The desktop does not offer the Screenshot portal."""


class ScreenshotPortal:
    """Takes screenshots, and keeps the process alive for as long as one may still be written to disk."""

    def __init__(self, bus: QDBusConnection) -> None:
        self._bus = bus
        self._unanswered: set[_Request] = set()
        self._handlers: dict[int, Any] = {}
        self._held_signal: int | None = None
        self._closing: asyncio.Task[None] | None = None

    async def take(self) -> bytes:
        """The whole desktop, as the contents of an image file."""
        if not self._bus.isConnected():
            raise CrispZoomError("the screen cannot be captured: Wayland needs a D-Bus session, and there is none")
        if not self._unanswered:
            for number in _ENDING_SIGNALS:
                self._handlers[number] = signal.getsignal(number)
                asyncio.get_running_loop().add_signal_handler(number, self._hold_signal)
                signal.signal(number, self._note_signal)
        self._unanswered.add(request := _Request(self._bus))
        request.outcome.add_done_callback(lambda _: self._forget(request))
        await request.wait()
        if not request.outcome.done():
            raise CrispZoomError("the desktop did not answer the request for a screenshot")
        if isinstance(outcome := request.outcome.result(), Exception):
            raise outcome
        return outcome

    async def close(self) -> None:
        """Wait for the answers that are due, and withdraw the requests that get none.

        Withdrawing at once would not do: the portal goes on asking the user, takes the screenshot, and tells nobody.
        """
        for request in list(self._unanswered):
            await request.wait()
            await request.withdraw()
            self._forget(request)

    def _note_signal(self, number: int, _frame: object) -> None:
        """This runs at once. The loop's own handler may come only after the answer, when it has been removed."""
        self._held_signal = number

    def _hold_signal(self) -> None:
        """Put off a signal that would end the process until no request is open. A second one is not put off."""
        self._restore_signals()
        self._closing = asyncio.ensure_future(self.close())

    def _forget(self, request: "_Request") -> None:
        self._unanswered.discard(request)
        if not self._unanswered:
            self._restore_signals()
            if number := self._held_signal:
                self._held_signal = None
                signal.raise_signal(number)

    def _restore_signals(self) -> None:
        while self._handlers:
            number, handler = self._handlers.popitem()
            asyncio.get_event_loop().remove_signal_handler(number)
            signal.signal(number, handler)


class _Request(QObject):
    """One request for a screenshot. Its `outcome` is the file's contents, or the error that says why there are none."""

    def __init__(self, bus: QDBusConnection) -> None:
        super().__init__()
        self.outcome: asyncio.Future[bytes | Exception] = asyncio.get_running_loop().create_future()
        self._bus, self._deadline = bus, time.monotonic() + PATIENCE_SECONDS
        # The request's path is predictable so that one can listen before calling: the answer may beat the reply.
        token = _TOKEN_PREFIX + uuid.uuid4().hex
        self._path = f"{_PATH}/request/{bus.baseService()[1:].replace('.', '_')}/{token}"
        bus.connect(*_subscription(self._path, self, "receive(uint,QVariantMap)"))
        call = QDBusMessage.createMethodCall(_SERVICE, _PATH, "org.freedesktop.portal.Screenshot", "Screenshot")
        call.setArguments(["", {"handle_token": token, "interactive": False}])
        QDBusPendingCallWatcher(bus.asyncCall(call), self).finished.connect(self._note_reply)

    async def wait(self) -> None:
        """Return when there is an outcome, or when the request has had its time."""
        await asyncio.wait([self.outcome], timeout=max(0, self._deadline - time.monotonic()))

    async def withdraw(self) -> None:
        """Close the request if it is open. An answer that was already on its way is still dealt with."""
        if not self.outcome.done():
            call = QDBusMessage.createMethodCall(_SERVICE, self._path, _REQUEST, "Close")
            replied = asyncio.Event()
            QDBusPendingCallWatcher(self._bus.asyncCall(call, 2000), self).finished.connect(lambda: replied.set())
            await replied.wait()

    @Slot("uint", "QVariantMap")
    def receive(self, code: int, results: dict[str, Any]) -> None:
        url = QUrl(results.get("uri", ""))
        if code == GRANTED and url.isLocalFile():
            self._end(_read_and_delete(Path(url.toLocalFile())))
        elif code == CANCELLED:
            self._end(DeclinedError())
        else:
            advice = "run `crispzoom desktop-entry` once, and allow screenshots in the system's privacy settings"
            self._end(CrispZoomError(f"the desktop refused the screenshot; {advice}"))

    def _note_reply(self, call: QDBusPendingCallWatcher) -> None:
        if call.isError():
            cause = call.error().message()
            self._end(NoPortalError(f"the screen cannot be captured: no Screenshot portal answered ({cause})"))

    def _end(self, outcome: bytes | Exception) -> None:
        if not self.outcome.done():
            self._bus.disconnect(*_subscription(self._path, self, "receive(uint,QVariantMap)"))
            self.outcome.set_result(outcome)


@contextmanager
def watching_answers(bus: QDBusConnection, on_answer: Callable[[int], object]) -> Iterator[None]:
    """Report the code of each answer to a request that Qt makes on our behalf."""
    subscription = _subscription("", _Watcher(on_answer), "receive(QDBusMessage)")
    bus.connect(*subscription)
    try:
        yield
    finally:
        bus.disconnect(*subscription)


class _Watcher(QObject):
    def __init__(self, on_answer: Callable[[int], object]) -> None:
        super().__init__()
        self._on_answer = on_answer

    @Slot(QDBusMessage)
    def receive(self, message: QDBusMessage) -> None:
        if _TOKEN_PREFIX not in message.path():
            self._on_answer(message.arguments()[0])


def _subscription(path: str, receiver: QObject, slot: str) -> Any:
    """The arguments that connect a slot to the answer of the request at `path`, or of any request if that is empty."""
    return "", path, _REQUEST, "Response", receiver, SLOT(slot)


def _read_and_delete(path: Path) -> bytes | Exception:
    try:
        try:
            return path.read_bytes()
        finally:
            path.unlink(missing_ok=True)
    except OSError as error:
        return CrispZoomError(f"{path}: the desktop's screenshot cannot be read and deleted: {error.strerror}")
