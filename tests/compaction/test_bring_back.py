import pytest

from inspector import main
from inspector.compaction.bring_back import bring_back
from inspector.compaction.going_back import compactions, continue_from, edit_summary, undo_compaction
from inspector.compaction.snip import snip_range
from inspector.context.derive import derive
from inspector.context.turns import turns_of
from inspector.document.following import reload
from inspector.model.message import Kind, State
from inspector.text.for_models import GAP_MARKER
from tests.support.built import BUILT
from tests.support.codex_logs import CodexLog
from tests.support.logs import SIGNING, ClaudeLog, MiniCodeLog, coding_session, words
from tests.support.opening import DEMO, ask, opened, row_with, saved_and_reopened, sent
from tests.support.pi_logs import PiLog

KINDS = [ClaudeLog, CodexLog, PiLog, MiniCodeLog]


def twice_compacted(log):
    coding_session(log, turns=3)
    log.compact(words("First summary"))
    log.user("In between")
    log.reply(calls=[("Read", {"file_path": name}, words(f"Text of {name}")) for name in ("a.py", "b.py")])
    log.reply("Answer in between")
    log.compact(words("Second summary"))
    log.user("Afterwards")
    log.reply("The end")
    return log


def document_of(log, folder):
    return opened(twice_compacted(log).write(folder / "session.jsonl"))


def texts(context, *kinds):
    return [text for kind, text in sent(context) if kind in kinds]


def test_a_result_brings_its_call_and_a_marker_but_not_its_neighbour(tmp_path):
    context = document_of(ClaudeLog(), tmp_path).context
    after = bring_back(context, [row_with(context, "Text of b.py")]).after
    new = [pair for pair in sent(after) if pair not in sent(context)]
    assert new == [
        ("snip_marker", GAP_MARKER),
        ("tool_call", '{"file_path":"b.py"}'),
        ("tool_result", words("Text of b.py")),
    ]


def assert_pairs_are_whole(context):
    messages = [context.message(row) for row in context.sent.tolist()]
    calls, results = (
        sorted(m.tool_id for m in messages if m.kind is kind) for kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT)
    )
    assert calls == results


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("half", [Kind.TOOL_CALL, Kind.TOOL_RESULT])
def test_either_half_of_a_tool_pair_brings_the_other_back(kind, half, tmp_path):
    context = document_of(kind(), tmp_path).context
    result = row_with(context, "Text of b.py")
    pair = {Kind.TOOL_CALL: context.ledger.partners[result], Kind.TOOL_RESULT: result}
    after = bring_back(context, [pair[half]]).after
    assert after.is_sent[list(pair.values())].all()
    assert_pairs_are_whole(after)


def test_a_tool_call_never_comes_back_when_the_file_lacks_its_result(tmp_path):
    path = twice_compacted(CodexLog()).write(tmp_path / "session.jsonl")
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if "Text of b.py" not in line), encoding="utf-8")
    context = opened(path).context
    (half,) = (
        row for row, m in enumerate(context.session.messages) if m.tool_id and row not in context.ledger.partners
    )
    assert not bring_back(context, [half]).edits
    answer = row_with(context, "Answer in between")
    for proposal in (
        bring_back(context, range(answer + 1)),
        undo_compaction(context, compactions(context.session)[1]),
        continue_from(context, int(turns_of(context.ledger).numbers(context)[answer])),
    ):
        assert proposal.after.is_sent[row_with(context, "Text of a.py")] and not proposal.after.is_sent[half]
        assert_pairs_are_whole(proposal.after)


def test_a_marker_goes_once_its_gap_is_closed(tmp_path):
    context = document_of(ClaudeLog(), tmp_path).context
    answer = row_with(context, "Answer 0")
    context = bring_back(context, [answer]).after
    assert texts(context, "snip_marker") == [GAP_MARKER]
    assert texts(bring_back(context, range(answer)).after, "snip_marker") == []


@pytest.mark.parametrize("kind", KINDS)
def test_more_can_be_brought_back_from_a_saved_copy(kind, tmp_path):
    document = document_of(kind(), tmp_path)
    for number in range(2):
        document.apply(bring_back(document.context, [row_with(document.context, f"Answer {number}")]))
        document = saved_and_reopened(document)
    assert [text[:8] for text in texts(document.context, "assistant")] == ["Answer 0", "Answer 1", "The end"]
    assert document.session.compactions == 2


