from queue import Queue

import numpy as np
import pytest
from PySide6.QtGui import QColorSpace

from engine import CrispZoomError
from engine.capture.live import LiveGrabber, Target
from engine.capture.monitors import Monitor, locate
from engine.geometry import Rect

MONITOR = Monitor(Rect.of_size(40, 30))


@pytest.mark.parametrize("ratio", [1, 1.25, 1.5, 2])
@pytest.mark.parametrize("origin", [(0, 0), (-1920, 0), (100, -1080)])
def test_points_are_mapped_by_way_of_their_monitor(ratio, origin):
    physical = Rect.of_size(1920, 1080, *origin)
    monitor = Monitor.of(Rect.of_size(round(1920 / ratio), round(1080 / ratio), *origin), ratio, [physical])
    assert monitor.physical == physical
    assert monitor.to_own((origin[0] + 301 / ratio, origin[1] + 77 / ratio)) == (301, 77)
    region = Rect(101, 53, 333, 207)
    around = monitor.own_around(monitor.logical_around(region))
    assert around & region == region
    assert around & region.grown(3) == around


def test_the_systems_size_beats_the_rounded_one():
    assert Monitor.of(Rect.of_size(427, 321), 1.5, [Rect.of_size(640, 481)]).physical == Rect.of_size(640, 481)


def test_a_region_is_cut_to_the_monitor_that_has_most_of_it():
    left, right = Monitor(Rect.of_size(1920, 1080, -1920, 0)), Monitor(Rect.of_size(800, 600))
    assert locate(Rect.of_size(480, 270, -400, -20), [right, left]) == (left, Rect(1520, 0, 1920, 250))
    with pytest.raises(CrispZoomError, match="900,0,10,10 is not on the screen"):
        locate(Rect.of_size(10, 10, 900, 0), [right, left])


def test_a_wide_gamut_monitors_frames_become_srgb():
    class RedScreen:
        def grab(self, monitor, region):
            return np.full((region.height, region.width, 4), (59, 77, 207, 0), np.uint8)  # #E04030 in Display P3.

        def close(self):
            pass

    profile, events = QColorSpace(QColorSpace.NamedColorSpace.DisplayP3).iccProfile().data(), Queue()
    target = Target(Monitor(MONITOR.physical, profile=profile), Rect(0, 0, 20, 10))
    grabber = LiveGrabber(
        RedScreen, target, {target.monitor: np.zeros((30, 40, 3), np.uint8)}, lambda: events.put(None), events.put
    )
    try:
        assert events.get(timeout=10) is None
        assert np.abs(grabber.take().pixels.astype(int) - (0xE0, 0x40, 0x30)).max() <= 1
    finally:
        grabber.stop()


class ScriptedScreen:
    """Each grab waits for the test to give it a grey level."""

    def __init__(self):
        self.levels, self.waiting = Queue(), Queue()

    def grab(self, monitor, region):
        self.waiting.put(None)
        if isinstance(level := self.levels.get(), Exception):
            raise level
        return np.full((region.height, region.width, 4), level, np.uint8)

    def play(self, *levels):
        for level in levels:
            self.levels.put(level)
            self.waiting.get(timeout=10)

    def close(self):
        pass


@pytest.fixture
def watching():
    screen, events = ScriptedScreen(), Queue()
    seen, target = (
        {MONITOR: np.full((30, 40, 3), 60, np.uint8)},
        Target(MONITOR, Rect(0, 0, 20, 10), (Rect(15, 0, 40, 30),), 1000),
    )
    grabber = LiveGrabber(lambda: screen, target, seen, lambda: events.put("frame"), events.put)
    screen.waiting.get(timeout=10)
    yield screen, grabber, events
    screen.levels.put(error := OSError())
    assert error in iter(lambda: events.get(timeout=10), None)
    grabber.stop()


def test_late_frames_are_dropped_and_a_still_screen_sends_none(watching):
    screen, grabber, events = watching
    screen.play(1, 2, 3)
    assert events.qsize() == 1
    assert grabber.take().pixels[0, 0, 0] == 3
    screen.play(3, 3)
    assert grabber.take() is None


def test_a_move_that_is_undone_between_two_grabs_still_yields_a_frame(watching):
    screen, grabber, _ = watching
    screen.play(3)
    first = grabber.take()
    grabber.target = Target(MONITOR, Rect(5, 5, 10, 10))
    grabber.target = first.target
    screen.play(3)
    assert np.array_equal(grabber.take().pixels, first.pixels)


@pytest.mark.parametrize(("lag", "remembered"), [(0, 200), (1000, 60)])
def test_under_our_window_are_the_last_pixels_seen_before_it_could_have_been_there(
    watching, monkeypatch, lag, remembered
):
    monkeypatch.setattr("engine.capture.mirror.LAG_SECONDS", lag)
    screen, grabber, _ = watching
    screen.play(200)
    assert grabber.take().pixels[0, [14, 15], 0].tolist() == [200, 60]
    grabber.target = Target(MONITOR, Rect(0, 0, 20, 10), (Rect(10, 0, 40, 30),), 1000)
    screen.play(200, 90)
    assert grabber.take().pixels[0, [9, 10, 15], 0].tolist() == [90, remembered, 60]
