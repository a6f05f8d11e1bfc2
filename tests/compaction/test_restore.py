import pytest

from inspector.compaction.clear import clear_old
from inspector.compaction.compress import all_but_newest, compress_range
from inspector.compaction.restore import restore_cleared
from inspector.compaction.snip import snip_range
from inspector.formats.registry import sessions_in
from tests.support.built import BUILT
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, MiniCodeLog, coding_session
from tests.support.opening import opened, restore_cut, row_with, saved_and_reopened, sent
from tests.support.pi_logs import PiLog


def built(name, folder):
    BUILT[name](path := folder / "session")
    return opened(path, next((row.address.session for row in sessions_in(path)), None))


@pytest.mark.parametrize("name", ["claude-code/demo", "codex/bare", "opencode/export"])
@pytest.mark.parametrize("saved_first", [False, True])
def test_one_output_of_a_clear_comes_back_alone_and_saves(name, saved_first, tmp_path):
    document = built(name, tmp_path)
    document.apply(clear_old(document.context, 0))
    if saved_first:
        document = saved_and_reopened(document, tmp_path)
    before = document.context
    row = next(row for row in before.stubs if before.is_sent[row] and not before.why_not_restorable(before.cut_of(row)))

    document.apply(restore_cleared(before, [row]))

    changed = [now for was, now in zip(sent(before), sent(document.context), strict=True) if was != now]
    assert changed == [("tool_result", before.original(row).text)]
    assert sent(saved_and_reopened(document, tmp_path).context) == sent(document.context)


def test_a_summary_whose_messages_the_file_lacks_cannot_be_restored(tmp_path):
    document = built("openai/chat", tmp_path)
    document.apply(compress_range(document.context, all_but_newest(document.context, 1), "Short."))
    context = saved_and_reopened(document, tmp_path).context
    (number,) = context.dividers.values()
    assert restore_cut(context, number).outcome == "not_restorable"


def test_a_restore_says_when_it_lifts_the_clear_inside_a_later_cut(tmp_path):
    context = clear_old(built("claude-code/demo", tmp_path).context, 0).after
    first, *_, last = context.stubs
    assert not restore_cleared(context, [last]).notes
    (note,) = restore_cleared(snip_range(context, [first]).after, [last]).notes
    assert "inside a later cut" in note


@pytest.mark.parametrize("kind", [ClaudeLog, CodexLog, PiLog, MiniCodeLog])
def test_restoring_a_snipped_last_reply_previews_the_total_that_it_had(kind, tmp_path):
    document = opened(coding_session(kind()).write(tmp_path / "session.jsonl"))
    whole = document.context.total
    document.apply(snip_range(document.context, [row_with(document.context, "Answer 3")]))
    reopened = saved_and_reopened(document)
    (number,) = reopened.context.dividers.values()
    reopened.apply(restore_cut(reopened.context, number))
    assert reopened.context.total == saved_and_reopened(reopened).context.total == pytest.approx(whole, abs=2)
