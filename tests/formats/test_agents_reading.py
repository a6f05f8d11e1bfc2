"""What each agent's file says in a roundabout way: a plugin's compaction, redacted summaries, an unstated model."""

from pathlib import Path

import pytest

from inspector.formats.agents.codex import checkpoints
from inspector.model.message import Kind
from tests.support.codex_logs import REASONING, CodexLog
from tests.support.logs import ClaudeLog, words
from tests.support.opening import ask, opened, row_with, sent, shown
from tests.support.part_logs import SESSION, CopilotLog
from tests.support.work import read


def snipped(capsys, path, first, last, *flags):
    """The result of a snip of these rows, counted from 0, and the copy's context."""
    result = ask(capsys, "snip", path, "--range", f"{first + 1}:{last + 1}", "-o", path.parent / "copies", *flags)
    return result, opened(Path(result["saved_to"])).context


def compact_by_plugin(log, start):
    """Write the records from `start` again after a boundary, with large outputs cleared. Returns the next start."""
    kept, previous, log.leaf = log.records[start:], log.leaf, None
    log.add("system", subtype="compact_boundary", logicalParentUuid=previous, compactMetadata={"trigger": "auto"})
    start = len(log.records)
    for record in kept:
        message, fields = dict(record["message"]), {"copyOf": record["uuid"]}
        block = message["content"][0]
        if record["type"] == "assistant":
            message["usage"] = {"input_tokens": 0, "output_tokens": 0}
        elif isinstance(block, dict) and len(block["content"]) > 1000:
            message["content"], fields = [{**block, "content": "[Cleared]"}], {}
        elif isinstance(block, dict):
            fields["parentUuid"] = record["parentUuid"]
        log.add(record["type"], message=message, **fields)
    return start


@pytest.mark.parametrize("times", [1, 3])
def test_a_plugins_compaction_replaces_the_history_with_its_copies(tmp_path, capsys, times):
    log, start = ClaudeLog(), 0
    for turn in range(times):
        log.user(f"Request {turn}")
        log.reply("Reading", calls=[read("a.py", words("OLD", 900)), read("b.py", "kept")], fan_out=True)
        start = compact_by_plugin(log, start)
        log.reply(f"Answer {turn}")
    context = opened(path := log.write(tmp_path / "s.jsonl")).context
    session, texts = context.session, [text for kind, text in sent(context) if kind == "tool_result"]
    assert texts == ["[Cleared]", "kept"] * times
    assert (session.compactions, len(session.calls), session.problems) == (times, 2 * times, ())
    assert {state for state, _ in shown(context)} == {"live", "compressed"}
    last = len(session.messages) - 1
    result, copy = snipped(capsys, path, last, last)
    assert sent(copy)[:-1] == sent(context)[:-1]
    assert (copy.total, copy.session.problems) == (pytest.approx(result["tokens_after"], abs=2), ())


def redacted_twice(with_ids):
    log = CodexLog()
    for turn in range(3):
        log.user(f"Request {turn}")
        log.reply(f"Answer {turn}")
        if turn < 2:
            log.compact("REDACTED", encrypted=True)
            log.records[-1]["payload"]["replacement_history"][-1] |= {"id": f"cmp_{turn}"} if with_ids else {}
    return log


@pytest.mark.parametrize("with_ids", [True, False])
def test_two_codex_summaries_with_the_same_ciphertext_are_two(tmp_path, with_ids):
    session = opened(redacted_twice(with_ids).write(tmp_path / "s.jsonl")).session
    requests = [session.typed(row) for row, message in enumerate(session.messages) if message.is_request]
    assert requests == ["Request 0", "Request 1", "Request 2"]
    assert sum(message.kind is Kind.SUMMARY for message in session.messages) == session.compactions == 2


def test_a_copy_that_took_the_two_summaries_for_one_still_opens_with_its_edits(tmp_path, capsys, monkeypatch):
    path, matches = redacted_twice(with_ids=True).write(tmp_path / "s.jsonl"), checkpoints._matches
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "_matches", lambda transcript, line, _: matches(transcript, line, True))
        last = row_with(opened(path).context, "Answer 2")
        result, as_saved = snipped(capsys, path, last, last)
    reopened = opened(Path(result["saved_to"])).context
    assert (shown(reopened), reopened.session.problems) == (shown(as_saved), ())


