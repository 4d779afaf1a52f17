"""The window's tests are coroutines. They run on Qt's own loop, against a private X server."""

import asyncio
import inspect
import os
import shutil
import sys
import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

import qasync  # isort: skip

from tests.xserver import XServer
from viewer.settings import Settings
from viewer.state.state import State
from viewer.window.window import Window

collect_ignore = [] if sys.platform == "linux" else ["test_portals.py", "test_wayland.py"]


@pytest.fixture(scope="session")
def xserver():
    if sys.platform != "linux":
        pytest.skip("needs Xvfb")
    assert shutil.which("Xvfb"), "run `make test`, which installs Xvfb"
    server = XServer()
    os.environ.update(server.variables)
    yield server
    server.close()


@pytest.fixture(scope="session")
def loop(xserver):
    app = QApplication([])
    app.setQuitOnLastWindowClosed(False)
    with qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        yield loop
    app.shutdown()  # Qt would end this process if the X server went first.


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}

    async def run():
        try:
            await test(**arguments)
        finally:
            if window := pyfuncitem.funcargs.get("window"):
                await window.tasks.close()  # Once the loop stops, qasync would give a waiting task one more turn.

    pyfuncitem.funcargs["loop"].run_until_complete(run())
    return True


@pytest.fixture
def window(loop, tmp_path, caplog, monkeypatch):
    """Fails the test if a slot raised, an error was logged, or a widget or a thread was left behind."""
    raised = []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: raised.append(error))
    window = Window(State("cpu"), Settings(tmp_path / "settings.ini"))
    window.setGeometry(480, 300, 800, 500)
    window.show()
    window.activateWindow()
    yield window
    loop.run_until_complete(window.shut_down())
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    for error in raised:
        raise error
    assert not [record.getMessage() for record in caplog.get_records("call") if record.levelname == "ERROR"]
    assert not QApplication.topLevelWidgets()
    assert not [
        thread.name for thread in threading.enumerate() if thread.name.startswith(("crispzoom-e", "crispzoom-g"))
    ]
