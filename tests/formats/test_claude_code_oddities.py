"""Shapes that gateways, hooks and some versions of Claude Code leave in a file."""

import json

import pytest

from inspector.compaction.clear import clear_rows, cut_oversized
from inspector.compaction.snip import snip_range
from inspector.model.message import Kind
from tests.support.logs import SIGNING, ClaudeLog, coding_session, words
from tests.support.opening import opened, row_with, saved_and_reopened, sent


@pytest.fixture
def read(tmp_path):
    return lambda log: opened(log.write(tmp_path / "session.jsonl"))


def texts(document):
    return [text for _, text in sent(document.context)]


def replies(document):
    records = map(json.loads, document.session.address.path.read_bytes().splitlines())
    return [record["message"] for record in records if record["type"] == "assistant"]


def test_a_summary_on_a_side_branch_is_in_force_and_the_copy_keeps_it_so(read):
    log = coding_session(ClaudeLog(), turns=2)
    kept = log.reply("Kept")
    log.compact("The summary", kept)
    log.leaf = kept[-1]
    log.user("Next")
    log.reply("Went on")
    document = read(log)
    assert texts(document) == texts(saved_and_reopened(document)) == ["The summary", "Kept", "Next", "Went on"]


def test_usage_from_a_compaction_that_the_chain_bypasses_is_set_aside(read):
    log = coding_session(ClaudeLog())
    leaf, whole = log.leaf, log.context
    log.compact("The summary")
    log.leaf = leaf
    log.user("Next")
    log.reply("Went on")
    document = read(log)
    assert document.context.total == pytest.approx(whole, rel=0.01) and "The summary" not in texts(document)
    assert "whole history" in document.session.problems[0].message


def test_responses_with_one_id_are_told_apart_and_get_their_own_in_a_copy(read):
    log = coding_session(ClaudeLog())
    for record in log.records:
        if record["type"] == "assistant":
            record["message"]["id"] = "same"
    document = read(log)
    proposal = snip_range(document.context, [row_with(document.context, "Answer 1")])
    assert len(document.session.calls) == 12 and len(proposal.rows) == 1
    document.apply(proposal)
    assert len({message["id"] for message in replies(saved_and_reopened(document))}) == 11


def test_a_call_id_that_a_response_repeats_is_sent_once(read):
    log = ClaudeLog()
    log.user("Go")
    log.reply(calls=[("Bash", {"command": "ls"}, "a.py")], one_record=True)
    log.records[1]["message"]["content"] *= 2
    log.reply("Done")
    assert [kind for kind, _ in sent(read(log).context)] == ["user", "tool_call", "tool_result", "assistant"]


def test_a_tool_that_the_provider_ran_is_a_call_and_a_result_that_take_no_stub(read):
    log, advice = ClaudeLog(), words("Advice", 900)
    log.user("Go")
    log.reply("Done", one_record=True)
    log.records[-1]["message"]["content"][:0] = [
        {"type": "server_tool_use", "id": "srvtoolu_1", "name": "advisor", "input": {"about": words("Question", 900)}},
        {"type": "advisor_tool_result", "tool_use_id": "srvtoolu_1", "content": {"type": "result", "text": advice}},
    ]
    context = read(log).context
    assert sent(context)[1][0] == "tool_call" and sent(context)[2] == ("tool_result", advice)
    assert not clear_rows(context, [1, 2]).edits and not cut_oversized(context, 500, 100).edits


def test_only_a_queued_prompt_was_typed(read):
    log = ClaudeLog()
    log.user("Go")
    for mode in ("prompt", "task-notification"):
        log.add("attachment", attachment={"type": "queued_command", "commandMode": mode, "prompt": mode})
    assert sent(read(log).context)[1:] == [("user", "prompt"), ("system", "task-notification")]


def test_a_tool_reference_and_an_empty_reminder_cost_what_the_file_lacks(read):
    log = ClaudeLog()
    log.user("Go")
    log.reply(calls=[("ToolSearch", {}, "")])
    log.records[-1]["message"]["content"][0]["content"] = [{"type": "tool_reference", "tool_name": "WebFetch"}]
    log.add("attachment", attachment={"type": "task_reminder", "content": []})
    assert read(log).context.tokens[-2:].tolist() == pytest.approx([1000, 150], abs=60)


@pytest.mark.parametrize(("model", "left"), [("claude-opus-4-6", 3), ("deepseek-v4-pro", 3), (SIGNING, 1)])
def test_an_edit_drops_later_thinking_only_where_it_is_signed_over_the_history(read, model, left):
    document = read(coding_session(ClaudeLog(model)))
    document.apply(snip_range(document.context, [row_with(document.context, "Source 1")]))
    context = saved_and_reopened(document).context
    assert (context.kinds[context.sent] == Kind.THINKING).sum() == left
