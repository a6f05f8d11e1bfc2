"""Reading Codex's rollouts."""

import json

import pytest

from inspector.formats.agents.codex import FORMAT
from inspector.formats.folders import Folders
from inspector.formats.format import Metadata
from inspector.model.message import Kind
from tests.support.codex_logs import (
    PREAMBLE,
    REASONING,
    THREAD,
    BareCodexLog,
    CodexLog,
    EarlyCodexLog,
    LegacyCodexLog,
    said,
)
from tests.support.logs import OVERHEAD, coding_session, words
from tests.support.opening import opened, row_with, saved_and_reopened, sent, shown
from tests.support.samples import sample

FORK = "01900000-0000-7000-8000-00000000000f"


def texts(document):
    return [text for _, text in sent(document.context)]


def two_turns(log):
    for name in ("One", "Two"):
        log.user(name)
        log.reply(f"Answer {name}")
    return log


def name_of(thread, second=0):
    return f"rollout-2026-01-01T10-00-{second:02}-{thread}.jsonl"


def fork_of(parent, records, thread=FORK, base=THREAD):
    offset = sum(len(json.dumps(record)) + 1 for record in parent.records[:records])
    fork = CodexLog(
        thread=thread, history_base={"thread_id": base, "end_ordinal_exclusive": records, "end_byte_offset": offset}
    )
    fork.user("Instead")
    return fork


@pytest.mark.parametrize("kind", [CodexLog, LegacyCodexLog, EarlyCodexLog])
def test_each_response_gets_its_own_usage_once_wherever_the_version_reports_it(kind, tmp_path):
    document = opened(coding_session(log := kind()).write(tmp_path / "s"))
    session = document.session
    assert [session.messages[call.row].kind for call in session.calls] == [
        Kind.THINKING,
        Kind.TOOL_CALL,
        Kind.ASSISTANT,
    ] * 4
    assert [call.reasoning for call in session.calls] == [REASONING, 0, 0] * 4
    assert (session.model, session.window, session.project) == ("gpt-5.6", 258_400, "/home/dev/shop")
    assert document.context.total == pytest.approx(log.context, abs=5)
    assert document.context.overhead == pytest.approx(OVERHEAD, abs=30)
    assert abs(document.context.unexplained) < 30


def test_all_layouts_give_the_same_rows_without_the_display_copies(tmp_path):
    rows = [
        sent(opened(coding_session(kind()).write(tmp_path / "s")).context)
        for kind in (CodexLog, LegacyCodexLog, BareCodexLog)
    ]
    assert rows[0] == rows[1] == rows[2]
    assert len(rows[0]) == 1 + 4 * 9


@pytest.mark.parametrize(("model", "keeps"), [("gpt-5.4", True), ("gpt-5.4", False), ("gpt-6", True), ("gpt-6", False)])
def test_usage_rather_than_the_models_name_says_whether_reasoning_lapses(model, keeps, tmp_path):
    document = opened(coding_session(CodexLog(model, keeps_reasoning=keeps)).write(tmp_path / "s"))
    assert document.session.traits.thinking_lapses is not keeps
    assert document.context.by_kind[Kind.THINKING] == pytest.approx(REASONING * (4 if keeps else 1), rel=0.1)


def test_injected_text_is_told_from_what_was_typed(tmp_path):
    log = CodexLog()
    for text in ("<environment_context>x", "# AGENTS.md instructions for /a", "<turn_aborted>x", "<div> is broken"):
        log.item(said("user", text))
    origin = {"internal_chat_message_metadata_passthrough": {"content_item_kinds": ["user.text"]}}
    log.item({**said("user", "<environment_context> means what?"), **origin})
    rows = [(row.kind.key, row.standing) for row in opened(log.write(tmp_path / "s")).session.messages]
    assert rows == [("system", True), ("system", True), ("system", False), ("user", False), ("user", False)]


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n", True),
        ("Wall time: 1 seconds\nProcess exited with code 0\nOutput:\nProcess exited with code 1", False),
        ("Exit code: 127\nOutput:", True),
        (json.dumps({"output": "x" * 900, "metadata": {"exit_code": 1}}, separators=(",", ":")), True),
        ([{"type": "input_text", "text": "Script failed\n"}], True),
        ("Nothing failed", False),
    ],
)
def test_a_failure_is_read_from_the_output(output, failed, tmp_path):
    log = CodexLog()
    log.reply(calls=[("exec_command", {}, output)])
    assert opened(log.write(tmp_path / "s")).session.messages[-1].error is failed


