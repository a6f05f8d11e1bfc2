from dataclasses import replace

import numpy as np
import pytest

from inspector.model.session import Call
from inspector.replay.assumptions import Assumptions, Overrides
from inspector.replay.ladder import replay
from inspector.replay.presets import preset
from inspector.replay.results import ReplayEvaluator
from inspector.replay.settings import with_assignments
from inspector.replay.sweep import Subject, Sweep, sweep
from inspector.tokens.prices import Terms, next_prices, tiers_for
from tests.support.logs import OVERHEAD, ClaudeLog, MiniCodeLog, coding_session, words
from tests.support.opening import opened
from tests.support.replaying import WINDOW, long_log, replayed

SHARES = (0.2, 0.4, 0.6)
PRICES = ("price.input=4", "price.output=20", "price.cache_read=0.4", "price.cache_write=5")


def evaluator_of(log, folder):
    return ReplayEvaluator(opened(log.write(folder / "session.jsonl")).loaded.ledger)


def with_cache(log, cold=()):
    """Each call reads the one before from the cache and writes the rest, except that the `cold` ones read nothing."""
    usages = {r["message"]["id"]: r["message"]["usage"] for r in log.records if r["type"] == "assistant"}
    previous = 0
    for call, usage in enumerate(usages.values()):
        size, read = usage["cache_read_input_tokens"] + 3, 0 if call in cold else previous
        usage.update(input_tokens=0, cache_read_input_tokens=read, cache_creation_input_tokens=size - read)
        usage["output_tokens"], previous = 500, size
    return log


@pytest.fixture(scope="module")
def evaluator(tmp_path_factory):
    return evaluator_of(with_cache(long_log(120), cold=[100]), tmp_path_factory.mktemp("long"))


def test_prices_are_per_token_and_follow_the_size_of_the_call():
    small, large = (tier.prices for tier in tiers_for(Terms("anthropic/claude-sonnet-4-5[1m]")))
    assert small.cache_read < small.input < small.cache_write < small.output < 1e-3
    assert large.input > small.input
    assert all(tier.prices.cache_write == tier.prices.input for tier in tiers_for(Terms("gpt-5")))
    assert not tiers_for(Terms("")) and not tiers_for(Terms("my-own-model"))


def test_a_write_that_is_cached_for_an_hour_costs_twice_the_input(tmp_path):
    log = with_cache(long_log(10))
    brief = evaluator_of(log, tmp_path)
    for usage in (record["message"]["usage"] for record in log.records if record["type"] == "assistant"):
        usage["cache_creation"] = {"ephemeral_1h_input_tokens": usage["cache_creation_input_tokens"]}
    (tmp_path / "hour").mkdir()
    hour = evaluator_of(log, tmp_path / "hour")
    writes = [each.recorded(WINDOW, Assumptions()).charges.dollars.cache_write for each in (brief, hour)]
    assert writes[1] / writes[0] == pytest.approx(2 / 1.25)
    prices = next_prices(hour.timeline.recorded.session)
    assert prices.cache_write == pytest.approx(2 * prices.input)


def test_with_nothing_on_the_cost_is_that_of_the_reported_usage(evaluator):
    run = replayed(evaluator.timeline, "compress=off", *PRICES)
    calls = evaluator.timeline.recorded.session.calls
    expected = sum(0.4 * call.cache_read + 5 * call.cache_write + 20 * call.output for call in calls) / 1e6
    assert evaluator.result(run).cost == pytest.approx(expected)
    assert evaluator.recorded(WINDOW, run.assumptions).cost == pytest.approx(expected)
    assert evaluator.result(run).charges.sent == sum(call.input for call in calls)


