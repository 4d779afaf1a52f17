import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from engine import files
from engine.errors import CrispZoomError
from engine.files import atomic_write

ROOT = Path(__file__).parents[2]
HALF_A_WRITE = """
import pathlib, sys
from engine.files import atomic_write
with atomic_write(pathlib.Path(sys.argv[1])) as file:
    file.write(b"half")
    file.flush()
    print(flush=True)
    input()
"""


@pytest.fixture(params=["unnamed", "draft"])
def either_way(request, monkeypatch):
    if request.param == "draft":
        monkeypatch.setattr(files, "_open_unnamed", lambda _: None)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
@pytest.mark.parametrize(("signal_name", "name"), [("SIGTERM", "new.png"), ("SIGKILL", "kept.png")])
def test_a_kill_during_a_write_leaves_nothing(tmp_path, signal_name, name):
    (tmp_path / "kept.png").write_bytes(b"before")
    command = [sys.executable, "-c", HALF_A_WRITE, tmp_path / name]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline()
        writer.send_signal(signal.Signals[signal_name])
        writer.wait()
    assert contents(tmp_path) == {"kept.png": b"before"}


def test_a_failed_write_harms_nothing(tmp_path, either_way):
    (path := tmp_path / "kept.png").write_bytes(b"before")
    with pytest.raises(CrispZoomError, match="No space"), atomic_write(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert contents(tmp_path) == {"kept.png": b"before"}


def test_a_write_removes_abandoned_drafts_and_nothing_else(tmp_path, either_way):
    for name in (".crispzoom-old.part", ".download.part"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0))
    (tmp_path / ".crispzoom-recent.part").touch()
    with atomic_write(tmp_path / "new.png") as file:
        file.write(b"whole")
    assert contents(tmp_path) == {".download.part": b"", ".crispzoom-recent.part": b"", "new.png": b"whole"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions, and restricts links")
def test_replacing_a_file_keeps_its_link_and_its_permissions(tmp_path, either_way):
    (real := tmp_path / "real.png").touch(0o600)
    (link := tmp_path / "link.png").symlink_to(real)
    with atomic_write(link) as file:
        file.write(b"whole")
    assert contents(tmp_path) == {"real.png": b"whole", "link.png": b"whole"}
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
