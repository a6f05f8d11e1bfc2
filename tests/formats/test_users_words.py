"""The user's words inside results and in Claude Code's queue, from the reader to turns, summaries and search."""

import json

import numpy as np
import pytest

from inspector.context.excerpt import Excerpt
from inspector.context.search import Query, search
from inspector.model.message import Kind, State
from inspector.summaries.builtin import summarise
from inspector.summaries.by_model import passages
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, MiniCodeLog
from tests.support.opening import ask, opened, row_with, saved_and_reopened, sent
from tests.support.other_logs import opencode_second, write_json
from tests.support.part_logs import ClineLog, CopilotLog, QwenLog
from tests.support.pi_logs import PiLog
from tests.support.real_agents.resuming import resume
from tests.support.work import read, run

ANSWER = "(Asked: Which database?) The replica"
QUESTION = ("ask_user", {"question": "Which database?"}, "User responded: The replica")
REFUSAL = run("make migrate", "The user doesn't want to proceed. So the user said:\nNever migrate.", True)
MID_TURN = "<system-reminder>\nThe user sent a new message while you were working:\nUse tabs\n</system-reminder>"


def spoken(session):
    return [session.typed(row) for row, message in enumerate(session.messages) if message.holds_users_words]


@pytest.fixture
def path(tmp_path):
    log = ClaudeLog()
    log.user("Add refunds")
    log.reply(
        calls=[QUESTION, REFUSAL, read("a.py", f"import ledger\n\n{MID_TURN}"), run("false", "Exit code 1", True)]
    )
    log.reply("Done")
    return log.write(tmp_path / "session.jsonl")


@pytest.mark.parametrize("kind", [ClaudeLog, CodexLog, PiLog, MiniCodeLog])
def test_an_answer_is_the_users_in_every_format(kind, tmp_path):
    log = kind()
    log.user("Add refunds")
    log.reply("Asking", calls=[QUESTION, read("a.py")])
    log.reply("Done")
    assert spoken(opened(log.write(tmp_path / "session.jsonl")).session) == [ANSWER]


@pytest.mark.parametrize(("kind", "tool"), [(QwenLog, "read_file"), (CopilotLog, "view"), (ClineLog, "editor")])
def test_an_answer_is_the_users_in_a_log_of_parts(kind, tool, tmp_path):
    log, calls = kind(0), [("call", *QUESTION[1:])]
    log.user("Add refunds")
    log.reply("Asking", calls=calls)
    log.results(calls)
    if kind is ClineLog:
        log.records[-1]["content"][0]["content"] = "The replica"
    log.records = json.loads(json.dumps(log.records).replace(f'"{tool}"', '"ask_user"'))
    assert spoken(opened(log.write(tmp_path / "session.json")).session) == [ANSWER]


def test_an_api_log_has_words_typed_in_mid_turn_in_a_result(tmp_path):
    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": f"ok\n\n{MID_TURN}"}
    said = (("user", "Go"), ("assistant", [call]), ("user", [result]))
    messages = [{"role": role, "content": content} for role, content in said]
    assert spoken(opened(write_json(tmp_path / "log.json", messages)).session) == ["Use tabs"]


@pytest.mark.parametrize(("message", "said"), [("Use pnpm", ["Use pnpm"]), ("Permission denied: bash", [])])
def test_opencode_2_keeps_the_reason_for_a_refusal_as_a_bare_error(message, said, tmp_path):
    export = opencode_second()
    tool = next(part for each in export["messages"] for part in each.get("content", ()) if part["type"] == "tool")
    tool["state"] = {"status": "error", "input": {}, "error": {"type": "permission.rejected", "message": message}}
    assert spoken(opened(write_json(tmp_path / "export.json", export)).session) == said


def test_the_ledger_and_an_excerpt_know_where_the_user_speaks(path):
    ledger = opened(path).context.ledger
    assert np.flatnonzero(ledger.by_user).tolist() == [0, 2, 4, 6]
    assert Excerpt.of(ledger, np.array([3, 4, 7, 8]), 1, 100, 0).by_user.tolist() == [False, True, False, False]


def test_turns_and_summaries_give_them_as_the_users(path, capsys):
    (turn,) = ask(capsys, "turns", path)
    said = [(3, ANSWER), (5, "Never migrate."), (7, "Use tabs")]
    assert (turn["request"], [(each["n"], each["text"]) for each in turn["interjections"]]) == ("Add refunds", said)
    context = opened(path).context
    rows, expected = context.sent.tolist(), [ANSWER, "(Refusing a call of Bash) Never migrate.", "Use tabs"]
    assert all(words in summarise(context, rows, 2000) for words in expected)
    assert {f"[User]\n{words}" for words in expected} <= set(passages(context, rows))


