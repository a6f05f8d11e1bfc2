"""Turns, dropping their work, and that no edit takes words which were not selected."""

import pytest

from inspector.compaction.pin import pin_rows
from inspector.compaction.snip import snip_selection
from inspector.compaction.work import drop_old_work, drop_work
from inspector.context.turns import answer_text, request_text, turns_of
from inspector.model.message import Kind
from inspector.operations.delivery.outgoing import for_a_copy
from tests.support.built import BUILT
from tests.support.codex_logs import CodexLog
from tests.support.logs import SIGNING, ClaudeLog, MiniCodeLog, coding_session, words
from tests.support.opening import ask, opened, restore_cut, row_with, saved_and_reopened, sent
from tests.support.pi_logs import PiLog
from tests.support.work import document_of, edit, read

FAILURE = "Exit code: 1\nWall time: 0 seconds\nOutput:\nNo such text"
LOGS = [ClaudeLog, CodexLog, PiLog, MiniCodeLog]


def said(context, kinds=("user", "assistant")):
    return [text for kind, text in sent(context) if kind in kinds]


def two_turns(log, **shape):
    for turn in ("one", "two"):
        log.user(f"Request {turn}")
        log.reply(f"Looking at {turn}", f"Thought {turn}", [read(f"{turn}.py")], **shape)
        log.reply(calls=[edit(f"/home/dev/shop/{turn}.py"), (*edit("failed.py")[:2], FAILURE, True)])
        log.reply(f"Answer {turn}", words(f"Summing up {turn}"), **shape)
    return log


def test_turns_cover_the_session_and_add_up(tmp_path):
    context = document_of(coding_session(ClaudeLog(), turns=3), tmp_path).context
    turns, session = turns_of(context.ledger), context.session
    assert [row for turn in turns for row in turn.rows] == list(range(len(session.messages)))
    assert [request_text(session, turn)[:9] for turn in turns] == ["", "Request 0", "Request 1", "Request 2"]
    assert answer_text(session, turns[2]) == words("Answer 1", 25)
    assert turns.tokens(context).sum() == context.tokens.sum()


def test_words_between_a_call_and_its_result_start_no_turn(tmp_path):
    log = ClaudeLog()
    log.user("Go")
    log.reply(calls=[read("a.py")], one_record=True)
    log.records[-1]["message"]["content"].append({"type": "text", "text": "And hurry"})
    context = document_of(log, tmp_path).context
    (turn,) = turns_of(context.ledger)
    assert not turn.answer and said(drop_work(context, turn.rows).after) == ["Go", "And hurry"]


def test_a_long_turn_divides_at_progress_messages_and_plan_steps(tmp_path):
    log = ClaudeLog()
    log.user("Do it all")
    for step in range(100):
        plan = [("TodoWrite", {"todos": []}, "ok")] * (step == 70)
        log.reply(words("Progress", 10) if step in (5, 30) else "", calls=[*plan, read(f"{step}.py")])
    context = document_of(log, tmp_path).context
    kinds = [context.message(row).tool or context.message(row).kind.key for row in turns_of(context.ledger).steps]
    assert kinds == ["assistant", "TodoWrite"]


@pytest.mark.parametrize("one_record", [False, True])
@pytest.mark.parametrize("kind", [*LOGS, lambda: ClaudeLog(SIGNING)])
def test_the_request_and_the_answer_stay_with_a_note_of_the_files(kind, one_record, tmp_path):
    document = document_of(two_turns(kind(), one_record=one_record), tmp_path)
    whole = said(document.context, ("user", "assistant", "tool_result"))
    document.apply(drop_old_work(document.context, 1))
    reopened = saved_and_reopened(document)
    request, note, answer, following = sent(reopened.context)[:4]
    assert (request[1], answer[1], following[1]) == ("Request one", "Answer one", "Request two")
    calls = "“Read one.py” (succeeded), “Edit one.py” (succeeded), “Edit failed.py” (failed: Exit code: 1)"
    assert note == (
        "snip_marker",
        f"[Removed to free context: your calls {calls}. Read a changed file for its current text.]",
    )
    assert drop_old_work(reopened.context, 1).outcome == "no_work"
    reopened.apply(restore_cut(reopened.context, *reopened.context.dividers.values()))
    assert said(saved_and_reopened(reopened).context, ("user", "assistant", "tool_result")) == whole