def test_a_summary_is_paid_for_and_voids_the_cache_and_a_cold_call_stays_cold(evaluator):
    run = replayed(evaluator.timeline, "compress=90k", "reread=0", *PRICES)
    (event,) = run.events
    sizes, bill = run.series, evaluator.result(run).charges.dollars
    reads = np.append(0, sizes[:-1])
    reads[event.call], reads[100] = event.intact, 0
    assert event.call < 100 and event.intact < 13_000
    assert bill.cache_read == pytest.approx(0.4 * reads.sum() / 1e6)
    assert bill.cache_write == pytest.approx(5 * (sizes - reads).sum() / 1e6)
    warm = sizes[event.call - 1]
    assert bill.summaries == pytest.approx((0.4 * warm + 4 * (event.before - warm) + 20 * 4000) / 1e6)
    apart = evaluator.result(replayed(evaluator.timeline, "compress=90k", "reread=0", "summary_cached=off", *PRICES))
    assert apart.charges.dollars.summaries == pytest.approx((4 * (event.before - event.after) + 24 * 4000) / 1e6)


def test_the_cache_miss_of_a_recorded_compaction_is_taken_out_with_it(tmp_path):
    log = long_log(60, compacts_at=50_000)
    call = evaluator_of(log, tmp_path).timeline.taken_out[0].call
    compacted = evaluator_of(with_cache(log, cold=[call]), tmp_path)
    run = replayed(compacted.timeline, "compress=off")
    assert compacted.result(run).charges.tokens.cache_read == pytest.approx(run.series[:-1].sum())
    assert compacted.result(run).charges.dollars.summaries == 0
    assert compacted.recorded(WINDOW, Assumptions()).charges.dollars.summaries > 0


def test_a_request_that_was_aborted_is_paid_for_too(evaluator):
    ledger = evaluator.timeline.recorded
    aborted = Call(ledger.session.calls[110].row, 100_000, output=10, cache_write=100_000)
    more = ReplayEvaluator(replace(ledger, session=replace(ledger.session, discarded_calls=(aborted,))))

    def extra(*settings):
        costs = [each.result(replayed(each.timeline, *settings, *PRICES)).cost for each in (more, evaluator)]
        return costs[0] - costs[1]

    assert extra("compress=off") == pytest.approx(0.5002)
    assert 0 < extra("compress=90k") < 0.4


def test_an_unknown_model_has_tokens_only_until_it_is_given_prices(tmp_path):
    unknown = evaluator_of(coding_session(MiniCodeLog()), tmp_path)
    result = unknown.recorded(WINDOW, Assumptions())
    assert result.cost is None and result.charges.sent > 0
    assert unknown.recorded(WINDOW, Assumptions(price=Overrides(input=1))).cost is None
    given = unknown.recorded(WINDOW, Assumptions(price=Overrides(input=1, output=0)))
    assert given.cost == pytest.approx(result.charges.sent / 1e6)


def test_overflows_are_counted_against_the_window_even_when_compaction_is_off(evaluator):
    result = evaluator.result(replayed(evaluator.timeline, "window=0", window=100_000))
    assert result.overflows == (evaluator.timeline.recorded.totals[:-1] > 100_000).sum() > 0


def test_a_use_is_lost_only_when_every_message_that_supplied_it_is_gone(tmp_path):
    line = "total = compute(first, second) + a long line"
    log = ClaudeLog()
    log.user("Fix it, starting at src/entry_point.py")
    source = f"   12→{line}\nimport old_helper\nimport kept_helper\n{words('filler', 400)}"
    log.reply(calls=[("Read", {"file_path": "src/entry_point.py"}, source)])
    log.reply("I need kept_helper.", calls=[("Bash", {"command": "ls"}, words("listing", 400))])
    log.reply(calls=[("Edit", {"old": f"  {line}\n", "new": "old_helper, kept_helper, brand_new_name"}, "ok")])
    evaluator = evaluator_of(log, tmp_path)
    clearing = ("compress=off", "clear=0%", "clear.least=0")
    assert evaluator.result(replayed(evaluator.timeline, *clearing, "clear.keep_results=1")).loss == (2, 4)
    assert evaluator.result(replayed(evaluator.timeline, *clearing, "clear.keep_results=2")).loss == (0, 4)


