"""A real Wayland compositor. It is a window on a private X server, so xdotool and X screenshots reach its clients."""

import os
import pwd
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.xserver import until

_CONFIG = "xwayland disable\ndefault_border none\nswaybg_command -\noutput * resolution 1280x800\n"


@contextmanager
def sway(xserver):
    """Yields the environment variables that make a program one of its clients."""
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "config")).write_text(_CONFIG)
        identity = {}
        if os.geteuid() == 0:  # Sway refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (folder, config):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "XDG_RUNTIME_DIR": folder}
        environment |= {"DISPLAY": xserver.display, "WLR_BACKENDS": "x11", "WLR_RENDERER": "pixman"}
        command = ["sway", "--unsupported-gpu", "--config", config]
        with subprocess.Popen(command, env=environment, cwd=folder, **identity) as process:
            try:
                socket = until(lambda: next(Path(folder).glob("wayland-?"), None) or process.poll() is not None)
                assert process.poll() is None, "sway did not start"
                yield {
                    "DISPLAY": "",
                    "QT_QPA_PLATFORM": "wayland",
                    "XDG_SESSION_TYPE": "wayland",
                    "XDG_RUNTIME_DIR": folder,
                    "WAYLAND_DISPLAY": socket.name,
                }
            finally:
                process.kill()
