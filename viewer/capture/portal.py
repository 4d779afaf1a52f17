"""A screenshot through the desktop's Screenshot portal."""

import asyncio
import uuid
from pathlib import Path
from typing import Any

from PySide6.QtCore import SLOT, QObject, QUrl, Slot
from PySide6.QtDBus import QDBusConnection, QDBusMessage

from engine.errors import CrispZoomError
from engine.images import Pixels, flatten, read_image
from viewer.tasks import Tasks, resolver

_SERVICE, _PATH = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop"
_PATIENCE_SECONDS = 60
"""The desktop may be asking the user."""


class NoPortalError(CrispZoomError):
    """The desktop does not offer the Screenshot portal."""


class _Response(QObject):
    def __init__(self) -> None:
        super().__init__()
        self.future: asyncio.Future[tuple[int, dict[str, Any]]] = asyncio.get_running_loop().create_future()

    @Slot("uint", "QVariantMap")
    def receive(self, code: int, results: dict[str, Any]) -> None:
        resolver(self.future)((code, results))


async def screenshot(tasks: Tasks) -> Pixels:
    """The whole desktop. The portal hands it over as a file, which is deleted as soon as it has been read."""
    bus, response, token = QDBusConnection.sessionBus(), _Response(), f"crispzoom_{uuid.uuid4().hex}"
    if not bus.isConnected():
        raise CrispZoomError("the screen cannot be captured: Wayland needs a D-Bus session, and there is none")
    # The request's path is predictable so that one can listen before calling: the answer may beat the reply.
    request = f"{_PATH}/request/{bus.baseService()[1:].replace('.', '_')}/{token}"
    subscription: Any = (
        "",
        request,
        "org.freedesktop.portal.Request",
        "Response",
        response,
        SLOT("receive(uint,QVariantMap)"),
    )
    call = QDBusMessage.createMethodCall(_SERVICE, _PATH, "org.freedesktop.portal.Screenshot", "Screenshot")
    call.setArguments(["", {"handle_token": token, "interactive": False}])
    bus.connect(*subscription)
    try:
        reply = await tasks.in_thread(bus.call, call)
        if reply.type() == QDBusMessage.MessageType.ErrorMessage:
            raise NoPortalError(
                f"the screen cannot be captured: no Screenshot portal answered ({reply.errorMessage()})"
            )
        code, results = await asyncio.wait_for(response.future, _PATIENCE_SECONDS)
    except TimeoutError:
        raise CrispZoomError("the desktop did not answer the request for a screenshot") from None
    finally:
        bus.disconnect(*subscription)
    if code != 0 or not QUrl(results.get("uri", "")).isLocalFile():
        raise CrispZoomError("the desktop refused the screenshot; allow it in the system's privacy settings")
    return await asyncio.shield(tasks.in_thread(_read_and_delete, Path(QUrl(results["uri"]).toLocalFile())))


def _read_and_delete(path: Path) -> Pixels:
    try:
        return flatten(read_image(path), background=0)
    finally:
        path.unlink(missing_ok=True)
