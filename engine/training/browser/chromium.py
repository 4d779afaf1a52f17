"""Headless Chromium on Linux, driven over its DevTools pipe."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Any, NamedTuple, Self

from engine.errors import CrispZoomError

_FLAGS = [
    *(
        "--headless",
        "--remote-debugging-pipe",
        "--disable-gpu",
        "--hide-scrollbars",
        "--no-first-run",
        "--disable-quic",
    ),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class TextRendering(NamedTuple):
    """These settings are in fontconfig's words, since Chromium takes them from there and not from its flags."""

    hintstyle: str
    rgba: str

    def fontconfig(self, folders: Iterable[Path]) -> str:
        values = {
            name: f"<const>{value}</const>" for name, value in (self._asdict() | {"lcdfilter": "lcddefault"}).items()
        }
        values |= {"antialias": "<bool>true</bool>", "hinting": f"<bool>{self.hintstyle != 'hintnone'}</bool>".lower()}
        edits = "".join(f'<edit name="{name}" mode="assign">{value}</edit>' for name, value in values.items())
        places = "".join(f"<dir>{escape(str(folder.absolute()))}</dir>" for folder in folders)
        cache = '<cachedir prefix="xdg">fontconfig</cachedir>'
        return f'<fontconfig>{places}{cache}<match target="font">{edits}</match></fontconfig>'


class Chromium:
    def __init__(self, rendering: TextRendering, font_folders: Iterable[Path], width: int, height: int) -> None:
        if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
            raise CrispZoomError("browser pairs need `chromium` or `google-chrome` on the PATH")
        self._size, self._session = {"width": width, "height": height}, dict[str, str]()
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        (config := Path(self._profile.name, "fonts.conf")).write_text(rendering.fontconfig(font_folders))
        flags = [*_FLAGS, f"--user-data-dir={self._profile.name}", *["--no-sandbox"] * (os.geteuid() == 0)]
        self._process = subprocess.Popen(
            [
                "sh",
                "-c",
                'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1',
                "sh",
                program,
                *flags,
            ],  # The pipe is 3 and 4.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"FONTCONFIG_FILE": str(config)},
        )

    def __enter__(self) -> Self:
        self._target = self._call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self._call("Target.attachToTarget", targetId=self._target, flatten=True)
        self._call("Emulation.setDeviceMetricsOverride", **self._size, deviceScaleFactor=1, mobile=False)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()  # Chromium ends when its pipe closes.
        self._profile.cleanup()

    def load(self, page: str) -> None:
        self._call("Page.setDocumentContent", frameId=self._target, html=page)

    def screenshot(self, scale: int) -> bytes:
        """Scaling the clip keeps the layout, which a larger device pixel ratio would not."""
        clip = {"x": 0, "y": 0, **self._size, "scale": scale}
        return base64.b64decode(self._call("Page.captureScreenshot", clip=clip, optimizeForSpeed=True)["data"])

    def _call(self, method: str, **parameters: object) -> dict[str, Any]:
        """Messages end in a zero byte. One call runs at a time, so the next message with an id is its answer."""
        assert self._process.stdin and self._process.stdout
        message = {"id": 1, "method": method, "params": parameters, **self._session}
        os.write(self._process.stdin.fileno(), json.dumps(message).encode() + b"\0")
        received = b""
        while chunk := os.read(self._process.stdout.fileno(), 2**20):
            received += chunk
            if received.endswith(b"\0"):
                for reply in map(json.loads, received[:-1].split(b"\0")):
                    if "error" in reply:
                        raise CrispZoomError(f"Chromium refused {method}: {reply['error']['message']}")
                    if "id" in reply:
                        return reply["result"]
                received = b""
        raise CrispZoomError("Chromium ended unexpectedly")
