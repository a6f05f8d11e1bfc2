"""Work in other processes."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from inspector.library import workers
from inspector.library.collection import items_in, named_places
from inspector.library.overview import Scope, overview_of
from inspector.model.errors import CancelledError, no_progress
from tests.support import worker_tasks
from tests.support.logs import ClaudeLog, coding_session

HEAVY = 100 * workers.WORTH_A_PROCESS


@pytest.fixture
def started(monkeypatch):
    processes, start = [], workers.start_helper
    monkeypatch.setattr(workers, "start_helper", lambda role: processes.append(start(role)) or processes[-1])
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    return processes


def test_processes_give_the_same_figures(tmp_path, monkeypatch, started):
    for turns in range(1, 5):
        coding_session(ClaudeLog(), turns).write(tmp_path / f"é {turns}.jsonl")
    (tmp_path / "other.json").write_text("{}")
    items = items_in(named_places([tmp_path]))
    with monkeypatch.context() as patch:
        patch.setattr(workers, "WORTH_A_PROCESS", 1)
        patch.setattr(workers, "SHARE_OF_A_PROCESS", 1)
        patch.setattr("inspector.library.cache.Cache.put", lambda *_: None)
        apart = overview_of(items, Scope())
    assert apart == overview_of(items, Scope()) and len(apart.sessions) == 4 and len(started) == 2


def test_a_job_for_one_process_is_done_by_a_command_itself_but_not_by_a_thread_of_the_window(started):
    def processes():
        return set(workers.each(worker_tasks.do, ["pid"] * 3, workers.SHARE_OF_A_PROCESS, no_progress))

    assert processes() == {os.getpid()} and not started
    with ThreadPoolExecutor() as threads:
        assert os.getpid() not in threads.submit(processes).result() and len(started) == 1


def test_a_process_that_dies_costs_only_its_task(started):
    first, died, failed, last = workers.each(worker_tasks.do, ["pid", "die", "fail", "pid"], HEAVY, no_progress)
    assert os.getpid() not in (first, last) and isinstance(first, int) and isinstance(last, int)
    assert "ended" in died.cause and "KeyError" in failed.cause and "secret" not in failed.cause


def test_cancelling_ends_every_process(started):
    def cancel(_):
        if len(started) == 2:
            raise CancelledError("Cancelled.")

    with pytest.raises(CancelledError):
        list(workers.each(worker_tasks.do, ["wait"] * 5, HEAVY, cancel))
    assert len(started) == 2 and all(process.poll() is not None for process in started)


def test_the_work_is_done_even_where_no_process_starts(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    assert list(workers.each(worker_tasks.do, ["pid"] * 3, HEAVY, no_progress)) == [os.getpid()] * 3
