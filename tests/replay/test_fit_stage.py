"""The fit stage of a replay makes the edits that the hook inside an agent would make."""

from dataclasses import replace

import pytest

from inspector.context.thinking import thinking_of_open_turn
from inspector.model.edits import Compress, Drop, Snip
from inspector.operations.plan import plan
from inspector.operations.requests import ApplyPolicy
from inspector.replay import ladder
from inspector.replay.assumptions import Assumptions
from inspector.replay.inside import fitting_at
from inspector.replay.ladder import replay
from inspector.replay.results import ReplayEvaluator
from inspector.replay.session_policy import beside_agents_summary
from tests.support.logs import SIGNING, ClaudeLog, words
from tests.support.opening import ask, opened
from tests.support.replaying import WINDOW, fired, long_log, replayed, timeline_of

NO_REREADING = Assumptions(reread=0)


def signed(log):
    """Give the log's thinking signatures as long as Claude's own."""
    for record in log.records:
        for block in record["message"]["content"] if record["type"] == "assistant" else ():
            if block["type"] == "thinking":
                block["signature"] = "c2ln" * 40
    return log


def without_thinking(log):
    for record in log.records:
        for block in record["message"]["content"] if record["type"] == "assistant" else ():
            if block["type"] == "thinking":
                block.update(type="text", text=block.pop("thinking"))
    return log


def thinking_turns(model, turns, calls):
    """Each turn thinks before each of its tool calls, and ends with an answer."""
    log = ClaudeLog(model)
    for turn in range(turns):
        log.user(words(f"Request {turn}", 20))
        for call in range(calls):
            output = words(f"Output{turn}x{call}", 350)
            log.reply(thinking=words("Thought", 200), calls=[("Bash", {"command": f"make {turn}-{call}"}, output)])
        log.reply(text="Done.")
    return signed(log)


@pytest.mark.parametrize("target", [30_000, 21_000])
def test_the_first_fit_is_what_the_policy_does_to_the_session_cut_off_at_that_call(tmp_path, target):
    log, policy = without_thinking(long_log(90)), fitting_at("claude-code", 50_000, target)
    timeline = timeline_of(log, tmp_path)
    first = replay(timeline, policy, WINDOW, NO_REREADING).events[0]
    session = timeline.recorded.session
    reply = session.messages[session.calls[first.call].row].id
    del log.records[[record["uuid"] for record in log.records].index(reply) :]
    proposal = plan(ApplyPolicy(policy), opened(log.write(tmp_path / "cut-off.jsonl"), window=WINDOW).snapshot)
    assert first.stage == "fit" and first.call < timeline.calls - 20
    # The cut-off file calibrates its sizes on fewer calls, so the two plans may differ in the last output they clear.
    (cleared, *others), (cleared_when_cut_off, *others_when_cut_off) = first.edits, proposal.edits
    assert len(set(cleared.rows) ^ set(cleared_when_cut_off.rows)) <= 1 and len(cleared.rows) > 10
    assert others == others_when_cut_off
    assert first.after == pytest.approx(proposal.after.total, rel=0.005) and first.after <= target


@pytest.mark.parametrize("model", [SIGNING, "claude-opus-4-6", "claude-sonnet-4-5"])
def test_every_size_is_what_derive_gives_over_many_fits(tmp_path, model):
    timeline = timeline_of(long_log(150, compacts_at=70_000, model=model), tmp_path)
    run = replayed(timeline, "fit=32k", "fit.leaves=0.65", "reread=0")
    assert len(fired(run, "fit")) > 5 and run.series.max() < 32_000
    assert any(isinstance(edit, Snip | Compress) for event in run.events for edit in event.edits)
    assert [run.context_at(call).total for call in range(timeline.calls + 1)] == run.sizes.tolist()