def test_a_compaction_keeps_its_user_messages_in_place_and_in_the_order_sent(tmp_path):
    log = two_turns(CodexLog())
    log.compact("So far")
    log.records[-1]["payload"]["replacement_history"].insert(1, said("developer", "Fresh rules"))
    document = opened(log.write(tmp_path / "s"))
    assert texts(document) == ["One", "Fresh rules", "Two", PREAMBLE + "So far"]
    assert [text for state, text in shown(document.context) if state == "compressed"] == ["Answer One", "Answer Two"]
    assert document.session.compactions == 1


def test_an_encrypted_summary_is_counted_by_its_length_and_saved_as_it_is(tmp_path):
    log = two_turns(CodexLog())
    log.compact("QUJD" * 2000, encrypted=True)
    document = opened(log.write(tmp_path / "s"))
    assert 1000 < document.context.by_kind[Kind.SUMMARY] < 2500
    reopened = saved_and_reopened(document, keep_removed=False)
    assert "QUJD" * 2000 in reopened.session.store.raw(reopened.session.messages[-1])


@pytest.mark.parametrize("history", [{}, {"replacement_history": [said("user", "One"), said("user", "Two")]}])
def test_a_checkpoint_without_a_history_or_without_a_summary_still_has_its_divider(history, tmp_path):
    log = two_turns(LegacyCodexLog())
    log.add("compacted", {"message": "" if history else "So far", **history})
    document = opened(log.write(tmp_path / "s"))
    assert sent(document.context) == [("user", "One"), ("user", "Two"), ("summary", "" if history else "So far")]
    assert sent(saved_and_reopened(document, keep_removed=False).context) == sent(document.context)


def test_a_rollback_abandons_whole_turns_with_their_usage(tmp_path):
    log = two_turns(LegacyCodexLog())
    log.event("thread_rolled_back", num_turns=1)
    log.user("Instead")
    document = opened(log.write(tmp_path / "s"))
    assert [text for state, text in shown(document.context) if state == "abandoned"] == ["Two", "Answer Two"]
    assert (len(document.session.calls), len(document.session.discarded_calls)) == (1, 1)


def test_an_output_without_its_call_is_not_sent_but_a_call_without_its_output_is(tmp_path):
    log = CodexLog()
    log.item({"type": "function_call", "name": "shell", "arguments": "{}", "call_id": "a"})
    log.item({"type": "function_call_output", "call_id": "b", "output": "stray"})
    assert texts(opened(two_turns(log).write(tmp_path / "s")))[:2] == ["{}", "One"]


def test_a_long_output_is_shortened_as_codex_does_on_loading(tmp_path):
    log, long = CodexLog(), "0123456789" * 12_000
    parts = [{"type": "input_text", "text": text} for text in (long[:30_000], long[:40_000], "more")]
    log.reply(calls=[("shell", {}, long), ("exec", "script", parts)])
    plain, listed = texts(opened(log.write(tmp_path / "s")))[2:]
    assert plain == f"{long[:24_000]}…18000 tokens truncated…{long[-24_000:]}"
    assert listed == f"{long[:30_000]}\n{long[:9000]}…5500 tokens truncated…{long[:9000]}\n[omitted 1 text items ...]"


def test_equal_lines_are_kept_when_they_only_share_a_forks_timestamp(tmp_path):
    log = LegacyCodexLog()
    for answer in ("First", "Second"):
        log.user("yes")
        log.reply(answer)
    for record in log.records:
        record["timestamp"] = "2026-01-01T10:00:00.000Z"
    assert texts(opened(log.write(tmp_path / "s"))) == ["yes", "First", "yes", "Second"]


