"""The figures over many sessions, and the cache behind them."""

import json
import os
import shutil
import time
import zlib

import pytest

from inspector.document.saving import save
from inspector.formats.registry import read_session
from inspector.library import cache, measuring
from inspector.library.collection import items_in, named_places
from inspector.library.overview import Scope, overview_of
from inspector.library.titles import listed
from inspector.model.session import Address
from inspector.storage import cache_folder
from inspector.text.wording import EDITED
from tests.support import other_logs
from tests.support.built import BUILT, edit
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import opened
from tests.support.samples import sample


def overview(*places, **scope):
    return overview_of(items_in(named_places(places)), Scope(**scope))


def reported(path):
    session, _ = read_session(Address(path))
    return sum(call.input or 0 for call in (*session.calls, *session.discarded_calls))


def cached():
    return sorted((cache_folder() / "library").iterdir())


def test_the_parts_add_up_to_what_was_reported_and_paid(tmp_path):
    log = coding_session(ClaudeLog())
    found = overview(log.write(tmp_path / "s.jsonl"))
    usages = {each["message"]["id"]: each["message"]["usage"] for each in log.records if each["type"] == "assistant"}
    read = sum(usage["cache_read_input_tokens"] for usage in usages.values())
    assert (found.calls, found.total.tokens) == (12, read + 3 * 12)
    assert sum(found.parts[key].tokens for key in ("tools", "conversation", "system")) == pytest.approx(read + 36)
    assert found.total.cost == pytest.approx((0.5 * read + 5 * 36 + 25 * found.output_tokens) / 1e6)
    assert sum(part.cost for part in found.split().values()) == pytest.approx(found.total.cost)
    assert [tool.name for tool in found.ranked(found.tools.values())] == ["Read", "Bash", "Grep"]
    assert {name for _, name in found.files} == {f"src/part{turn}.py" for turn in range(4)}


def test_a_cache_miss_is_told_from_a_compaction(tmp_path):
    log = coding_session(ClaudeLog())

    def cold_reply():
        log.user("Back again")
        log.reply("Welcome back")
        usage = log.records[-1]["message"]["usage"]
        usage["cache_creation_input_tokens"] = usage.pop("cache_read_input_tokens")

    cold_reply()
    first = overview(log.write(tmp_path / "s.jsonl"))
    assert first.parts["cache_misses"].tokens > 12_000 and not first.parts["compactions"].cost
    assert (first.causes[0].kind, first.causes[0].row) == (None, len(opened(tmp_path / "s.jsonl").session.messages) - 1)
    log.compact("The work so far")
    cold_reply()
    second = overview(log.write(tmp_path / "s.jsonl"))
    assert second.parts["cache_misses"].cost == first.parts["cache_misses"].cost and second.parts["compactions"].cost


def test_a_fork_adds_only_its_own_calls(tmp_path):
    log = coding_session(ClaudeLog())
    os.utime(log.write(tmp_path / "original.jsonl"), (1e9, 1e9))
    log.user("Another way")
    log.reply("Another answer")
    for record in log.records:
        record["sessionId"] = "22222222-2222-4222-8222-222222222222"
    fork, found = log.write(tmp_path / "fork.jsonl"), overview(tmp_path)
    assert (found.total.tokens, found.calls, found.repeated_calls) == (reported(fork), 13, 12)


# That one has no times, as no real export does, and its copy gets new ids: nothing is left to know a call by.
@pytest.mark.parametrize("name", [name for name in BUILT if name != "opencode/second"])
def test_our_own_copy_adds_nothing_and_is_told_from_its_original(name, tmp_path):
    BUILT[name](path := tmp_path / "s.json")
    os.utime(path, (1e9, 1e9))
    before, document = overview(path), opened(path)
    assert len(before.sessions) == 1 and not before.unreadable
    if not document.session.traits.cannot_save:
        edit(document)
        copy = save(document.loaded, document.context).address
        after = overview(path, copy.path)
        assert (len(after.sessions), after.total.tokens) == (2, before.total.tokens)
        marked = {entry.item.address.path: entry.listing().title.endswith(EDITED) for entry in after.sessions}
        assert marked == {path: False, copy.path: True}


def test_a_subagents_calls_count_with_the_session_that_started_it():
    path = sample("scripted/claude-code/dddddddd-0000-4000-8000-000000000004.jsonl")
    theirs = sum(map(reported, path.with_suffix("").glob("subagents/*.jsonl")))
    found = overview(path)
    assert theirs and (found.parts["subagents"].tokens, found.total.tokens) == (theirs, theirs + reported(path))


