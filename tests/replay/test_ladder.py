import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.compaction.clear import clear_old
from inspector.context.derive import derive
from inspector.context.excerpt import Excerpt
from inspector.context.receipts import receipt
from inspector.model.message import Kind, State
from inspector.model.session import Author
from inspector.replay import plans
from inspector.replay.policy import STAGES
from inspector.replay.timeline import Timeline
from tests.support.logs import OVERHEAD, SIGNING, ClaudeLog, words
from tests.support.opening import sent
from tests.support.replaying import fired, long_log, replayed, timeline_of
from tests.support.strategies import logs

EVERY_STAGE = ("window=60k", "budget.above=5000", "budget=on", "snip=35%", "clear=40%", "collapse=44%", "compress=47%")


@pytest.fixture(scope="module")
def timeline(tmp_path_factory):
    return timeline_of(long_log(150, model=SIGNING), tmp_path_factory.mktemp("long"))


def before_event(run, number):
    """The whole context, by the ordinary `derive`, just before one of the run's events."""
    earlier = run.events[:number]
    edits = [edit for event in earlier for edit in event.edits]
    moments = [event.call for event in earlier for _ in event.edits]
    return derive(run.timeline.ledger, edits, run.events[number].call, Author.REPLAY, moments)


@pytest.mark.parametrize("model", [SIGNING, "claude-sonnet-4-5"], ids=["thinking stays", "thinking lapses"])
@pytest.mark.parametrize("settings", [["compress=off"], [*EVERY_STAGE, "window=0"]])
def test_with_nothing_on_a_replay_is_the_reported_usage(tmp_path, model, settings):
    timeline = timeline_of(long_log(40, model=model), tmp_path)
    run = replayed(timeline, *settings)
    assert run.series.tolist() == [call.input for call in timeline.recorded.session.calls]
    assert not run.events
    # A replay carries each call's unexplained tokens along, so the series alone would match whatever the rows counted.
    for call in range(0, len(run.series), 5):
        context = run.context_at(call)
        assert abs(context.unexplained) <= 0.05 * context.total
        assert context.overhead == pytest.approx(OVERHEAD, rel=0.02)


def test_compress_fires_at_the_first_call_that_reaches_the_line_and_keeps_the_newest(timeline):
    run = replayed(timeline, "compress=50k", "reread=0")
    first = run.events[0]
    assert first.call == np.argmax(timeline.recorded.totals >= 50_000)
    assert (first.before, first.after) == (timeline.recorded.totals[first.call], run.series[first.call])
    assert run.series.max() < 50_000
    context = run.context_at(first.call)
    kinds = [kind for kind, _ in sent(context)]
    assert kinds[:2] == ["system", "summary"] and 6 <= len(kinds[2:]) + len(context.dropped) < 10
    assert context.tokens[context.kinds == Kind.SUMMARY].tolist() == [4000]
    assert context.unexplained == timeline.recorded.unexplained[first.call] == 0
    assert receipt(context, context.cuts[0]).who == "by the replay"
    assert not run.context_at(first.call - 1).cuts


def test_each_stage_sees_the_size_that_the_one_before_left(timeline):
    run = replayed(timeline, "clear=50k", "compress=50k", "reread=0")
    assert fired(run, "clear")[0] == fired(replayed(timeline, "compress=50k"), "compress")[0]
    assert fired(run, "clear")[0] not in fired(run, "compress")


@pytest.mark.parametrize("idle", ["collapse", "compress"])
def test_stages_fire_in_order_and_every_size_is_what_derive_gives(timeline, idle):
    run = replayed(timeline, *EVERY_STAGE, "reread=0", "summary=1000", f"{idle}=99%")
    assert {event.stage for event in run.events} == set(STAGES) - {idle, "fit"}
    order = [(event.call, STAGES.index(event.stage)) for event in run.events]
    assert order == sorted(set(order))
    for call in range(timeline.calls + 1):
        assert run.context_at(call).total == run.sizes[call]


