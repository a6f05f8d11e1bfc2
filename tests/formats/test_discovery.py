import os

import pytest

from inspector import main
from inspector.document.library import fullness, session_files
from inspector.formats.discovery import listings
from tests.support.built import BUILT, edit
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, MiniCodeLog, coding_session
from tests.support.opening import ask, opened, saved_and_reopened
from tests.support.other_logs import GeminiLog, OpenCodeLog, chat_messages, write_json, write_lines
from tests.support.pi_logs import PiLog


def put(log, path, modified=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    os.utime(log.write(path), (modified, modified))
    return path


def found(folders=()):
    return [listing for file in session_files(folders) for listing in listings(file)]


def test_usual_folders_and_their_variables(home, tmp_path, monkeypatch):
    claude = put(coding_session(ClaudeLog(), 12), home / ".claude/projects/-shop/a.jsonl", modified=2000)
    put(coding_session(MiniCodeLog()), tmp_path / "moved/projects/shop/b.jsonl", modified=1000)
    assert len(found()) == 1
    monkeypatch.setenv("MINI_CODE_HOME", str(tmp_path / "moved"))
    first, second = found()
    assert (first.agent, second.agent) == ("Claude Code", "MiniCode")
    assert (first.title[:9], first.project) == ("Request 0", "/home/dev/shop")
    assert fullness(first) == opened(claude).session.calls[-1].input / 200_000


def test_opencodes_chosen_database_and_geminis_sandbox_folder(home, tmp_path, monkeypatch):
    (chats := home / ".cache/.gemini/tmp/shop/chats").mkdir(parents=True)
    write_lines(chats / "session-1.jsonl", GeminiLog().records)
    (own := home / ".local/share/opencode").mkdir(parents=True)
    assert [listing.agent for listing in found()] == ["Gemini CLI"]
    for chosen, path in (("work.db", own / "work.db"), (tmp_path / "any", tmp_path / "any"), (":memory:", None)):
        monkeypatch.setenv("OPENCODE_DB", str(chosen))
        expected = [OpenCodeLog(1).database(path)] if path else []
        assert [listing.address.path for listing in found() if listing.agent == "OpenCode"] == expected


def test_an_added_folder_lists_only_sessions(tmp_path, capsys):
    path = put(coding_session(ClaudeLog()), tmp_path / "deep/down/a.jsonl")
    (tmp_path / "package.json").write_text('{"name": "app"}')
    (tmp_path / "broken.gz").write_bytes(b"\x1f\x8bno")
    assert [listing.address.path for listing in found([tmp_path])] == [path]
    assert [(entry["path"], entry["agent"]) for entry in ask(capsys, "sessions", tmp_path)] == [
        (str(path), "Claude Code")
    ]


SAVABLE = [name for name in BUILT if name not in ("claude-code/demo", "openclaw/database", "atif/inferred")]


@pytest.mark.parametrize("keep_removed", [True, False])
@pytest.mark.parametrize("name", SAVABLE)
def test_a_saved_copy_is_told_from_its_original(name, keep_removed, tmp_path, capsys):
    BUILT[name](path := tmp_path / "original.json")
    document = opened(path)
    edit(document)
    copy = saved_and_reopened(document, keep_removed=keep_removed)
    edited = {entry["path"]: entry["title"].endswith(" (edited)") for entry in ask(capsys, "sessions", tmp_path)}
    assert edited == {str(path): False, str(copy.session.address.path): True}
    assert copy.title.endswith(" (edited)") and "(edited) (edited)" not in saved_and_reopened(copy).title


@pytest.mark.parametrize("kind", [CodexLog, PiLog])
def test_a_copy_with_a_long_title_is_still_told_once_its_agent_has_gone_on(kind, tmp_path, capsys):
    document = opened(coding_session(kind()).write(tmp_path / "original.jsonl"))
    path = saved_and_reopened(document, tmp_path / "copy").session.address.path
    coding_session(log := kind().resume(path), 12)
    log.write(path)
    assert main(["sessions", str(path.parent)]) == 0
    assert capsys.readouterr().out.splitlines()[0].endswith("… (edited)")


def test_a_copy_is_listed_at_its_new_size_rather_than_by_outdated_usage(tmp_path):
    log = coding_session(MiniCodeLog())
    log.records[-1]["message"]["providerUsage"] = {"inputTokens": 90_000, "outputTokens": 10}
    reply = {"choices": [{"message": {"role": "assistant", "content": "A cat."}}], "usage": {"prompt_tokens": 4000}}
    for path in (log.write(tmp_path / "a"), write_json(tmp_path / "b", {"messages": chat_messages(), **reply})):
        document = opened(path)
        edit(document)
        copy = saved_and_reopened(document, tmp_path / f"{path.name}-copy").session.address.path
        assert [listing.tokens for listing in found([copy.parent])] == [document.context.total]


def test_a_claude_copy_that_begins_with_hundreds_of_cut_records_is_saved_and_listed(tmp_path, capsys):
    log = ClaudeLog()
    for turn in range(150):
        log.user(f"Request {turn}")
        log.reply(f"Answer {turn}")
    saved = ask(capsys, "snip", log.write(tmp_path / "original.jsonl"), "--range", "1:290", "-o", tmp_path / "copy")
    (listing,) = found([tmp_path / "copy"])
    assert (str(listing.address.path), listing.project) == (saved["saved_to"], "/home/dev/shop")
