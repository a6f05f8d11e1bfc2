"""The figures over many sessions, and the cache behind them."""

import json
import os
import shutil
import time
import zlib
from copy import deepcopy
from types import SimpleNamespace

import pytest

from inspector import main
from inspector.formats.registry import read_session, targets
from inspector.library import cache, measuring
from inspector.library.collection import items_in, named_places
from inspector.library.overview import Scope, overview_of
from inspector.library.titles import listed
from inspector.library.wording import caveats
from inspector.model.session import Address
from inspector.storage import cache_folder
from inspector.text.wording import EDITED
from tests.support import other_logs
from tests.support.built import BUILT, edit
from tests.support.codex_logs import THREAD, CodexLog, LegacyCodexLog
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import opened, save
from tests.support.part_logs import ClineLog
from tests.support.pi_logs import PiLog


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
@pytest.mark.parametrize("keep_removed", [True, False])
def test_our_own_copy_adds_nothing_and_is_told_from_its_original(name, keep_removed, tmp_path):
    BUILT[name](path := tmp_path / "s.json")
    before, document = overview(path), opened(path)
    assert len(before.sessions) == 1 and not before.unreadable
    if not document.session.traits.cannot_save:
        edit(document)
        copy = save(document.loaded, document.context, keep_removed=keep_removed).address
        os.utime(copy.path, (1e9, 1e9))  # The original may have gone on since.
        after = overview(path, copy.path)
        assert (after.calls, after.total.tokens, after.total.cost) == (
            before.calls,
            before.total.tokens,
            before.total.cost,
        )
        marked = {
            each.item.address.path: (each.listing().title.endswith(EDITED), each.is_copy) for each in after.sessions
        }
        assert marked == {path: (False, False), copy.path: (True, True)}


@pytest.mark.parametrize("to", targets())
def test_a_conversion_is_no_further_session_and_makes_no_calls(to, tmp_path, capsys):
    path = coding_session(ClaudeLog()).write(tmp_path / "s.jsonl")
    assert main(["convert", str(path), "--to", to, "-o", str(tmp_path)]) == 0
    found = overview(tmp_path)
    assert (len(found.sessions), found.copies, found.calls, found.unmeasured_calls) == (2, 1, 12, 0)


def test_a_copy_that_went_on_is_a_session_with_only_its_new_calls(tmp_path):
    edit(document := opened(coding_session(PiLog()).write(tmp_path / "s.jsonl")))
    log = PiLog().resume(copy := save(document.loaded, document.context).address.path)
    log.user("Go on")
    log.reply("Done")
    log.write(copy)
    assert (overview(tmp_path).copies, overview(tmp_path).calls) == (0, 13)


def test_a_spawned_thread_adds_only_its_own_calls_though_it_gives_its_parents_new_times(tmp_path):
    parent = coding_session(LegacyCodexLog())
    now = time.time()
    for number in (1, 2):
        child = deepcopy(parent)
        header = {"type": "session_meta", "payload": {"id": f"child-{number}", "forked_from_id": THREAD}}
        child.records = [header, *child.records]
        inherited = len(child.records)
        child.user("Your part")
        child.reply(f"Part {number}")  # Both report the same usage.
        for at, record in enumerate(child.records):
            moment = now - 100 * number + (10 if at >= inherited else 0)
            record["timestamp"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
        child.write(tmp_path / f"child-{number}.jsonl")
    path = parent.write(tmp_path / "parent.jsonl")
    found = overview(tmp_path)
    assert found.calls == 14 and [entry.own for entry in found.sessions if entry.item.address.path == path] == [1]
    os.utime(path, (1e9, 1e9))
    assert overview(tmp_path, days=1).calls == 2


def test_it_says_what_it_corrected_and_estimated(tmp_path):
    log = coding_session(ClaudeLog())
    log.compact("The work so far")
    log.reply("Done")
    found = overview(log.write(tmp_path / "s.jsonl"))
    made = found.adjustments
    assert (made.summaries, found.output_tokens - made.added_output_tokens) == (1, 13) and made.summaries_cost > 0
    assert [sentence.partition(":")[0] for sentence in caveats(found)] == ["Corrected", "Estimated"]


def test_the_cache_starts_afresh_when_our_code_or_the_price_list_changes(tmp_path, monkeypatch):
    code, prices = tmp_path / "inspector/deep/reader.py", tmp_path / "prices/data.py"
    monkeypatch.setattr("inspector.__file__", str(tmp_path / "inspector/__init__.py"))
    monkeypatch.setattr(cache, "find_spec", lambda _: SimpleNamespace(origin=str(prices.with_name("__init__.py"))))
    editions = []
    for text, modified in (("x = 1", 1e9), ("x = 2", 1e9 + 1), ("x = 20", 1e9 + 1)):
        for path in (code, prices):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            os.utime(path, (modified, modified))
            editions.append(cache.edition.__wrapped__())
    assert len(set(editions)) == 6 and cache.edition.__wrapped__() == editions[-1]


def test_a_subagents_calls_count_with_the_session_that_started_it(tmp_path):
    parent, child = coding_session(ClaudeLog()), coding_session(ClaudeLog(), turns=2)
    path = parent.write(tmp_path / f"{parent.records[0]['sessionId']}.jsonl")
    (folder := path.with_suffix("") / "subagents").mkdir(parents=True)
    for record in child.records:
        record |= {"isSidechain": True, "agentId": "a1"}
        if record["type"] == "assistant":
            record["message"]["id"] += "_of_the_subagent"
    child.write(folder / "agent-a1.jsonl")
    theirs = sum(map(reported, path.with_suffix("").glob("subagents/*.jsonl")))
    found = overview(path)
    assert theirs and (found.parts["subagents"].tokens, found.total.tokens) == (theirs, theirs + reported(path))


def test_files_that_only_accompany_a_session_are_no_sessions(tmp_path):
    log = ClineLog(2).compact().talk()
    messages = log.write(tmp_path / f"{log.id}.messages.json")
    assert len(list(tmp_path.iterdir())) == 3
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
        patch.setattr(cache, "edition", lambda: "another")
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
    path = coding_session(ClaudeLog()).write(tmp_path / "s.jsonl")
    (tmp_path / "notes.json").write_text("[1]")
    assert main(["report", str(tmp_path), "--threshold"]) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("1 session · 12 calls", "src/part0.py", "Too few sessions", "notes.json"))
    assert main(["report", str(tmp_path), "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["sessions"], answer["calls"], answer["input_tokens"]) == (1, 12, reported(path))
    assert main(["report", str(tmp_path / "absent")]) == 1
