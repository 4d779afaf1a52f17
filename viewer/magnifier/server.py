"""Listens for `crispzoom control`. Only this user can connect, and nothing but words passes either way."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress

from PySide6.QtCore import QObject
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from engine.errors import CrispZoomError, printable
from viewer import control


class ControlServer(QObject):
    """Carries out each request that is a key of `actions`. A `CrispZoomError` goes back as the answer."""

    def __init__(self, actions: Mapping[str, Callable[[], object]], parent: QObject) -> None:
        self.entry = control.new_entry()
        super().__init__(parent)
        self._actions, self._server = actions, QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)
        if not self._server.listen(control.address_of(self.entry)):
            self.deleteLater()
            raise CrispZoomError(f"`crispzoom control` will not work: {self._server.errorString()}")
        if sys.platform == "win32":
            self.entry.touch()

    def close(self) -> None:
        self._server.close()
        with suppress(OSError):
            self.entry.unlink()
        self.deleteLater()

    def _accept(self) -> None:
        while connection := self._server.nextPendingConnection():
            connection.setReadBufferSize(control.LONGEST_LINE)
            connection.disconnected.connect(connection.deleteLater)
            connection.readyRead.connect(self._read)
            self._answer(connection)

    def _read(self) -> None:
        if isinstance(connection := self.sender(), QLocalSocket):
            self._answer(connection)

    def _answer(self, connection: QLocalSocket) -> None:
        if not (connection.canReadLine() or connection.bytesAvailable() >= control.LONGEST_LINE):
            return
        request, complaint = bytes(connection.readLine().data()).decode(errors="replace").strip(), ""
        try:
            if request not in self._actions:
                raise CrispZoomError("the magnifier that is running cannot do that")
            self._actions[request]()
        except CrispZoomError as error:
            complaint = printable(str(error))
        connection.write(f"{complaint}\n".encode())
        connection.flush()
        connection.waitForBytesWritten(100)  # After `quit` there is no event loop left to send it.
        if sys.platform != "win32":  # Closing a pipe would drop what the other end has yet to read.
            connection.disconnectFromServer()