def test_a_fork_reads_its_parent_up_to_the_fork_and_is_saved_whole(tmp_path):
    parent = CodexLog()
    parent.user("One")
    fork = fork_of(parent, len(parent.records))
    parent.user("Only in the parent")
    for log, day, thread in ((parent, "01", THREAD), (fork, "02", FORK)):
        (folder := tmp_path / "sessions/2026/01" / day).mkdir(parents=True)
        path = log.write(folder / name_of(thread))
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    document = opened(path)
    assert texts(document) == ["One", "Instead"]
    copy = saved_and_reopened(document, tmp_path / "elsewhere")
    assert (texts(copy), copy.session.problems) == (["One", "Instead"], ())


@pytest.mark.parametrize(("base", "fault"), [(THREAD, "was not found"), (FORK, "leads back to this one")])
def test_a_missing_or_circular_parent_is_named_and_stops_saving(base, fault, tmp_path):
    session = opened(fork_of(CodexLog(), 1, base=base).write(tmp_path / name_of(FORK))).session
    for message in (session.problems[0].message, session.traits.cannot_save):
        assert f"{base}.jsonl, which {fault}" in message


def test_the_usual_folders_give_only_the_newest_file_of_a_reverted_thread(tmp_path):
    names = [f"sessions/2026/01/01/{name_of(THREAD)}", f"sessions/2026/01/01/{name_of(f'{THREAD}_{FORK}', 5)}"]
    names += [f"archived_sessions/{name_of(FORK)}.zst", "sessions/notes.jsonl"]
    for path in (tmp_path / ".codex" / name for name in names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    live = {tmp_path / ".codex" / name for name in names[1:3]}
    assert set(FORMAT.files(Folders({}, tmp_path))) == live
    assert set(FORMAT.files(Folders({"CODEX_HOME": str(tmp_path / ".codex")}, tmp_path / "other"))) == live


@pytest.mark.parametrize("by_event", [False, True])
def test_a_subagent_opens_from_the_call_that_spawned_it(by_event, tmp_path):
    child = two_turns(CodexLog(thread=FORK)).write(tmp_path / name_of(FORK))
    log = CodexLog()
    log.reply(calls=[("spawn_agent", {"message": "Explore"}, "" if by_event else json.dumps({"agent_id": FORK}))])
    if by_event:
        log.event("sub_agent_activity", event_id="call_1_0", agent_thread_id=FORK)
    document = opened(log.write(tmp_path / name_of(THREAD)))
    assert FORMAT.subagent(document.session, row_with(document.context, "Explore")).path == child


def test_the_title_is_the_newest_name_in_the_index(tmp_path):
    names = [(THREAD, "Old"), (THREAD, "New"), (FORK, "Other")]
    index = "".join(json.dumps({"id": thread, "thread_name": name}) + "\n" for thread, name in names)
    (tmp_path / "session_index.jsonl").write_text(index)
    assert opened(two_turns(CodexLog()).write(tmp_path / "s")).title == "New"


def test_the_metadata_needs_only_the_ends_and_takes_any_shape():
    log = CodexLog()
    log.item(said("user", "<environment_context>"))
    records = coding_session(log).records
    expected = Metadata(words("Request 0", 20), "/home/dev/shop", "gpt-5.6", log.context, 258_400)
    assert FORMAT.read_metadata(records[:8], records[-4:]) == expected
    assert (
        FORMAT.read_metadata([{"payload": 7}, {"role": "user", "type": []}], [{"payload": {"info": 1, "model": 2}}])
        == Metadata()
    )


@pytest.mark.parametrize(
    ("name", "lapses"),
    [("v0.47-pomodoro", True), ("v0.118-compact", True), ("v0.126-image", True), ("v0.145-compact", False)],
)
def test_the_rows_of_real_sessions_explain_their_usage(name, lapses):
    document = opened(sample(f"real/codex/{name}.jsonl"))
    assert document.session.traits.thinking_lapses is lapses
    # The newest sample has had its ciphertexts removed, its summary's among them.
    assert abs(document.context.unexplained) < (0.07 if name == "v0.145-compact" else 0.01) * document.context.total
