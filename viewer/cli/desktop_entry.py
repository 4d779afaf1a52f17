"""The `desktop-entry` command, which adds CrispZoom to the user's applications, and takes it out again."""

import os
import platform
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import platformdirs

from engine import __version__
from engine.bundled import ASSETS
from engine.errors import CrispZoomError
from engine.images import SUFFIXES
from viewer.cli import arguments

_PROGRAM = "crispzoom-gui"


def add_commands(add: arguments.AddCommand) -> None:
    entry = add("desktop-entry", help="add CrispZoom to your applications, which GNOME needs for captures")
    entry.add_argument("--remove", action="store_true", help="take it out again")
    entry.set_defaults(run=_run)


def _run(options: Namespace) -> None:
    entry = _ENTRIES.get(sys.platform, _DesktopFile)()
    if options.remove:
        entry.remove()
        print(f"Removed {entry.path}")
    else:
        entry.install(_find_program())
        print(f"Installed {entry.path}")


def _find_program() -> Path:
    """Find the launcher of this installation. A desktop's PATH often lacks the folder where pipx or a venv put it."""
    folders = [str(Path(sys.argv[0]).resolve().parent), sysconfig.get_path("scripts")]
    if not (program := shutil.which(_PROGRAM, path=os.pathsep.join(folders))):
        raise CrispZoomError(f"{_PROGRAM} is not in {' or '.join(dict.fromkeys(folders))}; install CrispZoom again")
    return Path(program).absolute()


class _DesktopFile:
    """Linux's entry. GNOME gives screenshots only to a program whose application id is the name of such a file."""

    def __init__(self) -> None:
        self.path = platformdirs.user_data_path() / "applications" / "crispzoom.desktop"
        self._icon = platformdirs.user_data_path() / "icons" / "hicolor" / "scalable" / "apps" / "crispzoom.svg"

    def install(self, program: Path) -> None:
        # An argument is escaped once for its quotes, and once more as a string of the file.
        quoted = re.sub(r'(["`$\\])', r"\\\1", str(program)).replace("\\", "\\\\").replace("%", "%%")
        template = (ASSETS / "crispzoom.desktop").read_text("utf-8")
        _write(self.path, os.fsencode(template.replace(f"Exec={_PROGRAM}", f'Exec="{quoted}"')))
        _write(self._icon, (ASSETS / "crispzoom.svg").read_bytes())
        self._update_file_types()

    def remove(self) -> None:
        for path in (self.path, self._icon):
            path.unlink(missing_ok=True)
        self._update_file_types()

    def _update_file_types(self) -> None:
        """Refresh the list behind "Open with". A desktop without this tool keeps no such list."""
        with suppress(FileNotFoundError):
            subprocess.run(["update-desktop-database", "--quiet", self.path.parent], check=False)


class _MacApplication:
    """macOS's entry. Finder opens files only with an application bundle."""

    def __init__(self) -> None:
        self.path = Path.home() / "Applications" / "CrispZoom.app"

    def install(self, program: Path) -> None:
        documents = {
            "CFBundleTypeName": "Image",
            "CFBundleTypeExtensions": [suffix.removeprefix(".") for suffix in SUFFIXES],
            "CFBundleTypeRole": "Viewer",
            "LSHandlerRank": "Alternate",
        }
        description = {
            "CFBundleName": "CrispZoom",
            "CFBundleIdentifier": "local.crispzoom",
            "CFBundlePackageType": "APPL",
            "CFBundleExecutable": "crispzoom",
            "CFBundleShortVersionString": __version__,
            "CFBundleDocumentTypes": [documents],
            "LSArchitecturePriority": [platform.machine()],  # Or a script would be started under Rosetta.
            "NSHighResolutionCapable": True,
        }
        _write(self.path / "Contents" / "Info.plist", plistlib.dumps(description))
        script = self.path / "Contents" / "MacOS" / "crispzoom"
        _write(script, os.fsencode(f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n'))
        script.chmod(0o755)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.path)


class _StartMenuShortcut:
    """Windows' entry."""

    def __init__(self) -> None:
        self.path = Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs", "CrispZoom.lnk")

    def install(self, program: Path) -> None:
        from PySide6.QtCore import QFile

        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.remove()
        if not (target := QFile(str(program))).link(str(self.path)):
            raise CrispZoomError(f"{self.path}: cannot be written: {target.errorString()}")

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


_ENTRIES: dict[str, type[_MacApplication | _StartMenuShortcut]] = {
    "darwin": _MacApplication,
    "win32": _StartMenuShortcut,
}


def _write(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
