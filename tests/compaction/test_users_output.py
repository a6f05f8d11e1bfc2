"""The output of a command that the user ran, and huge outputs among the newest rows."""

from dataclasses import replace

import pytest

from inspector.compaction.clear import clear_old, clear_rows, cut_oversized
from inspector.compaction.fit.plan import Stage
from inspector.compaction.fit.planner import plan_fit
from inspector.compaction.pin import pin_rows
from inspector.compaction.recall import recallable
from inspector.context.deeds import is_users_output
from inspector.tools.output import output_in_users_report
from tests.support import other_logs as other
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog
from tests.support.opening import opened, row_with, saved_and_reopened
from tests.support.part_logs import CopilotLog
from tests.support.pi_logs import PiLog
from tests.support.work import begun, document_of, finish, is_whole, read, reads, result_of, run, source, work

DUMP = source("dump", 1500)
FIRST, MIDDLE, LAST = (DUMP.split("\n")[at] for at in (0, 750, -1))
CODEX = "<user_shell_command>\n<command>\nfind .\n</command>\n<result>\n{}\n</result>\n</user_shell_command>"
GEMINI = "I ran the following shell command:\n```sh\nfind .\n```\n\nThis produced the following result:\n```\n{}\n```"
COPILOT = (
    "<user_shell_command_output>\nThe user ran it.\n\nCommand:\nfind .\n\nOutput:\n{}\n</user_shell_command_output>"
)
CLAUDE = "<bash-stdout>{}</bash-stdout><bash-stderr></bash-stderr>"


def with_dump(kind):
    log = work(begun(kind), *reads("a", 2))
    log.reply("Read.")
    if kind is PiLog:
        log.message("bashExecution", command="find .", output=DUMP, exitCode=0)
    elif kind is CodexLog:
        log.user(CODEX.format(DUMP))
    else:
        log.user("<bash-input>find .</bash-input>")
        log.user(CLAUDE.format(DUMP))
    return log


def in_gemini(path):
    said = {"id": "shell", "timestamp": "2026-01-01T00:00:00Z", "type": "user", "content": GEMINI.format(DUMP)}
    other.write_lines(path, [*other.GeminiLog().records, said])


def in_copilot(path):
    log = CopilotLog()
    log.add("tool.user_requested", toolCallId="own", toolName="local_shell", arguments={"command": "find ."})
    log.add("tool.execution_complete", toolCallId="own", isUserRequested=True, success=True, result={"content": DUMP})
    log.write(path)


def in_opencode(path):
    export = other.opencode_second()
    shell = {"id": "msg_zz", "type": "shell", "command": "find .", "output": {"output": DUMP}, "time": {"created": 9}}
    other.write_json(path, {**export, "messages": [*export["messages"], shell]})


WRITERS = {
    "claude-code": lambda path: with_dump(ClaudeLog).write(path),
    "codex": lambda path: with_dump(CodexLog).write(path),
    "pi": lambda path: with_dump(PiLog).write(path),
    "gemini-cli": in_gemini,
    "copilot-cli": in_copilot,
    "opencode": in_opencode,
}
CUTS = {
    "fit": lambda context, row: plan_fit(context, context.total - int(0.9 * context.tokens[row])).proposal(),
    "budget": lambda context, row: cut_oversized(context),
    "clear": lambda context, row: clear_rows(context, [row]),
}


def text_of(context):
    return "\n".join(context.content(row).text for row in context.sent.tolist())


@pytest.mark.parametrize("report", [CODEX, GEMINI, COPILOT, CLAUDE, "Ran `find .`\n```\n{}\n```", "find .\n{}"])
def test_the_output_is_told_from_the_command_and_the_frame(report):
    text = report.format("one\ntwo")
    assert text[output_in_users_report(text)] == "one\ntwo"


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("agent", WRITERS)
def test_the_users_output_is_cut_and_the_command_stays(agent, cut, tmp_path):
    WRITERS[agent](tmp_path / "session.jsonl")
    document = opened(tmp_path / "session.jsonl")
    row = row_with(document.context, MIDDLE)
    assert is_users_output(document.context, row)

    proposal = CUTS[cut](document.context, row)
    document.apply(replace(proposal, edits=recallable(document.context, proposal.edits)))
    left = text_of(saved_and_reopened(document, tmp_path).context)

    assert row in proposal.rows and "find ." in left and MIDDLE not in left
    assert (FIRST in left and LAST in left) == (cut != "clear")
    assert "to <cut>/" in left


def test_an_old_output_of_the_users_goes_with_other_old_outputs(tmp_path):
    context = document_of(finish(with_dump(ClaudeLog)), tmp_path).context
    row = row_with(context, MIDDLE)

    assert row in clear_old(context).rows and row not in clear_old(context, tools=["Read"]).rows
    (step,) = plan_fit(context, context.total - 5000).steps
    assert (step.title, step.rows) == ("Your command `find .`", [row])


def test_a_huge_new_output_is_shortened_only_as_far_as_needed_and_spares_the_rest(tmp_path):
    document = document_of(work(finish(work(begun(), *reads("a", 3))), run("make", DUMP)), tmp_path)
    row = result_of(document.context, "make")

    for _ in range(2):
        target = document.context.total - 6000
        plan = plan_fit(document.context, target)
        assert [(step.stage, step.rows) for step in plan.steps] == [(Stage.HUGE, [row])]
        document.apply(plan.proposal())
        assert target - 2500 < document.context.total <= target
    assert FIRST in document.context.stubs[row] and LAST in document.context.stubs[row]


def test_a_file_that_was_just_read_outlasts_old_printouts(tmp_path):
    old = [run(f"probe {number}", source(f"probe {number}", 200)) for number in range(8)]
    context = document_of(work(finish(work(begun(), *old)), read("big.py", source("big", 600))), tmp_path).context

    assert is_whole(plan_fit(context, context.total - 6000).proposal().after, result_of(context, "big.py"))


def test_a_huge_output_that_is_pinned_or_unticked_stays(tmp_path):
    document = document_of(work(begun(), run("make", DUMP)), tmp_path)
    row = result_of(document.context, "make")

    assert not plan_fit(document.context, 5000, unticked=frozenset([row])).steps
    document.apply(pin_rows(document.context, [row]))
    assert not plan_fit(document.context, 5000).steps
