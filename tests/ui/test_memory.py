"""Following must not pile up old readings. `tests.benchmarks.following` gives the figure."""

import gc
import threading
import weakref
from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt, QTimer

from inspector.ui.app import garbage
from inspector.ui.app.garbage import Collector
from inspector.ui.features.follow import Follower
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.kit.jobs import Job, wait_for_workers
from tests.support.following import append_request
from tests.support.logs import ClaudeLog, coding_session
from tests.support.other_logs import OpenCodeLog


@pytest.fixture
def follow(driver, tmp_path):
    """Appends a message and waits for the window to take it in."""
    OpenCodeLog().database(path := tmp_path / "opencode.db")
    view = driver.open(path)
    driver.window.run("policy")

    def append(number):
        append_request(path, number)
        view.part(Follower).check()
        driver.settle()
        driver.qtbot.waitUntil(lambda: view.part(Tuning).settled, timeout=60_000)
        return view.workspace.document.loaded.ledger

    return append


def test_old_readings_are_freed_without_any_collection(follow):
    readings = [weakref.ref(follow(number).counts.tally) for number in range(6)]
    assert [reading() for reading in readings[:4]] == [None] * 4


def test_readings_that_a_cycle_holds_are_collected_even_when_frozen(driver, follow, monkeypatch):
    collector, readings = Collector(driver.window), []
    monkeypatch.setattr("inspector.ui.app.garbage._A_SESSION", 0)
    try:
        for number in range(6):
            cycle = [follow(number)]
            cycle.append(cycle)
            readings.append(weakref.ref(cycle[0]))
            collector.collect()
        assert readings[0]() is None
    finally:
        gc.unfreeze()


def test_a_closed_session_is_collected_once_the_user_turns_away_or_has_closed_several(driver, tmp_path, monkeypatch):
    def is_collected_after(closings, state):
        monkeypatch.setattr(garbage, "QGuiApplication", SimpleNamespace(applicationState=lambda: state))
        for _ in range(closings):
            driver.window.close_page(driver.open(path))
        collector.collect()
        return held() is None

    path = coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")
    collector, states = Collector(driver.window), Qt.ApplicationState
    collector.findChild(QTimer).stop()
    try:
        for closings, state in ((0, states.ApplicationInactive), (2, states.ApplicationActive)):
            cycle = threading.Event()
            cycle.itself, held = cycle, weakref.ref(cycle)
            gc.freeze()
            del cycle
            assert not is_collected_after(1, states.ApplicationActive)
            assert is_collected_after(closings, state)
    finally:
        gc.unfreeze()


def test_a_cancelled_job_lets_go_of_what_it_read(driver):
    job, started, read = Job(driver.window), threading.Event(), []

    def work(progress):
        reading = threading.Event()
        read.append(weakref.ref(reading))
        started.set()
        while True:
            progress(0)

    job.start(work, print)
    started.wait()
    job.cancel()
    wait_for_workers(seconds=10)
    driver.settle()
    assert read[0]() is None