def test_results_are_a_range_over_the_assumptions(evaluator):
    outlook = evaluator.outlook(preset("default"), 60_000, Assumptions())
    low, high = outlook.span(lambda result: result.cost)
    assert len(outlook.cases) == 5 and low < outlook.expected.cost < high


def test_a_sweep_adds_sessions_up_and_early_thresholds_lose_more(evaluator):
    assumed = Assumptions(summary_low=4000, summary_high=4000, reread_low=10_000)
    one, two = (sweep([Subject(evaluator, 120_000)] * count, preset("default"), assumed) for count in (1, 2))
    assert two.costs == pytest.approx(2 * one.costs) and two.losses == pytest.approx(one.losses)
    assert one.losses[0, 0] > one.losses[-1, 0] and not one.flat
    assert f"Recommended: compact at {one.threshold(one.best) // 1000}k" in one.verdict


def test_a_sweep_says_so_when_no_threshold_is_ever_reached(evaluator):
    swept = sweep([Subject(evaluator, 4_000_000)], preset("default"), Assumptions())
    assert swept.flat and swept.recommended is None and "flat" in swept.verdict


def made_up(costs, losses, overflows=(0, 0, 0), thrashing=(0, 0, 0)):
    columns = (np.array(values, dtype=float)[:, None] for values in (costs, losses, overflows, (1, 1, 1), thrashing))
    return Sweep("compress", WINDOW, SHARES, True, *columns)


def test_the_recommendation_weighs_cost_against_loss_and_avoids_overflows():
    assert made_up([10, 11, 15], [0.4, 0.1, 0.0]).best == 1
    assert made_up([10, 11, 15], [0.1, 0.05, 0.0]).best == 0
    assert made_up([12, 11, 10], [0.1, 0.1, 0.0], overflows=[0, 0, 2]).best == 1
    flat = made_up([10, 10.2, 10.4], [0.03, 0.025, 0.02])
    assert flat.best == 2 and flat.verdict.startswith("The curve is flat")


def test_a_threshold_that_another_beats_on_both_figures_shown_is_not_recommended():
    costs, losses = np.array([[16, 5], [15, 20], [30, 30.0]]), np.array([[0.2, 0], [0.1, 0.3], [0.1, 0.3]])
    none, some = np.zeros((3, 2)), np.ones((3, 2))
    assert Sweep("compress", WINDOW, SHARES, True, costs, losses, none, some, none).best == 1


def test_a_threshold_that_thrashes_is_never_recommended_and_an_edge_is_named():
    cheapest_first = [10, 12, 15], [0.1, 0.1, 0.1]
    assert "lowest threshold tried" in made_up(*cheapest_first).verdict
    swept = made_up(*cheapest_first, thrashing=(1, 0, 0))
    assert swept.best == 1 and "at 80k" in swept.verdict and "Any lower" in swept.verdict
    assert made_up(*cheapest_first, thrashing=(1, 1, 1)).recommended is None


def test_a_line_near_the_system_prompt_thrashes(evaluator):
    swept = sweep([Subject(evaluator, 80_000)], preset("default"), Assumptions())
    assert swept.threshold(0) < 1.5 * OVERHEAD and swept.thrashes(0) and not swept.thrashes(swept.best)


@pytest.mark.parametrize("summary", [2_000, 20_000], ids=["the expected case compacts", "only a corner compacts"])
def test_each_case_has_its_own_result_when_only_some_have_an_event(tmp_path, summary):
    evaluator = evaluator_of(long_log(12), tmp_path)
    line = int(evaluator.timeline.recorded.totals[-2])
    policy, assumptions = with_assignments(
        preset("default"), Assumptions(summary=summary, summary_high=20_000), [f"compress={line}"], WINDOW
    )
    alone = [evaluator.result(replay(evaluator.timeline, policy, WINDOW, case)) for case in assumptions.cases()]
    assert {result.compactions for result in alone} == {0, 1}
    assert list(evaluator.outlook(policy, WINDOW, assumptions).cases) == alone
    assert sweep([Subject(evaluator, line * 2)], policy, assumptions).costs.shape[1] == len(alone)
