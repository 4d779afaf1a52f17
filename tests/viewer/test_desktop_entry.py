import configparser
import plistlib
import subprocess
import sys
from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the installation is laid out as on Linux")


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    return home


@pytest.fixture
def program(tmp_path, monkeypatch):
    """An installation like pipx's, in a folder with an awkward name. The launcher prints its arguments."""
    (folder := tmp_path / 'my "$venv"' / "bin").mkdir(parents=True)
    (program := folder / "crispzoom-gui").write_text('#!/bin/sh\necho "$@"\n')
    program.chmod(0o755)
    (link := tmp_path / "crispzoom").symlink_to(folder / "crispzoom")
    monkeypatch.setattr(sys, "argv", [str(link)])
    return program


def files_in(folder):
    return {path.name for path in folder.rglob("*") if path.is_file()} - {"mimeinfo.cache"}


def test_the_desktop_file_names_this_installation_and_can_be_removed(cli, home, program, tmp_path):
    path = home / ".local/share/applications/crispzoom.desktop"
    for _ in range(2):
        assert cli("desktop-entry") == (0, f"Installed {path}\n", "")
    (entry := configparser.ConfigParser(interpolation=None)).read(path)
    quoted = rf'"{tmp_path}/my \\"\\$venv\\"/bin/crispzoom-gui"'
    assert [entry[name]["Exec"] for name in entry.sections()] == [
        f"{quoted} {end}" for end in ("%f", "capture", "live", "zoom")
    ]
    assert files_in(home) == {"crispzoom.desktop", "crispzoom.svg"}
    for _ in range(2):
        assert cli("desktop-entry", "--remove")[0] == 0
    assert not files_in(home)


def test_the_mac_application_starts_this_installation_and_offers_to_open_images(cli, home, program, monkeypatch):
    monkeypatch.setattr("viewer.cli.desktop_entry.sys", SimpleNamespace(platform="darwin", argv=sys.argv))
    assert cli("desktop-entry")[0] == 0
    contents = home / "Applications/CrispZoom.app/Contents"
    description = plistlib.loads((contents / "Info.plist").read_bytes())
    assert "png" in description["CFBundleDocumentTypes"][0]["CFBundleTypeExtensions"]
    assert subprocess.check_output([contents / "MacOS" / description["CFBundleExecutable"], "live"]) == b"live\n"
    assert cli("desktop-entry", "--remove")[0] == 0
    assert not files_in(home)


def test_no_entry_is_made_for_a_launcher_that_is_not_there(cli, home, program, monkeypatch):
    program.unlink()
    monkeypatch.setattr("sysconfig.get_path", lambda _: str(home))
    status, _, errors = cli("desktop-entry")
    assert (status, "crispzoom-gui is not in" in errors, files_in(home)) == (1, True, set())