def test_the_edits_are_those_that_the_planners_propose_for_the_whole_context(timeline):
    run = replayed(timeline, *EVERY_STAGE, "reread=0", "clear.least=0", "clear.keep_tokens=9k", "summary=1000")
    policy = run.policy
    for number, event in enumerate(run.events):
        context = before_event(run, number)
        if event.stage == "snip":
            assert plans.snip_plan(context, 60_000, policy.snip).edits == event.edits
        elif event.stage == "clear":
            assert clear_old(context, keep_tokens=9000, keep_names=False).edits == event.edits
        elif event.stage == "collapse":
            assert plans.range_to_collapse(context, 60_000, policy.collapse).rows == event.rows
        elif event.stage == "compress":
            assert plans.range_to_compress(context, policy.compress).rows == event.rows
    assert len(fired(run, "clear")) > 5 and fired(run, "snip") and fired(run, "collapse")


def test_recorded_compactions_are_taken_out(tmp_path, timeline):
    compacted = timeline_of(long_log(150, compacts_at=70_000, model=SIGNING), tmp_path)
    assert compacted.recorded.session.compactions == 2
    run = replayed(compacted, "compress=off")
    assert run.series == pytest.approx(timeline.recorded.totals[:-1], rel=0.002)
    end = run.context_at(compacted.calls)
    assert set(end.states[end.kinds == Kind.SUMMARY]) == {State.ABSENT}
    assert set(end.states[end.kinds != Kind.SUMMARY]) == {State.LIVE}
    assert end.estimated


def test_what_came_with_a_recorded_summary_goes_with_it_but_the_users_words_stay(tmp_path):
    log = long_log(20)
    log.compact(words("Summary", 200))
    log.attachment(words("Reinjected", 500), kind="file")
    log.context += 9000  # Injected too, and nowhere in the file.
    log.user("Now the docs")
    log.reply("Done")
    run = replayed(timeline := timeline_of(log, tmp_path), "compress=off")
    texts = [text for _, text in sent(run.context_at(20))]
    assert texts[-1] == "Now the docs" and not any(text.startswith(("Summary", "Reinjected")) for text in texts)
    assert timeline.recorded.unexplained[20] > 8000
    assert abs(run.context_at(20).unexplained) < 100


def test_history_that_the_file_lacks_is_summarised_with_the_rest(tmp_path):
    log = long_log(3)
    log.context += 100_000
    for turn in range(3):
        log.reply(calls=[("Read", {"file_path": "a.py"}, words(f"Source {turn}", 30))])
    run = replayed(timeline_of(log, tmp_path), "compress=100k", "compress.keep_messages=0", "reread=0")
    assert fired(run, "compress") == [3]
    assert run.series[3:].max() < OVERHEAD + 5000


def test_a_stage_that_was_stuck_above_its_line_goes_on_after_another_has_made_room(timeline):
    run = replayed(timeline, "snip=10k", "snip.keep_messages=40", "compress=60k", "reread=0")
    after_compress = [event for event in run.events if event.call > fired(run, "compress")[0]]
    assert min(event.before for event in after_compress if event.stage == "snip") < 50_000


def test_a_stage_can_wait_for_a_turn_to_start(timeline):
    assert any(call % 10 for call in fired(replayed(timeline, "compress=50k"), "compress"))
    calls = fired(replayed(timeline, "compress=50k", "compress.turn_start=on"), "compress")
    assert calls and not any(call % 10 for call in calls)


def test_what_is_read_again_comes_at_the_next_call_and_leaves_with_the_next_summary(timeline):
    plain, again = (replayed(timeline, "compress=60k", "compress.keep_messages=0", f"reread={n}") for n in (0, 8000))
    first, second = again.events[:2]
    assert again.sizes[first.call] == plain.sizes[first.call]
    assert again.sizes[first.call + 1] - plain.sizes[first.call + 1] == pytest.approx(8000, rel=0.02)
    assert second.call < plain.events[1].call and second.after == first.after