@pytest.mark.parametrize("keep_removed", [True, False])
@pytest.mark.parametrize("name", BUILT)
def test_work_can_be_dropped_in_every_format(name, keep_removed, tmp_path):
    BUILT[name](tmp_path / "session")
    document = opened(tmp_path / "session")
    proposal = drop_old_work(document.context, 0)
    assert said(proposal.after, ["user"]) == said(document.context, ["user"])
    assert not said(proposal.after, ["tool_call", "tool_result"])
    if proposal.edits and not document.session.traits.cannot_save:
        document.apply(proposal)
        assert sent(saved_and_reopened(document, keep_removed=keep_removed).context) == sent(
            for_a_copy(document.context, not keep_removed)
        )


@pytest.mark.parametrize("name", [name for name in BUILT if "demo" not in name])
def test_no_single_row_takes_words_with_it_and_every_such_snip_saves(name, tmp_path):
    BUILT[name](tmp_path / "session")
    document = opened(tmp_path / "session")
    context = document.context
    for row in context.sent.tolist()[-14:]:
        proposal = snip_selection(context, [row])
        words_taken = [r for r in proposal.rows if context.kinds[r] in (Kind.USER, Kind.ASSISTANT)]
        assert set(words_taken) <= {row} and set(proposal.added) == set(proposal.rows) - {row}
        if proposal.edits and not document.session.traits.cannot_save:
            document.apply(proposal)
            assert sent(saved_and_reopened(document).context) == sent(document.context)
            document.undo()


@pytest.mark.parametrize("kind", LOGS)
def test_a_range_that_ends_on_thinking_spares_the_answer(kind, tmp_path):
    document = document_of(two_turns(kind()), tmp_path)
    first, last = (row_with(document.context, text) for text in ("Request one", "Summing up one"))
    document.apply(snip_selection(document.context, range(first, last + 1)))
    assert [text for _, text in sent(saved_and_reopened(document).context)][1:3] == ["Answer one", "Request two"]


@pytest.mark.parametrize("kind", LOGS)
def test_a_call_goes_without_the_words_before_it_and_the_note_gives_the_true_reason(kind, tmp_path):
    document = document_of(two_turns(kind()), tmp_path)
    proposal = snip_selection(document.context, [row_with(document.context, '"one.py"')])
    assert proposal.notes == ("Adds 1 message to keep calls with their results.",)
    document.apply(proposal)
    assert "Looking at one" in said(saved_and_reopened(document).context)


def test_pinned_work_stays(tmp_path):
    document = document_of(two_turns(ClaudeLog()), tmp_path)
    row = row_with(document.context, "compute('one.py'")
    document.apply(pin_rows(document.context, [row]))
    assert drop_old_work(document.context, 0).after.is_sent[row]


def test_a_rewound_branch_adds_no_file_and_no_error_to_its_turn(tmp_path, capsys):
    log = ClaudeLog()
    log.user("Request one")
    log.reply(calls=[edit("/home/dev/shop/kept.py")])
    log.reply("Answer one")
    fork = log.leaf
    two_turns(log).leaf = fork
    log.user("Another way")
    log.reply("Done")
    turns = ask(capsys, "turns", log.write(tmp_path / "session.jsonl"))
    assert [(turn["files_changed"], turn["errors"]) for turn in turns] == [(["kept.py"], 0), ([], 0)]


def test_the_commands(tmp_path, capsys):
    path = two_turns(ClaudeLog()).write(tmp_path / "session.jsonl")
    first, _ = ask(capsys, "turns", path)
    assert (first["request"], first["answer"], first["files_changed"]) == ("Request one", "Answer one", ["one.py"])
    assert (first["tool_calls"], first["errors"]) == (3, 1)
    by_range = ask(capsys, "snip", path, "--work-only", "--range", f"{first['first']}:{first['last']}")
    assert by_range == ask(capsys, "snip", path, "--work-only", "--keep-turns", 1)
    assert by_range["message"] == "Drop the work of 1 turn"
