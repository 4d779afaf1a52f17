from queue import Queue
from threading import Event
from types import SimpleNamespace

import pytest

from engine.render.thread import EngineThread, Job


@pytest.fixture
def engine():
    thread = EngineThread()
    yield thread
    thread.close()


def stalled(name, entered, release, log):
    try:
        entered.set()
        release.wait()
        yield f"{name} 1"
        yield f"{name} 2"
    finally:
        log.put(f"{name} closed")


def replies(*values):
    yield from values


def taken(log, count):
    return [log.get(timeout=10) for _ in range(count)]


def test_the_latest_job_under_a_key_replaces_the_others_between_steps(engine):
    log, entered, release = Queue(), Event(), Event()
    engine.submit("view", Job(stalled("old", entered, release, log), log.put, log.put))
    entered.wait()
    engine.submit("view", Job(replies("never"), log.put, log.put))
    engine.submit("view", Job(replies(None, "new"), log.put, log.put))
    release.set()
    assert taken(log, 3) == ["old 1", "old closed", "new"]


def test_an_urgent_job_overtakes_and_the_other_goes_on(engine):
    log, entered, release = Queue(), Event(), Event()
    engine.submit("panel", Job(stalled("panel", entered, release, log), log.put, log.put, priority=1))
    entered.wait()
    engine.submit("view", Job(replies("view 1", "view 2"), log.put, log.put))
    release.set()
    assert taken(log, 5) == ["panel 1", "view 1", "view 2", "panel 2", "panel closed"]


def test_an_error_is_reported_and_the_next_job_runs(engine):
    log = Queue()
    engine.submit("a", Job((1 / 0 for _ in range(1)), log.put, log.put))
    engine.submit("b", Job(replies("fine"), log.put, log.put))
    error, reply = taken(log, 2)
    assert isinstance(error, ZeroDivisionError)
    assert reply == "fine"


def test_a_slow_job_waits_for_a_pause_in_the_main_views_jobs(engine, monkeypatch):
    log, clock = Queue(), SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr("engine.render.thread.time", clock)
    engine.submit("view", Job(replies("view"), log.put, log.put))
    engine.submit("slow", Job(replies("slow"), log.put, log.put, priority=1, waits_for_pause=True))
    engine.submit("quick", Job(replies("quick"), log.put, log.put, priority=2))
    assert taken(log, 2) == ["view", "quick"]
    clock.monotonic = lambda: 1.0
    assert taken(log, 1) == ["slow"]
