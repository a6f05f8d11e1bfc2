"""Noticing the running sessions, and where each stands."""

import gzip
import sqlite3
import time
from contextlib import closing

import pytest

from inspector.document.library import project_name
from inspector.library import watching
from inspector.library.running import MOST_RUNNING, Monitor
from inspector.library.standing import Trouble, calls_left
from inspector.model.errors import no_progress
from inspector.model.session import Call
from inspector.storage import resource
from tests.support.built import BUILT
from tests.support.growing import aged, append
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import opened
from tests.support.other_logs import OpenCodeLog


def sizes(monitor, *places):
    return {each.listing.address.path.name: each.standing.tokens for each in monitor.look(list(places), no_progress)}


@pytest.mark.parametrize("name", BUILT)
def test_every_format_has_the_size_that_it_opens_with(name, tmp_path, home):
    BUILT[name](path := tmp_path / "s.json")
    document = opened(path)
    found = Monitor().look([path], no_progress)
    if document.session.address.session and not found:
        pytest.skip("The database dates this session long ago.")
    assert (found[0].standing.tokens, found[0].standing.window) == (document.context.total, document.window.size)


def test_it_notices_a_first_session_a_resumed_one_and_one_that_began_empty(home):
    monitor, log, folder = Monitor(), coding_session(ClaudeLog()), home / ".claude/projects"
    assert sizes(monitor) == {}
    old = aged(append(log, folder / "a/old.jsonl"))
    append(log, folder / "a/first.jsonl")
    assert list(sizes(monitor)) == ["first.jsonl"]
    (folder / "b").mkdir()
    (folder / "b/empty.jsonl").touch()
    assert list(sizes(monitor)) == list(sizes(monitor)) == ["first.jsonl"]
    log.user(words("More", 500))
    append(log, folder / "b/empty.jsonl")
    append(log, old)
    found = sizes(monitor)
    assert found["old.jsonl"] == found["empty.jsonl"] == opened(old).context.total > found["first.jsonl"]
    old.unlink()
    assert "old.jsonl" not in sizes(monitor)


def test_a_file_that_is_a_place_is_followed_until_it_falls_silent(home, tmp_path, monkeypatch):
    monitor, log = Monitor(), coding_session(ClaudeLog())
    path = append(log, tmp_path / "s.jsonl")
    before = sizes(monitor, path)["s.jsonl"]
    log.reply(calls=[("Read", {"file_path": "a.py"}, words("Line", 900))])
    assert sizes(monitor, append(log, path))["s.jsonl"] == opened(path).context.total > before
    later = time.time() + watching.ACTIVE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert sizes(monitor, path) == {}


def test_a_database_that_changes_only_in_its_log_is_noticed_and_our_reading_is_no_change(home, tmp_path, monkeypatch):
    path, monitor = OpenCodeLog().database(tmp_path / "open.db"), Monitor()
    with closing(sqlite3.connect(path)) as agent:
        agent.execute("PRAGMA journal_mode=WAL")
        assert sizes(monitor, aged(path).parent) == {}
        monkeypatch.delattr(watching, "candidates")
        with agent:
            agent.execute("UPDATE session SET time_updated = ?", (int(1000 * time.time()),))
        assert sizes(monitor, tmp_path) == sizes(monitor, tmp_path) == {"open.db": opened(path).context.total}


def test_an_idle_look_lists_no_folder_and_only_a_few_sessions_are_kept(home, monkeypatch):
    log, monitor = coding_session(ClaudeLog(), 1), Monitor()
    for number in range(MOST_RUNNING + 3):
        append(log, home / f".claude/projects/p/{number}.jsonl")
    first = sizes(monitor)
    for name in ("candidates", "_names_in"):
        monkeypatch.delattr(watching, name)
    assert sizes(monitor) == first and len(first) == MOST_RUNNING


def test_a_refused_session_is_stuck_but_one_that_waits_for_a_tool_is_not(home, tmp_path):
    (tmp_path / "stuck.jsonl").write_bytes(gzip.decompress(resource("stuck-demo.jsonl.gz").read_bytes()))
    log = coding_session(ClaudeLog())
    log.reply(calls=[("Bash", {"command": "make"}, "")])
    log.records.pop()
    append(log, tmp_path / "waiting.jsonl")
    found = {each.listing.address.path.stem: each.standing.trouble for each in Monitor().look([tmp_path], no_progress)}
    assert found == {"stuck": Trouble.STUCK, "waiting": None}


@pytest.mark.parametrize(
    ("inputs", "room", "left"),
    [
        ([10, 20, 30, 40], 100, 10),
        ([900, 910, 20, 30, None, 50, 60], 100, 10),
        ([10, 20], 100, None),
        ([10, 10, 10, 10], 100, None),
        ([10, 20, 30, 40], 1, 1),
        ([], 0, 0),
    ],
)
def test_the_calls_left_go_by_the_pace_between_compactions(inputs, room, left):
    assert calls_left([Call(input=size) for size in inputs], room) == left


@pytest.mark.parametrize(
    "folder",
    [
        "/home/dev/shop/",
        "/home/dev/shop/.worktrees/alex/fix",
        "/home/dev/shop/.claude/worktrees/brave-fox",
        "/Users/dev/.codex/worktrees/090e/shop",
        "/Users/dev/.cursor/worktrees/shop/xyz",
        "/Users/dev/worktrees/shop/feat/login",
        "/srv/code/worktrees/shop/login",
        "C:\\code\\shop.worktrees\\fix",
    ],
)
def test_a_worktree_that_is_gone_is_known_by_its_path(folder):
    assert project_name(folder) == "shop"


@pytest.mark.parametrize(
    ("pointer", "name"),
    [
        ("{}/shop/.git/worktrees/fix", "shop"),
        ("../shop.git/worktrees/fix", "shop"),
        ("../shop/.git/modules/fix", "fix"),
    ],
)
def test_a_worktree_names_its_repository_and_a_submodule_is_none(tmp_path, pointer, name):
    (tmp_path / "fix").mkdir()
    (tmp_path / "fix/.git").write_text(f"gitdir: {pointer.format(tmp_path)}\n")
    assert project_name(str(tmp_path / "fix")) == name
