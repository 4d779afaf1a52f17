"""A stand-in for the desktop's portals, on a D-Bus of its own. The test plays the user, and gives each answer."""

import subprocess
import threading
from contextlib import contextmanager, suppress
from queue import SimpleQueue

from jeepney import DBusAddress, HeaderFields, MatchRule, message_bus, new_error, new_method_return, new_signal
from jeepney.io.threading import DBusRouter, open_dbus_connection

from tests import pictures

_CONFIG = """<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""
_PATH = "/org/freedesktop/portal/desktop"


@contextmanager
def running_portal(folder):
    (config := folder / "bus.conf").write_text(_CONFIG)
    command = ["dbus-daemon", "--config-file", config, "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            address = daemon.stdout.readline().strip()
            with open_dbus_connection(address) as connection, DBusRouter(connection) as router:
                calls = router.filter(MatchRule(type="method_call"), queue=SimpleQueue()).queue
                router.send_and_get_reply(message_bus.RequestName("org.freedesktop.portal.Desktop"))
                portal = Portal(address, router, folder / "My Pictures")
                (thread := threading.Thread(target=portal.serve, args=[calls])).start()
                try:
                    yield portal
                finally:
                    calls.put(None)
                    thread.join()
        finally:
            daemon.terminate()


class Portal:
    def __init__(self, address, router, pictures_folder):
        self.address, self.pictures = address, pictures_folder
        self.questions = []
        """The requests that wait for the user, oldest first, each as its caller and its path."""
        self._router = router

    def grant_screenshot(self, pixels):
        """Like GNOME, it writes the file whether or not anyone is still listening."""
        path = pictures.saved(self.pictures / f"Screenshot {len(self.questions)}.png", pixels)
        self.answer(0, uri=("s", path.as_uri()))

    def answer(self, code, **results):
        self._respond(*self.questions.pop(0), code, results)

    def serve(self, calls):
        for call in iter(calls.get, None):
            with suppress(OSError):
                self._handle(call)

    def _handle(self, call):
        caller, path, method = (call.header.fields[HeaderFields[name]] for name in ("sender", "path", "member"))
        if method in ("Screenshot", "CreateSession", "SelectSources", "Start"):
            _, token = call.body[-1].get("handle_token", ("s", "t"))
            request = f"{_PATH}/request/{caller[1:].replace('.', '_')}/{token}"
            self._router.send(new_method_return(call, "o", (request,)))
            if method in ("Screenshot", "Start"):
                self.questions.append((caller, request))
            else:
                self._respond(caller, request, 0, {"session_handle": ("s", f"{_PATH}/session/one")})
        elif method == "Close":
            self.questions = [question for question in self.questions if question != (caller, path)]
            self._router.send(new_method_return(call))
        elif method == "Get" and call.body == ("org.freedesktop.portal.ScreenCast", "version"):
            self._router.send(new_method_return(call, "v", (("u", 4),)))
        else:
            self._router.send(new_error(call, "org.freedesktop.DBus.Error.UnknownMethod"))

    def _respond(self, caller, request, code, results):
        address = DBusAddress(request, interface="org.freedesktop.portal.Request")
        response = new_signal(address, "Response", "ua{sv}", (code, results))
        response.header.fields[HeaderFields.destination] = caller
        self._router.send(response)
