"""`crispzoom control`, and the socket behind it."""

import asyncio
import socket
import stat

import pytest

from engine.geometry import Rect
from tests.viewer.driving import show, until
from viewer import control


@pytest.fixture
def send(cli, xserver):
    """The command blocks until the window, which shares this process, has answered."""
    return lambda *words: asyncio.to_thread(cli, "control", *words)


def test_with_no_magnifier_it_says_so_and_imports_nothing_slow(xserver):
    script = (
        "import sys; from viewer.cli import main; status = main(['control', 'quit']); "
        "print({'numpy', 'PIL', 'PySide6'} & set(sys.modules)); sys.exit(status)"
    )
    with xserver.running("-c", script) as process:
        assert (process.wait(30), process.stdout.read()) == (1, "set()\n")
        assert "no magnifier is running" in process.stderr.read()


async def test_it_reaches_a_fixed_region_past_a_stale_socket_until_live_ends(window, send, page):
    window.state.method = "nearest"
    await window.capturer.live(Rect.of_size(60, 40), zoom=2)
    [entry] = control.entries()
    assert [stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (entry, entry.parent)] == [0, 0]
    with socket.socket(socket.AF_UNIX) as killed:
        killed.bind(str(control.new_entry()))

    assert await send("zoom-in") == (0, "", "")
    assert (window.state.navigator.goal.scale, control.entries()) == (pytest.approx(2.52, abs=0.01), [entry])
    await send("freeze")
    assert not window.state.is_live
    await send("freeze")
    await until(lambda: window.state.is_live)
    status, _, complaint = await send("larger")
    assert (status, "only the lens and the strip" in complaint) == (1, True)
    assert (await send("explode"))[0] == 2
    assert "cannot do that" in await asyncio.to_thread(control.ask, entry, "x" * 1500)

    await show(window, page)
    await until(lambda: not control.entries())


def test_a_folder_that_others_can_enter_is_refused(cli, xserver):
    (folder := control.new_entry().parent).chmod(0o755)
    status, _, complaint = cli("control", "quit")
    folder.chmod(0o700)
    assert (status, "only you can enter" in complaint) == (1, True)
