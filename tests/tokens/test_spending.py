"""What recorded calls cost."""

from datetime import UTC, datetime

import pytest

from inspector.library.collection import items_in, named_places
from inspector.library.overview import Scope, overview_of
from inspector.replay.assumptions import Assumptions
from inspector.replay.results import ReplayEvaluator
from inspector.tokens.prices import MILLION, Terms, is_guessed, tiers_for
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import opened


def listed(*terms):
    return [
        (tier.above, *(round(price * MILLION, 4) for price in tier.prices[:3])) for tier in tiers_for(Terms(*terms))
    ]


@pytest.mark.parametrize(
    "model",
    ["claude-sonnet-4-20250514[1m]", "us.anthropic.claude-sonnet-4-20250514-v1:0", "claude-sonnet-4@20250514"],
)
def test_sonnet_4_costs_more_above_200k(model):
    assert listed(model) == [(0, 3, 15, 0.3), (200_000, 6, 22.5, 0.6)]


@pytest.mark.parametrize("moment", [None, datetime(2026, 5, 1, tzinfo=UTC)])
def test_a_class_of_service_has_its_own_prices_also_before_the_list_knew_of_it(moment):
    inputs = [listed("gpt-5.5", moment, service)[0][1] for service in ("", "default", "priority", "fast", "flex")]
    assert inputs == [5, 5, 12.5, 12.5, 2.5]


def test_a_faster_service_that_the_list_lacks_is_guessed_at_twice_the_standard():
    assert listed("gpt-5-nano", None, "priority")[0][1] == 2 * listed("gpt-5-nano")[0][1]
    assert is_guessed(Terms("gpt-5-nano", None, "priority")) and not is_guessed(Terms("gpt-5.5", None, "priority"))


def test_the_report_and_the_replay_give_a_session_the_same_cost(tmp_path):
    log = coding_session(ClaudeLog())
    log.compact("The work so far")
    for reply in ("One", "Two", "Three"):
        log.user("Go on")
        log.reply(reply)
        if reply == "Two":  # A sum over several requests is no context size, but was paid for.
            log.records[-1]["message"]["usage"]["input_tokens"] = 90_000
    for record in log.records:
        if record["type"] == "assistant":
            record["message"]["usage"]["output_tokens"] = 400
    ledger = opened(log.write(tmp_path / "s.jsonl")).context.ledger
    recorded = ReplayEvaluator(ledger).recorded(200_000, Assumptions())
    report = overview_of(items_in(named_places([tmp_path])), Scope())
    assert any(call.doubted for call in ledger.session.calls) and recorded.charges.dollars.summaries
    assert report.total.tokens == sum(call.input or call.doubted for call in ledger.session.calls)
    assert report.total.cost == pytest.approx(recorded.cost, rel=0.001)