def test_signed_thinking_in_mid_turn_makes_it_wait_for_the_next_turn(tmp_path):
    timeline = timeline_of(thinking_turns(SIGNING, turns=6, calls=8), tmp_path)
    run = replay(timeline, fitting_at("claude-code", 50_000), WINDOW, NO_REREADING)
    due = int((timeline.recorded.totals >= 50_000).argmax())
    assert not timeline.turn_starts[due]
    assert (run.events[0].stage, run.events[0].call) == ("fit", timeline.turn_starts.index(True, due))


def test_the_agents_summary_runs_if_the_turn_does_not_end_in_time(tmp_path):
    timeline = timeline_of(thinking_turns(SIGNING, turns=1, calls=40), tmp_path)
    run = replay(timeline, fitting_at("claude-code", 40_000), 100_000, NO_REREADING)
    assert (run.events[0].stage, run.events[0].call) == ("compress", (timeline.recorded.totals >= 67_000).argmax())
    assert not fired(run, "fit")


def test_the_first_thinking_of_the_open_turn_stays(tmp_path):
    timeline = timeline_of(thinking_turns("claude-opus-4-6", turns=1, calls=30), tmp_path)
    run = replay(timeline, fitting_at("claude-code", 45_000, 25_000), WINDOW, NO_REREADING)
    event = run.events[0]
    first, second, *_ = thinking_of_open_turn(run.context_at(event.call - 1))
    assert any(isinstance(edit, Drop) for edit in event.edits)
    assert first not in event.rows and second in event.rows


def test_a_fit_that_cannot_get_well_below_is_tried_once_a_turn_and_once_more_before_the_summary(tmp_path, monkeypatch):
    asked, real = [], ladder.planned_fit
    monkeypatch.setattr(ladder, "planned_fit", lambda *given, **named: asked.append(given[2]) or real(*given, **named))
    timeline = timeline_of(long_log(45), tmp_path)
    run = replayed(timeline, "fit=14k", "compress=45k")
    summary, due = fired(run, "compress")[0], int((timeline.recorded.totals >= 14_000).argmax())
    assert not fired(run, "fit") and not timeline.turn_starts[summary]
    assert [call for call in asked if call <= summary] == [due, *range(10, summary, 10), summary]


def test_a_fit_pays_for_no_model_call_but_loses_the_cache_from_its_first_edit(tmp_path):
    evaluator = ReplayEvaluator(timeline_of(long_log(60), tmp_path).recorded)
    policy = fitting_at("claude-code", 50_000)
    run = replay(evaluator.timeline, policy, WINDOW, NO_REREADING)
    (event,), result = run.events, evaluator.result(run)
    before = run.context_at(event.call - 1)
    assert event.intact == before.overhead + before.tokens[: event.rows[0]].sum()
    assert (result.compactions, result.fits, result.other_edits, result.charges.tokens.summaries) == (1, 1, 0, 0)
    cache_kept = evaluator.result(replace(run, events=(event._replace(intact=event.after),)))
    assert cache_kept.charges.tokens.cache_read - result.charges.tokens.cache_read == event.after - event.intact


@pytest.mark.parametrize(("threshold", "fallback"), [(50_000, 87_000), (120_000, 120_000)])
def test_the_summary_falls_due_at_the_users_setting_but_not_before_the_fit(home, tmp_path, threshold, fallback):
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/settings.json").write_text('{"autoCompactWindow": 120000}')
    document = opened(long_log(5).write(tmp_path / "session.jsonl"))
    policy = beside_agents_summary(fitting_at("claude-code", threshold), document.loaded.ledger, document.window)
    assert policy.thresholds(document.window.size) == {"fit": threshold, "compress": fallback}


def test_the_command_sets_and_sweeps_it(tmp_path, capsys):
    path = long_log(45).write(tmp_path / "session.jsonl")
    answer = ask(capsys, "replay", path, "--set", "fit=40k", "--set", "fit.leaves=70%")
    event, *later = answer["events"]
    assert event["kind"] == "fit" and event["tokens_after"] <= 28_000 and answer["fits"] == 1 + len(later)
    swept = ask(capsys, "replay", path, "--sweep", "fit")
    assert swept["rung"] == "fit" and swept["points"][0]["edits"] and not swept["points"][-1]["edits"]
