"""Each cache miss has a cause and a price, and spending adds up by turn, day and model."""

import json
from datetime import UTC, date, datetime
from itertools import product, starmap

import pytest

from inspector import main
from inspector.compaction.snip import snip_range
from inspector.library.collection import items_in, named_places
from inspector.library.overview import Scope, overview_of
from inspector.library.periods import periods_of
from inspector.tokens.price_extract import PATH, extracted
from inspector.tokens.prices import Terms, is_guessed, lacks_faster_service, listed_tiers, tiers_for
from tests.support.cache_logs import CachingLog
from tests.support.opening import ask, opened, save

DAY = 24 * 60


def misses(capsys, log, folder):
    return ask(capsys, "stats", log.write(folder / "s.jsonl"))["cache_misses"]


@pytest.mark.parametrize(
    ("for_an_hour", "minutes", "reason", "cause"),
    [
        (False, 6, None, "expired"),
        (False, 4, None, "unknown"),
        (True, 59, None, "unknown"),
        (True, 61, "previous_message_not_found", "expired"),
        (False, 1, "tools_changed", "tools_changed"),
        (False, 30, "system_changed", "system_changed"),
        (False, 1, "messages_changed", "messages_changed"),
        (False, 1, "expired", "unknown"),
        (False, 1, ["odd"], "unknown"),
        (False, -30, None, "unknown"),
    ],
)
def test_a_miss_has_a_cause_and_a_price(capsys, tmp_path, for_an_hour, minutes, reason, cause):
    log = CachingLog(for_an_hour)
    log.turn()
    tokens = log.turn(minutes, cold=True, reason=reason)
    (miss,) = misses(capsys, log, tmp_path)
    assert (miss["call"], miss["cause"], miss["tokens"]) == (3, cause, tokens)
    assert miss["cost"] == pytest.approx(tokens * (9.5 if for_an_hour else 5.75) / 1e6, abs=1e-4)
    assert ask(capsys, "report", tmp_path)["cache_misses"] == [
        {"cause": cause, "count": 1, "tokens": tokens, "cost": miss["cost"]}
    ]


def test_a_pause_that_the_cache_survived_and_a_compaction_are_no_misses(capsys, tmp_path):
    log = CachingLog()
    log.turn(90, reason="tools_changed")
    log.compact("The work so far")
    log.turn(90, cold=True)
    assert misses(capsys, log, tmp_path) == []


def test_another_model_and_a_smaller_context_are_causes(capsys, tmp_path):
    log = CachingLog()
    log.turn()
    log.context -= 1500
    log.turn(cold=True)
    log.model = "claude-of-my-own"
    log.turn(90, cold=True)
    found = misses(capsys, log, tmp_path)
    assert [(miss["cause"], miss["cost"] is None) for miss in found] == [("shrank", False), ("model_changed", True)]
    assert ask(capsys, "report", tmp_path)["models"][-1] == {"name": log.model, "tokens": log.sizes[-1], "cost": None}
    assert ask(capsys, "turns", tmp_path / "s.jsonl")[-1]["cost"] is None


def test_the_first_call_after_a_saved_edit_is_put_down_to_the_edit(capsys, tmp_path):
    log = CachingLog()
    for _ in range(3):
        log.turn()
    loaded = opened(log.write(tmp_path / "original.jsonl"))
    copy = save(loaded.loaded, snip_range(loaded.context, [3, 4, 5]).after).address.path
    log.records = [json.loads(line) for line in copy.read_text("utf-8").splitlines()]
    log.leaf = next(record["uuid"] for record in reversed(log.records) if "uuid" in record)
    log.records += [{"type": "summary"}] * 20  # The log numbers its ids by its length, and they must be new.
    log.turn(90, cold=True)
    assert [miss["cause"] for miss in ask(capsys, "stats", log.write(copy))["cache_misses"]] == ["edited"]