@pytest.mark.parametrize("kind", KINDS)
def test_undoing_the_older_compaction_undoes_the_newer_one_too(kind, tmp_path):
    context = document_of(kind(), tmp_path).context
    older, newer = compactions(context.session)
    (summary,) = texts(undo_compaction(context, newer).after, "summary")
    assert "First summary" in summary
    proposal = undo_compaction(edit_summary(context, newer, "Reworded").after, older)
    assert texts(proposal.after, "summary", "snip_marker") == [] and "1 later compaction" in proposal.notes[0]
    assert len(texts(proposal.after, "tool_result")) == sum(
        m.kind.key == "tool_result" for m in context.session.messages
    )
    assert undo_compaction(proposal.after, newer).outcome == "cannot_undo"


@pytest.mark.parametrize("kind", KINDS)
def test_continuing_from_a_turn_gives_the_context_of_its_last_call_and_its_answer(kind, tmp_path):
    context = document_of(kind(), tmp_path).context
    turns, replies = turns_of(context.ledger), [call.row for call in context.session.calls]
    for number in (at for at in range(len(turns) - 1) if turns[at].answer):
        answer = turns[number].answer[-1]
        call = max(at for at, row in enumerate(replies) if row <= answer)
        then, now = derive(context.ledger, call=call), continue_from(context, number).after
        reply = list(range(replies[call], answer + 1))
        assert now.sent.tolist() == [*then.sent.tolist(), *reply]
        assert now.total == pytest.approx(then.total + now.tokens[reply].sum(), abs=2)


def test_a_turn_that_ends_inside_a_cut_of_the_users_says_so(tmp_path):
    context = opened(coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")).context
    context = snip_range(context, [row_with(context, "Answer 0"), row_with(context, "Answer 1")]).after
    turn = int(turns_of(context.ledger).numbers(context)[row_with(context, "Answer 0")])
    assert continue_from(context, turn).outcome == "inside_a_cut"


def test_a_rewind_also_takes_what_the_agent_writes_afterwards(tmp_path):
    log = twice_compacted(ClaudeLog())
    document = opened(log.write(tmp_path / "session.jsonl"))
    document.apply(continue_from(document.context, 1))
    before = sent(document.context)
    log.user("One more thing")
    log.write(tmp_path / "session.jsonl")
    again = reload(document.loaded, document.done, [])
    document.adopt(again.loaded, again.done)
    assert sent(document.context) == before


def test_signed_thinking_stays_out_and_later_thinking_goes(tmp_path):
    log = twice_compacted(ClaudeLog(SIGNING))
    log.user("Think")
    log.reply("Done", thinking="Newest thought")
    context = opened(log.write(tmp_path / "session.jsonl")).context
    assert texts(context, "thinking") == ["Newest thought"]
    assert texts(undo_compaction(context, compactions(context.session)[0]).after, "thinking") == []


def test_an_output_that_the_agent_cleared_comes_back_whole(tmp_path):
    log = coding_session(ClaudeLog())
    context = opened(log.write(tmp_path / "session.jsonl")).context
    first, second, *_ = (row for row in context.sent.tolist() if context.message(row).kind.key == "tool_result")
    cleared = {"compactedToolIds": [context.message(row).tool_id for row in (first, second)]}
    log.add("system", subtype="microcompact_boundary", microcompactMetadata=cleared)
    document = opened(log.write(tmp_path / "session.jsonl"))
    document.apply(bring_back(document.context, [first]))
    context = saved_and_reopened(document).context
    assert (context.state(first), context.state(second)) == (State.LIVE, State.CLEARED)


def test_an_encrypted_summary_and_a_read_only_format_say_why_not(tmp_path):
    log = coding_session(CodexLog())
    log.compact("Secret", encrypted=True)
    context = opened(log.write(tmp_path / "session.jsonl")).context
    assert "encrypted" in edit_summary(context, compactions(context.session)[0], "Mine").title
    BUILT["atif/inferred"](tmp_path / "trajectory")
    context = opened(tmp_path / "trajectory").context
    assert undo_compaction(context, compactions(context.session)[0]).title == context.session.traits.cannot_save


def test_the_command_undoes_a_compaction_and_fits_the_result(capsys, tmp_path):
    too_large = ask(capsys, "restore", DEMO, "--compaction", 1)
    fitted = ask(capsys, "restore", DEMO, "--compaction", 1, "--fit", "-o", tmp_path)
    assert fitted["outcome"] == "restored" and fitted["tokens_after"] < 167_000 < too_large["tokens_after"]
    assert "summary" not in [row["kind"] for row in ask(capsys, "context", fitted["saved_to"])]
    assert main(["restore", str(DEMO), "--compaction", "2"]) == 1
    assert "has 1 compaction" in capsys.readouterr().err
