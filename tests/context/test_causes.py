"""The sentence on why a context is full."""

import pytest

from inspector.compaction.clear import clear_rows
from inspector.context.causes import largest_causes, why_it_is_full
from inspector.model.message import Kind
from inspector.text.numbers import format_estimate
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import DEMO, opened
from tests.support.pi_logs import PiLog
from tests.support.work import begun, document_of, read, reads, run, source, work


def causes_of(log, folder):
    context = document_of(log, folder).context
    return context, dict(largest_causes(context))


def tokens_of_calls(context):
    return sum(int(context.tokens[context.kinds == kind].sum()) for kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT))


def test_a_file_that_stands_out_is_not_counted_again_among_the_other_reads(tmp_path):
    big = read("src/big.py", source("big", 500))
    context, causes = causes_of(work(begun(), big, big, big, *reads("small", 20)), tmp_path)
    assert list(causes)[:2] == ["3 reads of big.py", "20 other file reads"]
    assert causes["3 reads of big.py"] + causes["20 other file reads"] == tokens_of_calls(context)
    assert why_it_is_full(context).startswith(
        f"Most of it is 3 reads of big.py ({format_estimate(causes['3 reads of big.py'])}), 20 other file reads (~"
    )


def test_many_small_calls_are_one_cause(tmp_path):
    context, causes = causes_of(work(begun(), *(run(f"make part{number}") for number in range(40))), tmp_path)
    assert causes["40 commands"] == tokens_of_calls(context)


def test_polls_belong_to_their_command(tmp_path):
    def report(state, printed=""):
        return f"Chunk ID: a\nWall time: 1.0 seconds\nProcess {state}\nOriginal token count: 0\nOutput:\n{printed}"

    running = "running with session ID 7"
    polls = [("write_stdin", {"session_id": 7, "chars": ""}, report(running, source(n, 400))) for n in range(3)]
    log = work(begun(CodexLog), ("exec_command", {"cmd": "go test"}, report(running)), *polls)
    context, causes = causes_of(log, tmp_path)
    assert causes["the output of `go test`"] == tokens_of_calls(context)


def test_the_output_of_the_users_own_command_is_not_put_down_to_their_messages(tmp_path):
    log = begun()
    log.user("<bash-input>find .</bash-input>")
    log.user(f"<bash-stdout>{source('found', 1500)}</bash-stdout><bash-stderr></bash-stderr>")
    log.reply("That is a lot.")
    _, causes = causes_of(log, tmp_path)
    assert next(iter(causes)) == "the output of `find .`" and "your messages" not in causes


@pytest.mark.parametrize("kind", [ClaudeLog, CodexLog, PiLog, None])
def test_the_causes_never_add_up_to_more_than_the_context(kind, tmp_path):
    context = (document_of(coding_session(kind()), tmp_path) if kind else opened(DEMO)).context
    causes = largest_causes(context)
    assert 1 <= len(causes) <= 3 and 0 < sum(cause.tokens for cause in causes) <= context.total


def test_a_read_that_was_cleared_is_no_longer_counted_as_one(tmp_path):
    context, _ = causes_of(work(begun(), *reads("small", 20)), tmp_path)
    results = [row for row in context.sent.tolist() if context.kinds[row] == Kind.TOOL_RESULT]
    assert "15 file reads" in dict(largest_causes(clear_rows(context, results[:5]).after))