@pytest.mark.parametrize(
    ("model", "life", "words"),
    [
        ("gpt-5.5", 5, "5 minutes"),
        ("gpt-5.6-sol", 30, "30 minutes"),
        ("openai/gpt-6.1-sol", 30, "30 minutes"),
        ("deepseek-v4-pro", 120, "two hours"),
        ("deepseek-ai/deepseek-v4-pro", 5, "5 minutes"),
    ],
)
def test_a_pause_is_the_cause_only_if_it_outlasted_that_makers_cache(capsys, tmp_path, model, life, words):
    log = CachingLog()
    log.turn()
    for minutes in (life - 1, life + 1):
        log.turn(minutes, cold=True)
    for record in log.records:
        if record["type"] == "assistant":
            record["message"]["model"] = model
    within, beyond = misses(capsys, log, tmp_path)
    assert (within["cause"], beyond["cause"]) == ("unknown", "expired")
    assert f"{life + 1} minutes after" in beyond["reason"] and beyond["reason"].endswith(f"last {words}.")


@pytest.mark.parametrize("minutes", [10, 61])
def test_a_long_cache_is_advised_only_if_it_saves_more_than_its_writes_cost(capsys, tmp_path, minutes):
    log = CachingLog()
    again = sum(log.turn(minutes, cold=True) for _ in range(3))
    advice = ask(capsys, "report", log.write(tmp_path / "s.jsonl"))["long_cache"]
    saving = pytest.approx((again * 5.75 - log.sizes[-1] * 3.75) / 1e6, abs=1e-4)
    assert [each["saving"] for each in advice] == ([saving] if minutes < 60 else [])
    assert main(["report", str(tmp_path)]) == 0
    text = capsys.readouterr().out
    assert "A pause outlasted the cache (3×)" in text and ("promptCacheTtl" in text) == (minutes < 60)


def test_a_long_cache_that_is_set_is_not_advised(capsys, home):
    log = CachingLog()
    log.turn(10, cold=True)
    path = log.write(home / "s.jsonl")
    (advice,) = ask(capsys, "report", path)["long_cache"]
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(advice["text"])
    assert ask(capsys, "report", path)["long_cache"] == []


def test_turns_days_and_models_each_add_up_to_the_whole(capsys, tmp_path):
    log = CachingLog()
    first_day = log.now.astimezone().date()
    log.compact("The work so far")
    log.turn(cold=True)
    log.model = "claude-sonnet-4-6"
    log.turn(2 * DAY, cold=True)
    report = ask(capsys, "report", log.write(tmp_path / "s.jsonl"))
    assert [(day["name"], day["tokens"]) for day in report["days"]] == [
        (str(first_day), sum(log.sizes[:2])),
        (str(log.now.astimezone().date()), log.sizes[2]),
    ]
    assert [model["name"] for model in report["models"]] == ["claude-opus-4-6", "claude-sonnet-4-6"]
    for parts in (report["days"], report["models"], ask(capsys, "turns", tmp_path / "s.jsonl")):
        assert sum(part["cost"] for part in parts) == pytest.approx(report["cost"], abs=1e-3)


@pytest.mark.parametrize(("days", "unit", "bars"), [(3, "day", 4), (140, "week", 21), (731, "month", 25)])
def test_a_long_span_is_gathered_into_weeks_or_months(tmp_path, days, unit, bars):
    log = CachingLog()
    log.turn(days * DAY)
    overview = overview_of(items_in(named_places([log.write(tmp_path / "s.jsonl")])), Scope())
    name, periods = periods_of(overview)
    assert (name, len(periods)) == (unit, bars) and periods[0].start <= date(2026, 4, 2)
    assert [bool(period.days) for period in periods] == [True, *[False] * (bars - 2), True]
    assert sum(sum(period.by_model.values()) for period in periods) == pytest.approx(overview.total.cost)


def test_the_extract_gives_the_prices_of_the_list():
    if not extracted("claude-opus-4-6"):
        pytest.skip("the extract is of another price list, so it is not used")
    moments = [
        None,
        *(datetime(2026, month, 13, tzinfo=UTC) for month in range(1, 13)),
        datetime(2026, 3, 12, 23, 30, tzinfo=UTC),
    ]
    for model in json.loads(PATH.read_bytes())["models"]:
        for terms in starmap(
            Terms, product((model, f"{model}-20251101"), moments, ("", "default", "priority", "fast"))
        ):
            assert tiers_for(terms) == listed_tiers(terms)
            assert is_guessed(terms) == lacks_faster_service(terms)
