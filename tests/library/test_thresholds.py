"""Which threshold is recommended."""

import json

import numpy as np
import pytest

from inspector.formats.format import AgentSetting
from inspector.library.collection import items_in, named_places
from inspector.library.overview import Scope, overview_of
from inspector.library.thresholds import FEWEST_SESSIONS, Curve, advice_from, advise
from inspector.replay.sweep import shares_of
from tests.support.logs import ClaudeLog

WINDOW, HABIT = 200_000, 160_000
LINES = [round(share * WINDOW) for share in shares_of(WINDOW)]


def curve(cost, lost=lambda line: 0, thrashes_below=0, latest=WINDOW):
    figures = [[(cost(line), line, lost(line), 100, 0, line < thrashes_below)] for line in (*LINES, HABIT)]
    return Curve(HABIT, figures, [AgentSetting("Agent", "file", str(line), tokens=min(line, latest)) for line in LINES])


def advice(curves, smallest_window=WINDOW):
    return advice_from("Agent", WINDOW, [(None, each) for each in curves], smallest_window)


def cheapest_at(best):
    return lambda line: 1 + abs(line - best) / WINDOW


def test_it_gives_the_best_line_with_a_range_and_the_setting():
    found = advice(
        [curve(lambda line, scale=scale: scale + abs(line - 90_000) / WINDOW) for scale in np.linspace(0.5, 2, 10)]
    )
    expected, low, high = found.gain
    assert (found.verdict, found.line, found.setting.text) == ("change", 90_000, "90000")
    assert low < expected < high and expected == pytest.approx(0.35 / 1.6) and "10 long sessions" in found.reason


def test_it_says_when_there_is_too_little_evidence_or_no_gain():
    assert advice([curve(cheapest_at(90_000))] * (FEWEST_SESSIONS - 1)).verdict == "too_few"
    assert advice([curve(cheapest_at(HABIT))] * 10).headline == "Stay at 160k"
    one_outlier = [curve(lambda line: 1)] * 9 + [curve(lambda line: line / 10_000)]
    assert advice(one_outlier).verdict == "no_gain"
    loses_more = curve(cheapest_at(90_000), lost=lambda line: max(0, HABIT - line) / 1000)
    assert advice([loses_more] * 10).verdict == "no_gain"


def test_it_never_gives_a_line_at_which_any_session_thrashes_or_that_cannot_be_set():
    curves = [curve(cheapest_at(40_000))] * 30 + [curve(cheapest_at(40_000), thrashes_below=100_000)]
    assert advice(curves).line == 100_000
    assert advice([curve(lambda line: 3 - line / 100_000, latest=HABIT)] * 10).verdict == "no_gain"


def test_it_never_gives_a_setting_that_would_thrash_another_of_the_users_models():
    shared = curve(cheapest_at(60_000))
    shared.settings = [each._replace(needs_window=40_000 * WINDOW // each.tokens) for each in shared.settings]
    assert advice([shared] * 10).line == 60_000
    assert advice([shared] * 10, smallest_window=80_000).line == 100_000


def test_one_session_without_a_price_does_not_turn_cost_into_tokens():
    found = advice([curve(cheapest_at(90_000))] * 10 + [curve(lambda line: -1)])
    assert (found.line, found.priced, len(found.sessions)) == (90_000, True, 10)
    assert "tokens sent" in advice([curve(lambda line: -1)] * 10).reason


def test_long_sessions_are_replayed_and_copies_are_no_evidence(tmp_path):
    for number in range(FEWEST_SESSIONS):
        log = ClaudeLog("claude-sonnet-4-5")
        log.context += number
        for turn in range(120):
            log.user(f"Request {turn}")
            log.reply("more " * (900 if turn < 100 else 1))
        for copy in "ab":
            log.write(tmp_path / f"{number}{copy}.jsonl")
    (found,) = advise(overview_of(items_in(named_places([tmp_path])), Scope()).sessions)
    assert (found.verdict, len(found.sessions), found.habit) == ("change", FEWEST_SESSIONS, 167_000)
    assert found.setting.tokens == found.line < found.habit and "autoCompactWindow" in json.loads(found.setting.text)
