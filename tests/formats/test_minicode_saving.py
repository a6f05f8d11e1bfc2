"""What MiniCode itself would load from a saved copy."""

import gzip
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.compaction.compress import compress_range
from inspector.compaction.fit.planner import plan_fit
from inspector.compaction.ranges import whole_range
from inspector.compaction.snip import snip_range
from inspector.formats.agents.minicode.rules import RULES as MINICODE
from tests.compaction.test_any_edits import gestures, propose
from tests.support.dropping import live_thinking, without_thinking
from tests.support.logs import MiniCodeLog, coding_session
from tests.support.minicode_loader import active, estimate, loaded, records_in, text_of
from tests.support.opening import ask, opened, restore_cut, row_with, save, saved_and_reopened, sent, shown
from tests.support.strategies import logs

RELEASED = Path(__file__).parents[1] / "released/v1"


def with_usage(log):
    """As a provider counts it: well below MiniCode's estimate."""
    size = 0
    for message in (record["message"] for record in log.records):
        size += len(text_of(message)) // 4
        if message["role"] == "assistant":
            message["providerUsage"] = {"inputTokens": size, "outputTokens": 30, "totalTokens": size + 30}
    return log


def compressed(document, first, last, summary="What happened"):
    context = document.context
    chosen = whole_range(context, [row_with(context, first), row_with(context, last)], markers=True)
    document.apply(compress_range(context, chosen, summary))
    return document


def check_loads(path, context):
    assert [text_of(message) for message in loaded(path)] == [text for _, text in sent(context)]
    assert all(record["type"] != "context_collapse" for record in active(path))


def carried_on(document):
    log = MiniCodeLog()
    log.records = records_in(saved_and_reopened(document).session.address.path)
    for record in log.records:
        record["sessionId"] = "s"
    return log


def test_a_summary_follows_a_boundary_at_its_place_among_the_kept_messages(tmp_path):
    log = with_usage(coding_session(MiniCodeLog()))
    document = compressed(opened(log.write(tmp_path / "s.jsonl")), "Request 1", "Answer 2")
    reopened = saved_and_reopened(document)
    path = reopened.session.address.path
    check_loads(path, document.context)
    assert b"context_collapse" not in path.read_bytes()
    (summary,) = (record for record in active(path) if record["type"] == "summary")
    assert (summary["message"]["role"], summary["message"]["compressedCount"]) == ("context_summary", 18)
    assert [record["uuid"] for record in active(path)[:10]] == [record["uuid"] for record in log.records[:10]]
    assert [message["usageStale"] for message in loaded(path) if "providerUsage" in message] == [True, True]
    assert estimate(loaded(path)) == MINICODE.size(document.context) == MINICODE.size(reopened.context)
    assert shown(reopened.context) == shown(document.context) and reopened.session.compactions == 0


def test_saving_again_does_not_grow_the_file_and_restoring_ends_the_restatement(tmp_path):
    original = opened(coding_session(MiniCodeLog()).write(tmp_path / "s.jsonl"))
    before = sent(original.context)
    first = saved_and_reopened(compressed(original, "Request 1", "Answer 1"))
    second = saved_and_reopened(first)
    assert second.session.address.path.stat().st_size < first.session.address.path.stat().st_size + 400
    second.apply(restore_cut(second.context, 0))
    path = saved_and_reopened(second).session.address.path
    assert [text_of(message) for message in loaded(path)] == [text for _, text in before]
    assert b"compact_boundary" not in path.read_bytes()


def test_a_collapse_of_minicodes_own_becomes_a_summary_that_lasts(tmp_path):
    log = coding_session(MiniCodeLog())
    span = {"messageIds": [f"m{at}" for at in range(1, 10)], "summary": "Collapsed", "status": "committed"}
    log.add("context_collapse", contextCollapseSpan=span)
    document = opened(log.write(tmp_path / "s.jsonl"))
    document.apply(snip_range(document.context, [row_with(document.context, "Source 2")]))
    reopened = saved_and_reopened(document)
    check_loads(reopened.session.address.path, document.context)
    assert shown(reopened.context) == shown(document.context)


def test_a_summary_that_minicode_kept_through_its_own_compaction_can_be_restored(tmp_path):
    document = opened(coding_session(MiniCodeLog()).write(tmp_path / "s.jsonl"))
    log = carried_on(compressed(document, "Request 2", "Answer 2"))
    kept = [record for record in log.records[-11:] if "message" in record]
    log.compact("Its own")
    log.records += [{key: value for key, value in record.items() if key != "transcriptInspector"} for record in kept]
    later = opened(log.write(tmp_path / "later.jsonl"))
    assert [text[:9] for _, text in sent(later.context)[:3]] == ["Its own", "What happ", "Request 3"]
    check_loads(saved_and_reopened(later).session.address.path, later.context)
    later.apply(restore_cut(later.context, 0))
    check_loads(saved_and_reopened(later).session.address.path, later.context)
    assert sent(later.context)[1][1].startswith("Request 2")


