"""The cache of compiled kernels heals, or is done without."""

import os
import shutil
import subprocess
import sys

import pytest

from engine import disk_cache
from tests.xserver import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="moves the cache with XDG_CACHE_HOME")
DAMAGE = {
    "empty": lambda contents: b"",
    "truncated": lambda contents: contents[:-3],
    "corrupt": lambda contents: contents[:40] + b"?" + contents[41:],
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "crispzoom"


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_entry_is_missing_until_it_is_kept_again(folder, damage):
    disk_cache.keep("kernel", "1", b"machine code" * 9)
    [entry] = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert disk_cache.recall("kernel", "1") is None
    disk_cache.keep("kernel", "1", b"new")
    assert [disk_cache.recall("kernel", version) for version in "12"] == [b"new", None]


def test_a_folder_that_cannot_be_written_is_done_without(folder):
    folder.parent.touch()
    disk_cache.keep("kernel", "1", b"code")
    assert disk_cache.recall("kernel", "1") is None


def test_a_kernel_is_compiled_again_if_damaged_or_if_a_constant_in_another_file_changes(folder, tmp_path):
    shutil.copytree(ROOT / "engine", engine := tmp_path / "engine", ignore=shutil.ignore_patterns("__pycache__"))
    (engine / "constant.py").write_text("ANSWER = 1")
    (engine / "asking.py").write_text(
        "from engine.constant import ANSWER\nfrom engine.jit import kernel\n"
        "ask = kernel(lambda: ANSWER)\nprint(ask(), sum(ask.stats.cache_hits.values()))"
    )

    def answer_and_hits():
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", "import engine.asking"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [answer_and_hits(), answer_and_hits()] == [["1", "0"], ["1", "1"]]
    [entry] = folder.iterdir()
    entry.write_bytes(DAMAGE["corrupt"](entry.read_bytes()))
    assert answer_and_hits() == ["1", "0"]
    (engine / "constant.py").write_text("ANSWER = 2")
    assert answer_and_hits() == ["2", "0"]