def test_codex_keeps_the_users_messages_and_counts_earlier_thinking_again(timeline):
    run = replayed(timeline, "compress=80k", name="codex")
    kept = [text.split()[:2] for kind, text in sent(run.context_at(run.events[0].call)) if kind == "user"]
    assert kept == [["Request", str(call)] for call in range(0, run.events[0].call + 1, 10)]
    once = replayed(timeline, "compress=80k", "compress.recount_thinking=off", name="codex")
    assert run.events[0].before < 80_000 <= once.events[0].before


def test_the_budget_cuts_an_output_before_the_model_ever_gets_it(tmp_path):
    log = ClaudeLog()
    log.user("Look")
    log.reply(calls=[("Bash", {"command": "cat log"}, words("Line", 9000))])
    log.reply("Seen")
    run = replayed(timeline_of(log, tmp_path), "budget=on", "budget.above=20000")
    assert fired(run, "budget") == [1] and run.series[1] < OVERHEAD + 2000
    assert "Cut to a preview" in sent(run.context_at(1))[-1][1]


@given(logs(), st.sets(st.sampled_from(STAGES[1:])), st.integers(0, 8), st.booleans())
def test_any_replay_agrees_with_derive_and_never_parts_a_call_from_its_result(log, stages, keep, lapses):
    for record in log.records if lapses else ():
        if "model" in record.get("message", {}):
            record["message"]["model"] = "claude-sonnet-4-5"
    with tempfile.TemporaryDirectory() as folder:
        timeline = timeline_of(log, Path(folder))
        keeps = [f"{stage}.keep_messages={keep}" for stage in ("snip", "collapse", "compress")]
        settings = ["compress=off", "clear.least=0", f"clear.keep_results={keep}", "summary=200", *keeps]
        run = replayed(timeline, *settings, "reread=0", *(f"{stage}.on=on" for stage in stages), window=4000)
        gaps = timeline.ledger.unexplained
        for call in range(timeline.calls + 1):
            context = run.context_at(call)
            assert abs(context.unexplained) <= 2 * np.abs(gaps).max()
            tools = [context.message(row) for row in context.sent.tolist() if context.message(row).tool_id]
            asked, answered = ({m.tool_id for m in tools if m.kind is k} for k in (Kind.TOOL_CALL, Kind.TOOL_RESULT))
            assert asked == answered


def test_a_replay_does_not_depend_on_those_that_went_before(timeline):
    for line in range(30, 60, 3):
        settings = (*EVERY_STAGE, f"compress={line}%", f"summary={line * 50}")
        assert replayed(timeline, *settings).events == replayed(Timeline(timeline.recorded), *settings).events


def test_overestimated_rows_cannot_take_a_replay_below_its_system_prompt(tmp_path):
    log = long_log(60)
    log.context -= 30_000  # The provider counts far less than the rows explain.
    for number in range(40):
        log.reply(f"Step {number}", calls=[("Bash", {"command": "ls"}, "a.py")])
    log.context += 30_000  # It does so only for a while, or the rows would be counted as trimmed.
    log.reply("Done")
    timeline = timeline_of(log, tmp_path)
    assert timeline.ledger.unexplained[-3] < -20_000
    run = replayed(timeline, "compress=off", "clear=10%", "clear.least=0", "reread=0")
    assert run.series.min() > timeline.ledger.counts.overhead
    assert run.sizes.tolist() == [run.context_at(call).total for call in range(timeline.calls + 1)]


def test_an_excerpt_renumbers_its_counts_with_its_rows(timeline):
    whole, rows = timeline.ledger, np.array([5, 40, 41])
    counts = Excerpt.of(whole, rows, timeline.calls, 0, 0).counts
    assert counts.sizes.tolist() == whole.counts.sizes[rows].tolist()
    assert counts.timing.kinds.tolist() == [whole.session.messages[row].kind for row in rows]
    assert counts.tally.text.tolist() == whole.counts.tally.text[rows].tolist()


def test_the_agent_reads_again_at_most_half_of_what_it_lost(timeline):
    run = replayed(timeline, "window=60k", "compress=70%", "reread=500k")
    first = run.events[0]
    assert run.rereads[first.call + 1] == round((first.before - first.after + first.summary) / 2)
