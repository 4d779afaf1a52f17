"""A private X server, and xdotool to drive real programs on it."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import mss
import numpy as np
from scipy import ndimage

ROOT = Path(__file__).parent.parent
RED = (255, 0, 0)


class XServer:
    def __init__(self, width=1280, height=800):
        reader, writer = os.pipe()
        command = [
            "Xvfb",
            "-displayfd",
            str(writer),
            "-screen",
            "0",
            f"{width}x{height}x24",
            "-noreset",
            "-nolisten",
            "tcp",
        ]
        self._process = subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL)
        os.close(writer)
        with os.fdopen(reader) as announcement:
            self.display = f":{announcement.readline().strip()}"
        self._runtime = tempfile.TemporaryDirectory()
        self.variables = {
            "XDG_RUNTIME_DIR": self._runtime.name,  # `crispzoom control` must not reach the user's own magnifier.
            "DISPLAY": self.display,
            "QT_QPA_PLATFORM": "xcb",
            "XDG_SESSION_TYPE": "x11",
            "WAYLAND_DISPLAY": "",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",  # The tests must not reach the real desktop's portals.
        }

    def close(self):
        self._process.terminate()
        self._process.wait()
        self._runtime.cleanup()

    @contextmanager
    def window_manager(self):
        """Openbox, with the system's default settings."""
        environment = (
            os.environ | self.variables | dict.fromkeys(("XDG_CONFIG_HOME", "XDG_CACHE_HOME"), self._runtime.name)
        )
        command = ["openbox", "--sm-disable", "--startup", "echo ready"]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                until(lambda: process.stdout.readline() == b"ready\n")
                yield
            finally:
                process.terminate()

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(
            command, env=os.environ | self.variables, capture_output=True, text=True, timeout=30
        ).stdout

    def window(self, title):
        """The id of the visible window whose title matches, once there is one."""
        return until(lambda: self.xdotool("search", "--onlyvisible", "--name", title).split())[0]

    def focus(self, title):
        """There is no window manager to do it."""
        self.xdotool("windowfocus", "--sync", self.window(title))

    def screenshot(self):
        with mss.MSS(display=self.display) as screen:
            return np.asarray(screen.grab(screen.monitors[0]))[..., 2::-1].copy()

    def red_box(self):
        """The centre and the width of the largest red area on the screen."""
        areas, count = ndimage.label((np.abs(self.screenshot().astype(int) - RED) < 40).all(-1))
        if not count:
            return None
        rows, columns = np.nonzero(areas == np.bincount(areas.ravel())[1:].argmax() + 1)
        return columns.mean(), rows.mean(), np.ptp(columns) + 1

    @contextmanager
    def running(self, *words, **variables):
        """A Python program, from the project's root."""
        environment = os.environ | self.variables | {key: str(value) for key, value in variables.items()}
        command = [sys.executable, *map(str, words)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(command, cwd=ROOT, env=environment, text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result
