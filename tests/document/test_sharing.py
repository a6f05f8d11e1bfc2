"""An open session never gets in its agent's way. On POSIX, Windows' way of reading is tried too."""

import os
import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from inspector.document.following import reload
from inspector.files import database, open_file
from inspector.files.source import FileChange
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import opened, saved_and_reopened, sent
from tests.support.other_logs import OpenCodeLog

DEEDS = {
    "move": lambda path: path.rename(path.with_name("archived")),
    "delete": lambda path: path.unlink(),
    "replace": lambda path: path.with_name("new").replace(path),
    "move the folder": lambda path: path.parent.rename(path.parent.with_name("moved")),
}


@pytest.fixture(params=sorted({open_file.HOLDING_OBSTRUCTS, True}), ids=lambda copied: "copied" if copied else "held")
def folder(request, tmp_path, monkeypatch):
    monkeypatch.setattr(open_file, "HOLDING_OBSTRUCTS", request.param)
    (tmp_path / "agent").mkdir()
    (tmp_path / "agent/new").write_text("{}")
    return tmp_path / "agent"


@pytest.mark.parametrize("deed", DEEDS)
@pytest.mark.parametrize("is_database", [False, True])
def test_the_agent_may_do_as_it_likes_and_the_session_can_still_be_saved(folder, tmp_path, deed, is_database):
    path = folder / "session"
    (OpenCodeLog().database if is_database else coding_session(ClaudeLog()).write)(path)
    expected, document = sent(opened(path).context), opened(path)
    DEEDS[deed](path)
    assert document.loaded.source.change() is not FileChange.NONE
    assert sent(saved_and_reopened(document, tmp_path).context) == expected


def test_a_file_can_be_moved_even_while_it_is_being_read(folder):
    with open_file.open_shared(folder / "new") as file:
        (folder / "new").rename(folder / "old")
        assert file.read() == b"{}"


def test_following_extends_the_reading_and_leaves_the_earlier_one_whole(folder):
    log = coding_session(ClaudeLog())
    document = opened(path := log.write(folder / "s.jsonl"))
    before = sent(document.context)
    log.user("more")
    log.write(path)
    session = reload(document.loaded, [], []).loaded.ledger.session
    assert session.content(len(session.messages) - 1).text == "more" and sent(document.context) == before


def test_a_private_copy_is_not_extended_by_a_file_that_changed_in_the_middle(folder, monkeypatch):
    monkeypatch.setattr(open_file, "HOLDING_OBSTRUCTS", True)
    log = coding_session(ClaudeLog(), turns=12)
    document = opened(path := log.write(folder / "s.jsonl"))
    log.user("more")
    path.write_bytes(log.write(path).read_bytes().replace(b"Answer 7", b"Answer X"))
    session = reload(document.loaded, [], []).loaded.ledger.session
    assert any("Answer X" in session.content(row).text for row in range(len(session.messages)))


def test_a_databases_uri_names_no_host(tmp_path):
    assert database.uri_of(PureWindowsPath(r"\\server\share\a b.db")) == "file:////server/share/a%20b.db"
    assert database.uri_of(PureWindowsPath(r"C:\a#.db")) == "file:///C%3A/a%23.db"
    with closing(sqlite3.connect(path := tmp_path / "50% é#.db")) as connection:
        connection.execute("CREATE TABLE kept (value)")
    with database.reading(path) as connection:
        assert database.tables(connection) == {"kept"}


@pytest.mark.skipif(os.name != "nt", reason="only Windows has such paths")
def test_a_database_opens_by_a_path_that_starts_with_two_backslashes(tmp_path):
    OpenCodeLog().database(path := tmp_path / "opencode.db")
    assert sent(opened(type(path)(f"\\\\?\\{path}")).context) == sent(opened(path).context)