def test_files_that_only_accompany_a_session_are_no_sessions():
    messages = sample("../samples/cline/v3.0.76-compact/1798212055137_qkcpe.messages.json")
    found = overview(messages.parent)
    assert [entry.item.address.path.name for entry in found.sessions] == [messages.name] and not found.unreadable


def test_a_period_counts_calls_by_their_own_time(tmp_path):
    log = coding_session(ClaudeLog())
    for record in log.records:
        record["timestamp"] = "2020-01-01T10:00:00Z"
    log.user("Today")
    log.reply("Indeed")
    log.records[-1]["timestamp"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    log.write(tmp_path / "claude.jsonl")
    os.utime(coding_session(CodexLog()).write(tmp_path / "codex.jsonl"), (1e9, 1e9))
    assert overview(tmp_path, days=7).calls == 1
    assert [entry.agent for entry in overview(tmp_path, agent="claude-code", project="SHOP").sessions] == [
        "Claude Code"
    ]
    assert not overview(tmp_path, project="another").sessions


def test_a_file_that_cannot_be_read_is_listed_and_stops_nothing(tmp_path):
    coding_session(ClaudeLog()).write(tmp_path / "good.jsonl")
    (tmp_path / "package.json").write_text('{"name": "shop"}')
    (tmp_path / "cut.db").write_bytes(b"SQLite format 3\0" + b"\1" * 200)
    found = overview(tmp_path)
    causes = {address.path.name: cause for address, cause in found.unreadable}
    assert len(found.sessions) == 1 and "damaged" in causes["cut.db"] and "not a session" in causes["package.json"]


def test_the_cache_spares_reading_until_the_file_changes(tmp_path, monkeypatch):
    log = coding_session(ClaudeLog())
    first = overview(log.write(tmp_path / "s.jsonl"))
    with monkeypatch.context() as patch:
        patch.delattr(measuring, "read_session")
        assert overview(tmp_path) == first
        patch.setattr(cache, "VERSION", cache.VERSION + 1)
        assert overview(tmp_path).unreadable
    log.reply("One more")
    assert overview(log.write(tmp_path / "s.jsonl")).calls == first.calls + 1


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:40] + b"?" + data[41:]]
)
def test_a_damaged_cache_changes_no_figure(tmp_path, damage):
    first = overview(coding_session(ClaudeLog()).write(tmp_path / "s.jsonl"))
    (file,) = cached()
    file.write_bytes(damage(file.read_bytes()))
    assert overview(tmp_path) == first
    shutil.rmtree(file.parent)
    file.parent.write_text("in the way")
    assert overview(tmp_path) == first


def test_the_cache_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 3 * 4096)
    for turns in range(1, 7):
        coding_session(ClaudeLog(), turns).write(tmp_path / f"{turns}.jsonl")
    assert len(overview(tmp_path).sessions) == len(overview(tmp_path).sessions) == 6 and len(cached()) == 3


def test_the_cache_holds_no_words_not_even_a_title(tmp_path):
    coding_session(ClaudeLog()).write(tmp_path / "s.jsonl")
    messages = [
        {"role": "user", "content": 'Request: a "café"\nin Paris'},
        {"role": "assistant", "content": words("Answer", 6000)},
    ]
    other_logs.write_json(tmp_path / "export.json", messages)
    overview(tmp_path)
    (export,) = named_places([tmp_path / "export.json"])
    assert listed(export) == listed(export) and "café" in listed(export)[0].title
    stored = b"".join(zlib.decompress(file.read_bytes()) for file in cached())
    assert len(cached()) == 3
    assert [word for word in ("Request", "Answer", "Source", "pytest", "Paris") if word.encode() in stored] == []


def test_report_prints_for_people_and_for_scripts(tmp_path, capsys):
    from inspector import main

    path = coding_session(ClaudeLog()).write(tmp_path / "s.jsonl")
    (tmp_path / "notes.json").write_text("[1]")
    assert main(["report", str(tmp_path), "--threshold"]) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("1 session · 12 calls", "src/part0.py", "Too few sessions", "notes.json"))
    assert main(["report", str(tmp_path), "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["sessions"], answer["calls"], answer["input_tokens"]) == (1, 12, reported(path))
    assert main(["report", str(tmp_path / "absent")]) == 1
