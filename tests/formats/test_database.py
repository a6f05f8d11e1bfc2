import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from inspector.files import database
from inspector.files.source import FileChange
from inspector.formats.registry import sessions_in
from inspector.model.errors import ReadError
from tests.support.opening import opened, sent
from tests.support.other_logs import AgentPalLog

LATE_ROW = "INSERT INTO memory_records VALUES ('late', 'web:one', 'user', 'Only in the log', '2026-02-01', NULL)"


def state_of(folder):
    return {path.name: (path.stat().st_size, path.stat().st_mtime_ns) for path in folder.iterdir()}


def copy_of_running(tmp_path, endings):
    """The files as a crash or a backup leaves them."""
    path = AgentPalLog(2).database(tmp_path / "running.db")
    (tmp_path / "copy").mkdir()
    with closing(sqlite3.connect(path, isolation_level=None)) as agent:
        agent.execute(LATE_ROW)
        for ending in ("", *endings):
            shutil.copy(f"{path}{ending}", tmp_path / "copy" / f"agentpal.db{ending}")
    return tmp_path / "copy" / "agentpal.db"


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_nothing_is_created_beside_a_closed_database(tmp_path, mode):
    path = AgentPalLog(2).database(tmp_path / ("odd #% name.db" if os.name == "nt" else "odd ?#% name.db"), mode=mode)
    before = state_of(tmp_path)
    with database.reading(path) as connection:
        assert "jobs" in database.tables(connection)
        assert state_of(tmp_path) == before
    assert len(sent(opened(path).context)) == 4
    assert state_of(tmp_path) == before


@pytest.mark.parametrize("endings", [("-wal",), ("-wal", "-shm")])
def test_the_log_is_read_and_left_as_it_is(tmp_path, endings):
    path = copy_of_running(tmp_path, endings)
    before = state_of(path.parent)
    assert sent(opened(path).context)[-1] == ("user", "Only in the log")
    assert state_of(path.parent) == before


def test_a_log_without_a_commit_is_not_removed(tmp_path):
    path = copy_of_running(tmp_path, ["-wal"])
    log = path.with_name("agentpal.db-wal")
    log.write_bytes(log.read_bytes()[:100])
    before = state_of(path.parent)
    assert len(sent(opened(path).context)) == 4
    assert state_of(path.parent) == before


def test_a_running_agent_is_read_up_to_its_last_commit(tmp_path):
    path = AgentPalLog(2).database(tmp_path / "agentpal.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as agent:
        agent.execute(LATE_ROW)
        agent.execute("BEGIN IMMEDIATE")
        agent.execute("DELETE FROM memory_records")
        assert sent(opened(path).context)[-1] == ("user", "Only in the log")


def test_a_locked_database_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0.01)
    path = AgentPalLog(2).database(tmp_path / "agentpal.db", mode="DELETE")
    with closing(sqlite3.connect(path, isolation_level=None)) as agent:
        agent.execute("BEGIN EXCLUSIVE")
        with pytest.raises(ReadError, match=r"agentpal\.db: the database is locked"):
            opened(path)


def test_a_truncated_database_is_named(tmp_path):
    path = AgentPalLog(2).database(tmp_path / "agentpal.db")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ReadError, match=r"agentpal\.db: the database is damaged"):
        opened(path)


def test_another_programs_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE sessions (cookie)")
    with pytest.raises(ReadError, match="not a session of any agent"):
        opened(tmp_path / "other.db")


def test_with_several_sessions_the_error_names_the_choices(tmp_path):
    path = AgentPalLog(2).database(tmp_path / "agentpal.db", sessions=("web:a", "web:b"))
    assert {listing.address.session for listing in sessions_in(path)} == {"web:a", "web:b"}
    with pytest.raises(ReadError, match=r"holds 2 sessions; choose one with --session: web:., web:.\.$"):
        opened(path)
    with pytest.raises(ReadError, match="has no session ' OR 1; choose"):
        opened(path, "' OR 1")
    assert opened(path, "web:b").session.id == "web:b"


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_commit_to_the_log_is_noticed_through_a_link(tmp_path):
    path = AgentPalLog(2).database(tmp_path / "agentpal.db")
    (link := tmp_path / "link.db").symlink_to(path)
    with closing(sqlite3.connect(path, isolation_level=None)) as agent:
        source = opened(link).loaded.source
        agent.execute("UPDATE memory_records SET content = 'changed'")
        assert source.change() is FileChange.GREW