def test_what_minicode_cut_after_a_restatement_outlasts_another_save(tmp_path):
    document = compressed(opened(coding_session(MiniCodeLog()).write(tmp_path / "s.jsonl")), "Request 1", "Answer 1")
    context, log = without_thinking(document.context, live_thinking(document.context)[1:2]), MiniCodeLog()
    log.records = records_in(save(document.loaded, context).address.path)
    # The collapse spans the dropped thinking, m20.
    span = {"messageIds": ["m19", "m21", "m22"], "summary": "Collapsed", "status": "committed"}
    log.add("context_collapse", contextCollapseSpan=span)
    log.add("snip_boundary", {"role": "snip_boundary", "content": "Cut"}, snipMetadata={"removedMessageIds": ["m27"]})
    log.user("Later")
    later = opened(log.write(tmp_path / "later.jsonl"))
    assert {"What happened", "Collapsed", "Cut", "Later"} <= {text for _, text in sent(later.context)}
    again = saved_and_reopened(later)
    check_loads(again.session.address.path, later.context)
    assert shown(again.context) == shown(later.context)


def test_with_damaged_notes_a_copy_is_taken_as_minicode_takes_it(tmp_path):
    document = compressed(opened(coding_session(MiniCodeLog()).write(tmp_path / "s.jsonl")), "Request 1", "Answer 1")
    context = without_thinking(document.context, live_thinking(document.context)[:1])
    log = MiniCodeLog()
    log.records = records_in(save(document.loaded, context).address.path)
    log.records[-1]["transcriptInspector"]["cuts"] = "?"
    assert sent(opened(log.write(tmp_path / "damaged.jsonl")).context) == sent(context)


@pytest.mark.parametrize("name", ["minicode", "minicode-saved-twice"])
def test_saving_a_released_copy_again_mends_it(name, tmp_path):
    (path := tmp_path / name).write_bytes(gzip.decompress((RELEASED / f"{name}.gz").read_bytes()))
    assert any(record["type"] == "context_collapse" for record in active(path))
    document = opened(path)
    mended = saved_and_reopened(document)
    check_loads(mended.session.address.path, document.context)
    assert shown(mended.context) == shown(document.context)


@pytest.mark.parametrize(("signature", "left"), [("s" * 300, 2), ("", 4)])
def test_an_edit_drops_later_thinking_only_if_claude_signed_it(tmp_path, signature, left):
    log = coding_session(MiniCodeLog())
    for record in log.records:
        for block in record["message"].get("blocks", ()):
            block["signature"] = signature
    document = opened(log.write(tmp_path / "s.jsonl"))
    document.apply(snip_range(document.context, [row_with(document.context, "Answer 1")]))
    path = saved_and_reopened(document).session.address.path
    assert sum("blocks" in message for message in loaded(path)) == left


@pytest.mark.parametrize("share", [0.9, 0.6, 0.4])
@pytest.mark.parametrize("prepare", [with_usage, lambda log: log], ids=["usage", "no usage"])
def test_a_target_holds_by_minicodes_own_estimate(tmp_path, capsys, share, prepare):
    path = prepare(coding_session(MiniCodeLog(), 12)).write(tmp_path / "s.jsonl")
    document = opened(path)
    target = int(document.context.total * share)
    document.apply(plan_fit(document.context, target).proposal())
    by_command = ask(capsys, "fit", path, "--target", target, "-o", tmp_path / "out")
    for copy in (saved_and_reopened(document).session.address.path, Path(by_command["saved_to"])):
        assert estimate(loaded(copy)) <= target and opened(copy).context.total <= target


@given(logs((MiniCodeLog,)), st.lists(gestures, min_size=2, max_size=2), st.integers(0, 7))
def test_any_edits_load_as_previewed_and_reopen_as_shown(log, rounds, dropping):
    with tempfile.TemporaryDirectory() as folder:
        document = opened(log.write(Path(folder) / "session.jsonl"))
        for steps in rounds:
            for step in steps:
                if (proposal := propose(document.context, *step)).edits:
                    document.apply(proposal)
            context = without_thinking(document.context, live_thinking(document.context)[dropping::2])
            document = opened(*save(document.loaded, context).address)
            check_loads(document.session.address.path, context)
            assert shown(document.context) == shown(context)