@pytest.mark.parametrize("flags", [(), ("--leave-out",)])
def test_reasoning_counts_again_when_a_cut_takes_the_last_answer_after_it(tmp_path, capsys, flags):
    log = CodexLog("gpt-5.4", keeps_reasoning=False)
    for turn in range(3):
        log.user(f"Request {turn}")
        log.reply(thinking=f"Thought {turn}", calls=[("shell", {"cmd": "ls"}, "a.py")])
        log.reply(f"Answer {turn}")
    context = opened(path := log.write(tmp_path / "s.jsonl")).context
    answer, last = row_with(context, "Answer 1"), len(context.kinds) - 1

    def reasoning_after_snip(first, to):
        result, copy = snipped(capsys, path, first, to, *flags)
        assert copy.total == result["tokens_after"]
        return [int(copy.tokens[row_with(copy, f"Thought {turn}")]) for turn in (0, 1)]

    assert context.tokens[row_with(context, "Thought 1")] == 0
    assert reasoning_after_snip(answer, last) == [0, pytest.approx(REASONING, rel=0.1)]
    assert reasoning_after_snip(answer + 1, last) == [0, 0]


def older_copilot(*events):
    """A log with no usage and no model on its replies, and then these events."""
    log = CopilotLog(0)
    log.user("Hello").add("assistant.message", content="Hello to you")
    for kind, data in events:
        log.add(kind, **data)
    return log


OPUS = {"newModel": "claude-opus-4.6"}


@pytest.mark.parametrize(
    ("events", "model", "window"),
    [
        ([("session.model_change", OPUS)], "claude-opus-4.6", 200_000),
        ([("session.model_change", {**OPUS, "contextTier": "long_context"})], "claude-opus-4.6", 1_000_000),
        ([("session.resume", {"selectedModel": "gpt-5.4"})], "gpt-5.4", 272_000),
        (
            [("session.model_change", {"newModel": "auto"}), ("tool.execution_complete", {"model": "gpt-5.4"})],
            "gpt-5.4",
            272_000,
        ),
        ([("session.shutdown", {"modelMetrics": {"gpt-5.4": {}}})], "gpt-5.4", 272_000),
        (
            [("session.model_change", OPUS), ("session.compaction_start", {"tokenLimit": 168_000})],
            "claude-opus-4.6",
            168_000,
        ),
        ([("session.truncation", {"tokenLimit": 64_000}), ("session.model_change", OPUS)], "claude-opus-4.6", 200_000),
    ],
)
def test_copilots_model_and_window_come_from_whichever_event_has_them(tmp_path, capsys, events, model, window):
    stats = ask(capsys, "stats", older_copilot(*events).write(tmp_path / "events.jsonl"))
    assert (stats["model"], stats["window"]) == (model, window)


def test_copilots_prompt_and_tools_are_counted_without_a_shutdown(tmp_path):
    stated = ("session.compaction_start", {"systemTokens": 9000, "toolDefinitionsTokens": 4000})
    assert opened(older_copilot().write(tmp_path / "a.jsonl")).context.overhead == 20_000
    assert opened(older_copilot(stated).write(tmp_path / "b.jsonl")).context.overhead == 13_000


def test_a_copilot_copy_takes_its_plan_along_unless_the_call_that_wrote_it_is_left_out(tmp_path, capsys):
    log, calls = CopilotLog(2), [("call", {"path": "plan.md", "file_text": "Step one"}, "Created")]
    log.user("Plan it").reply("Planning", calls=calls).results(calls)
    (folder := tmp_path / SESSION).mkdir()
    (folder / "plan.md").write_text("Step one")
    path = log.talk().write(folder / "events.jsonl")
    context = opened(path).context
    wrote, last = row_with(context, "Step one"), len(context.kinds) - 1

    def plan_after_snip(row, *flags):
        plan = Path(snipped(capsys, path, row, row, *flags)[0]["saved_to"]).with_name("plan.md")
        return plan.read_text() if plan.exists() else None

    assert plan_after_snip(wrote) == plan_after_snip(last, "--leave-out") == "Step one"
    assert plan_after_snip(wrote, "--leave-out") is None
