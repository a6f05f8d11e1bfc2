"""Whatever the session and the edits: the preview, the applied edit and the reopened file agree."""

import tempfile
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.compaction.bring_back import bring_back
from inspector.compaction.going_back import compactions, continue_from, edit_summary, undo_compaction
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import whole_range
from inspector.compaction.snip import snip_range
from inspector.context.turns import turns_of
from inspector.doctor.diagnosis import diagnose
from inspector.document.portable import Names, portable, resolved
from inspector.model.edits import Clear, Compress
from inspector.model.message import Image, Kind
from inspector.operations.delivery.outgoing import for_a_copy
from tests.support.codex_logs import CodexLog
from tests.support.logs import SIGNING, ClaudeLog, MiniCodeLog, words
from tests.support.opening import opened, restore_cut, saved_and_reopened, sent, shown
from tests.support.pi_logs import PiLog
from tests.support.strategies import logs
from tests.support.stuck import Claude, Codex, OpenCode, Pi, picture

CUTTING = ("snip", "snip", "compress", "clear", "restore")
RETURNING = ("bring back", "bring back", "bring back", "undo", "reword", "continue")


def propose(context, data, gestures):
    order = context.order.tolist()
    rows = data.draw(st.lists(st.sampled_from(order), min_size=1, max_size=2))
    summaries = compactions(context.session)
    match data.draw(st.sampled_from(gestures)):
        case "bring back" if gone := [row for row in order if context.states[row]]:
            return bring_back(context, data.draw(st.lists(st.sampled_from(gone), min_size=1, max_size=3)))
        case "undo" if summaries:
            return undo_compaction(context, data.draw(st.sampled_from(summaries)))
        case "reword" if summaries:
            return edit_summary(context, summaries[-1], f"Reworded {len(context.edits)}")
        case "continue":
            return continue_from(context, data.draw(st.integers(0, len(turns_of(context.ledger)) - 1)))
        case "compress" if chosen := whole_range(context, rows, markers=True).rows:
            return Proposal(
                context, (Compress(chosen, f"Summary of {len(chosen)} from {chosen[0]}"),), "compressed", ""
            )
        case "clear" if results := [row for row in context.sent.tolist() if context.kinds[row] == Kind.TOOL_RESULT]:
            row = data.draw(st.sampled_from(results))
            return Proposal(context, (Clear((row,), (f"[cleared {len(context.edits)}]",)),), "cleared", "")
        case "restore" if context.cuts:
            return restore_cut(context, data.draw(st.sampled_from(sorted(context.cuts))))
    return snip_range(context, rows)


def unpaired(context):
    tools = [context.message(row) for row in context.sent.tolist() if context.message(row).tool_id]
    calls, results = ({m.tool_id for m in tools if m.kind is kind} for kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT))
    return calls ^ results


def parted_by_a_divider(context):
    waiting = set()
    for message in map(context.message, context.sent.tolist()):
        if waiting and message.kind in (Kind.SUMMARY, Kind.SNIP_MARKER):
            return True
        waiting ^= {message.tool_id} - {""}
    return False


def edit_at_random(document, data, gestures=CUTTING):
    start = (shown(document.context), document.context.total)
    starts_with_a_request = next(kind for kind, _ in sent(document.context) if kind != "system") == "user"
    for _ in range(data.draw(st.integers(1, 5))):
        proposal = propose(document.context, data, gestures)
        if proposal.edits:
            document.apply(proposal)
            assert (sent(document.context), document.context.total) == (sent(proposal.after), proposal.after.total)
            assert not unpaired(document.context) and not parted_by_a_divider(document.context)
            opening = next(kind for kind, _ in sent(document.context) if kind != "system")
            assert opening in ("user", "summary", "snip_marker") or not starts_with_a_request
    end, steps = (shown(document.context), document.context.total), len(document.done)
    for _ in range(steps):
        document.undo()
    assert (shown(document.context), document.context.total) == start
    for _ in range(steps):
        document.redo()
    assert (shown(document.context), document.context.total) == end


@given(logs(), st.data())
def test_preview_apply_and_reopen_agree_and_undo_returns_to_the_start(log, data):
    check_agreement(log, data, CUTTING)


@pytest.mark.parametrize("kind", [ClaudeLog, partial(ClaudeLog, SIGNING), MiniCodeLog, CodexLog, PiLog])
@given(st.data())
def test_they_also_agree_when_messages_come_back(kind, data):
    check_agreement(data.draw(logs([kind], compacted=True)), data, (*CUTTING[1:], *RETURNING))


def check_agreement(log, data, gestures):
    with tempfile.TemporaryDirectory() as folder:
        path = log.write(Path(folder) / "session.jsonl")
        original = path.read_bytes()
        document = opened(path)
        for _generation in range(2):
            edit_at_random(document, data, gestures)
            names = Names(document.session)
            assert resolved(portable(document.done, names), names, document.loaded.ledger) == document.done
            keep = data.draw(st.sampled_from([True, True, False]))
            reopened = saved_and_reopened(document, keep_removed=keep)
            previewed = for_a_copy(document.context, leave_out=not keep)
            assert sent(reopened.context) == sent(previewed)
            assert reopened.context.total == pytest.approx(previewed.total, rel=0.005, abs=5)
            assert not reopened.session.problems
            if keep:
                assert restorable(reopened.context) == restorable(document.context)
            document = reopened
        assert path.read_bytes() == original


_FILES = (picture(), picture(label="image/jpeg", shade=1), picture((8100, 400)), Image("image/png", "bm90IG9uZQ=="))
_STEPS = st.one_of(st.lists(st.sampled_from(_FILES), max_size=3), st.sampled_from(["same", "other:1", "answer"]))
_ERRORS = ("Could not process image", "tool_use ids must be unique", "Invalid signature", "prompt is too long")


@given(
    st.sampled_from([Claude, partial(Claude, SIGNING), Pi, Codex, OpenCode]), st.lists(_STEPS, max_size=6), st.data()
)
def test_the_doctors_repairs_agree_too_among_other_edits(kind, steps, data):
    log = kind()
    for at, step in enumerate(steps):
        if isinstance(step, list):
            log.ask(f"Look {at}", *step)
        else:
            log.answer() if step == "answer" else log.call({"at": at}, words(f"Result {at}"), step)
    log.ask("Again").fail(data.draw(st.sampled_from(_ERRORS)))
    with tempfile.TemporaryDirectory() as folder:
        document = opened(log.write(Path(folder)))
        for _generation in range(2):
            for mends in data.draw(st.permutations([True, False, False])):
                context = document.context
                proposal = diagnose(context).proposal() if mends else propose(context, data, CUTTING)
                if proposal.edits:
                    document.apply(proposal)
                    document.undo()
                    assert whole(document.context) == whole(proposal.before)
                    document.redo()
                    assert whole(document.context) == whole(proposal.after)
            keep = data.draw(st.sampled_from([True, True, False]))
            reopened, previewed = (
                saved_and_reopened(document, keep_removed=keep),
                for_a_copy(document.context, not keep),
            )
            assert whole(reopened.context)[0] == whole(previewed)[0]
            assert reopened.context.total == pytest.approx(previewed.total, rel=0.005, abs=5)
            document = reopened


def whole(context):
    """What the model gets, images included, and its size."""
    return [context.content(row) for row in context.sent.tolist()], context.total


def restorable(context):
    cuts = [cut for number, cut in context.cuts.items() if not context.why_not_restorable(number)]
    return sorted(sorted(context.original(row).text for row in cut.rows) for cut in cuts)