def test_a_search_of_the_users_messages_finds_their_words_and_not_the_output_around(path):
    context, users = opened(path).context, frozenset({Kind.USER})
    assert search(context, Query(kinds=users)).rows == (0, 2, 4, 6)
    assert search(context, Query("tabs", kinds=users)).rows == (6,)
    assert search(context, Query("import ledger", kinds=users)).rows == ()
    assert search(context, Query("import ledger", kinds=users | {Kind.TOOL_RESULT})).rows == (6,)


def queued(*steps):
    """A turn in which these happen: a queue's operation with any text, or a function of the log."""
    log = ClaudeLog()
    log.user("Add refunds")
    log.reply(calls=[read("a.py")])
    for step in steps:
        if callable(step):
            step(log)
        else:
            operation, _, text = step.partition(" ")
            log.records.append(
                {"type": "queue-operation", "operation": operation, **({"content": text} if text else {})}
            )
    log.reply("Done")
    return log


def test_words_that_only_the_queue_holds_are_in_the_context_and_in_every_copy(tmp_path):
    document = opened(queued("enqueue Use tabs", "remove").write(tmp_path / "session.jsonl"))
    context = document.context
    row = row_with(context, "Use tabs")
    assert (row, context.kinds[row], context.state(row)) == (3, Kind.USER, State.LIVE)
    assert "forgets 1 message that you typed in mid-turn" in document.session.problems[0].message
    assert "Use tabs" in summarise(context, context.sent.tolist(), 2000)
    assert "[User]\nUse tabs" in passages(context, context.sent.tolist())
    copy = saved_and_reopened(document)
    assert sent(copy.context) == sent(context) == sent(saved_and_reopened(copy).context)
    assert not copy.session.problems


def test_words_taken_from_the_queue_while_a_response_is_being_written_follow_that_response(tmp_path):
    log = ClaudeLog()
    log.user("Add refunds")
    log.reply("Looking", calls=[read("a.py")])
    log.records[-2:-2] = [
        {"type": "queue-operation", "operation": name, "content": "Use tabs"} for name in ("enqueue", "remove")
    ]
    log.reply("Done")
    document = opened(log.write(tmp_path / "session.jsonl"))
    kinds = [Kind.USER, Kind.ASSISTANT, Kind.TOOL_CALL, Kind.TOOL_RESULT, Kind.USER, Kind.ASSISTANT]
    assert [message.kind for message in document.session.messages] == kinds
    assert sent(saved_and_reopened(document).context) == sent(document.context)


def test_queued_words_are_compacted_with_the_reply_to_them(tmp_path):
    log = queued("enqueue Use tabs", "remove")
    log.compact("Refunds are added")
    document = opened(log.write(tmp_path / "session.jsonl"))
    for each in (document, saved_and_reopened(document)):
        assert each.context.state(row_with(each.context, "Use tabs")) is State.COMPRESSED
        assert not each.session.problems


@pytest.mark.real_agent
def test_claude_code_sends_queued_words_from_a_copy_and_not_from_the_original(agent_home, tmp_path):
    path = queued("enqueue Use tabs", "remove").write(tmp_path / "session.jsonl")
    copy = saved_and_reopened(opened(path)).session.address.path
    before, after = (str(resume(agent_home("Claude Code"), each).body["messages"]) for each in (path, copy))
    assert "Use tabs" not in before and after.count("Use tabs") == 1
    assert after.index("a.py") < after.index("Use tabs") < after.index("Done")


def attached(log):
    log.add("attachment", attachment={"type": "queued_command", "prompt": "Use tabs"}, rendered=[{"content": MID_TURN}])


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        (["enqueue Use tabs", "remove", attached], ["Use tabs"]),
        (["enqueue Use tabs", "remove Use tabs", lambda log: log.reply(calls=[read("b.py")]), attached], ["Use tabs"]),
        (["enqueue Use tabs", attached, "remove Use tabs"], ["Use tabs"]),
        (
            ["enqueue Use tabs", "dequeue", lambda log: log.user("Use tabs"), "enqueue <task-notification>", "remove"],
            ["Use tabs"],
        ),
        (["enqueue Use tbas", "popAll Use tbas", "enqueue Use tabs", "remove"], ["Use tabs"]),
        (["enqueue Add refunds", "dequeue", "enqueue Use tabs", "remove"], ["Use tabs"]),
        (["enqueue One", "enqueue Two", "dequeue", lambda log: log.user("One"), "remove"], ["One", "Two"]),
        (["enqueue One", "enqueue Two", "remove", "remove"], ["One", "Two"]),
        (['enqueue {"task_id":"b1"}', "enqueue /config", "enqueue <agent-notification>", "remove"], []),
        (["enqueue Lost at exit", lambda log: log.user("Next"), "enqueue Use tabs", "remove"], ["Next", "Use tabs"]),
    ],
)
def test_a_queued_message_is_shown_once_and_only_if_the_model_got_it(steps, said, tmp_path):
    session = opened(queued(*steps).write(tmp_path / "session.jsonl")).session
    assert [session.typed(row) for row, message in enumerate(session.messages) if message.is_request][1:] == said
