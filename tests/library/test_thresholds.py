"""Which threshold is recommended."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from inspector.formats.format import AgentSetting
from inspector.library.collection import items_in, named_places
from inspector.library.overview import Scope, overview_of
from inspector.library.replays import ReplayedSession, replays
from inspector.library.thresholds import advise
from inspector.library.weighing import FEWEST_SESSIONS
from inspector.model.session import Address
from inspector.replay.assumptions import Assumptions
from inspector.replay.trials import Trial, Trials, candidates_for
from tests.support.logs import ClaudeLog

WINDOW, HABIT = 200_000, 160_000


def trials(cost, lost=lambda line: 0, thrashes_below=0, window=WINDOW, habit=HABIT, reach="size", needs=lambda line: 0):
    def trial(line):
        costs = None if cost(line) is None else (cost(line),) * 3
        return Trial(
            line, costs, (line,) * 3, (lost(line),) * 3, (habit // line - 1,) * 3, 0, line < thrashes_below, ()
        )

    lines = [*(line for line in candidates_for(window) if line < habit), habit]
    settings = tuple(AgentSetting("Agent", "file", str(line), "", line, needs(line)) for line in lines)
    now, tried = trial(habit), tuple(map(trial, lines))
    return Trials(
        window, reach, 100, 20_000, 100, tried, settings, now, habit, "default", False, now, False, Assumptions()
    )


def results(sessions, smallest_window=WINDOW):
    return [
        ReplayedSession(Address(Path(f"{number}.jsonl")), "Agent", each.window, each, smallest_window=smallest_window)
        for number, each in enumerate(sessions)
    ]


def advice(sessions, smallest_window=WINDOW):
    (found,) = advise(results(sessions, smallest_window))
    return found


def cheapest_at(best, scale=1):
    return lambda line: scale + abs(line - best) / WINDOW


def test_it_gives_the_best_line_with_a_range_the_setting_and_what_the_user_will_notice():
    found = advice([trials(cheapest_at(80_000, scale)) for scale in np.linspace(0.5, 2, 10)])
    best = found.recommended
    assert (found.verdict, found.thin, best.tokens, best.setting.text) == ("change", False, 80_000, "80000")
    assert best.saving.low < best.saving.expected < best.saving.high
    assert best.saving.expected == pytest.approx(0.4 / 1.65)
    for words in ("10 long sessions", "from 0 compactions to 10", "160k by default"):
        assert words in found.reason


def test_it_says_when_there_is_too_little_evidence_or_no_gain():
    one = advice([trials(cheapest_at(80_000))])
    assert (one.verdict, one.thin, one.recommended.tokens) == ("too_few", True, 80_000) and "thin" in one.reason
    assert advice([trials(cheapest_at(80_000))] * (FEWEST_SESSIONS - 1)).verdict == "too_few"
    assert advice([trials(cheapest_at(HABIT))] * 10).headline == "Stay at 160k"
    assert advice([trials(lambda line: 1)] * 9 + [trials(lambda line: line / 10_000)]).verdict == "no_gain"
    loses_more = trials(cheapest_at(80_000), lost=lambda line: max(0, HABIT - line) / 1000)
    assert advice([loses_more] * 10).verdict == "no_gain"
    assert advise([]) == []


def test_a_candidate_that_fails_leaves_the_next_best():
    steady = trials(lambda line: 0.8 if line == 120_000 else 1)
    lucky = trials(lambda line: {50_000: 1, 120_000: 8}.get(line, 10))
    assert advice([steady] * 9 + [lucky]).recommended.tokens == 120_000


def test_it_never_gives_a_line_at_which_a_counted_session_thrashes():
    found = advice([trials(cheapest_at(40_000))] * 10 + [trials(cheapest_at(40_000), thrashes_below=80_000)])
    assert found.recommended.tokens == 80_000 and "In 1 session" in found.candidates[0].ruled_out
    blocked = advice([trials(cheapest_at(140_000), thrashes_below=HABIT)] * 10)
    assert blocked.verdict == "no_gain" and "140k would save 9%, but is ruled out. In 10 sessions" in blocked.reason
    assert found.thin and "evidence is thin" in found.reason


def test_one_session_among_many_has_no_veto():
    found = advice([trials(cheapest_at(40_000))] * 30 + [trials(cheapest_at(40_000), thrashes_below=80_000)])
    assert (found.recommended.tokens, found.thin) == (40_000, False)
    assert [each.reason for each in found.set_aside] == ["It alone would compact again and again at 40k."]
    two = advice([trials(cheapest_at(40_000))] * 30 + [trials(cheapest_at(40_000), thrashes_below=80_000)] * 2)
    assert (two.recommended.tokens, two.thin) == (80_000, True)


def test_the_range_covers_a_project_unlike_the_rest():
    found = advice([trials(cheapest_at(80_000))] * 17 + [trials(cheapest_at(80_000, scale=0.4))] * 3)
    assert found.recommended.saving.high >= 0.5 and "to 50% less" in found.reason


def test_an_odd_session_is_set_aside_and_named_but_a_habit_is_not():
    usual, odd = trials(cheapest_at(60_000)), trials(cheapest_at(60_000), thrashes_below=140_000)
    found = advice([usual] * 10 + [odd])
    ((session, reason),) = found.set_aside
    assert (found.recommended.tokens, session.address.path.name) == (60_000, "10.jsonl") and "even at 120k" in reason
    assert not advice([usual] * 6 + [odd] * 5).set_aside


@pytest.mark.parametrize("seed", range(5))
def test_it_is_thin_exactly_when_leaving_one_out_moves_it_by_over_a_step(seed):
    random, lines = np.random.default_rng(seed), candidates_for(WINDOW)
    sessions = results([trials(cheapest_at(random.choice(lines), random.random() / 4)) for _ in range(12)])

    def step(some):
        (found,) = advise(some)
        return lines.index((found.recommended or found.present).tokens)

    moves = [abs(step([other for other in sessions if other is not each]) - step(sessions)) for each in sessions]
    assert advise(sessions)[0].thin == (max(moves) > 1)


def test_one_setting_gets_one_value_for_all_the_windows_that_it_affects():
    def both(reach):
        large = trials(cheapest_at(250_000), window=1_000_000, habit=950_000, reach=reach)
        return advise(results([trials(cheapest_at(50_000), reach=reach)] * 8 + [large] * 9))

    (size,), (share,) = both("size"), both("share")
    assert (size.subject, size.recommended.tokens) == ("Agent, 200k and 1M windows", 250_000)
    assert [each.recommended.trials[0].threshold for each in (size, share)] == [HABIT, 50_000]
    assert [each.recommended.tokens for each in both("model")] == [250_000, 50_000]


def test_it_never_gives_a_setting_that_would_thrash_another_of_the_users_models():
    shared = trials(cheapest_at(60_000), needs=lambda line: 40_000 * WINDOW // line)
    assert advice([shared] * 10).recommended.tokens == 60_000
    assert advice([shared] * 10, smallest_window=80_000).recommended.tokens == 100_000


def test_one_session_without_a_price_does_not_turn_cost_into_tokens():
    found = advice([trials(cheapest_at(80_000))] * 10 + [trials(lambda line: None)])
    assert (found.recommended.tokens, found.priced, len(found.sessions), len(found.set_aside)) == (80_000, True, 10, 1)
    assert "tokens sent" in advice([trials(lambda line: None)] * 10).reason


def long_log(number, start=0):
    log = ClaudeLog("claude-sonnet-4-5")
    log.context += number + start
    for turn in range(3 if start else 120):
        log.user(f"Request {turn}")
        log.reply("more " * (900 if turn < 100 else 1))
    return log


def advice_in(folder):
    (found,) = advise(replays(overview_of(items_in(named_places([folder])), Scope()).sessions))
    return found


def test_long_sessions_are_replayed_and_copies_and_late_starts_are_no_evidence(tmp_path):
    for number in range(FEWEST_SESSIONS):
        log = long_log(number)
        for copy in "ab":
            log.write(tmp_path / f"{number}{copy}.jsonl")
    long_log(0, start=160_000).write(tmp_path / "late.jsonl")
    found = advice_in(tmp_path)
    best, ((late, reason),) = found.recommended, found.set_aside
    assert (found.verdict, len(found.sessions), found.present.tokens) == ("change", FEWEST_SESSIONS, 167_000)
    assert best.setting.tokens == best.tokens < 167_000 and "autoCompactWindow" in json.loads(best.setting.text)
    assert late.address.path.name == "late.jsonl" and "mid-conversation" in reason


def compacting_log(number, every, summary_words=100):
    """A session that its agent compacts by itself after every so many turns."""
    log = ClaudeLog("claude-sonnet-4-5")
    log.context += number
    for turn in range(1, 121):
        log.user(f"Request {turn}")
        log.reply("more " * 900)
        if turn % every == 0 and turn < 120:
            log.compact("gist " * summary_words)
    return log


def test_a_changed_setting_is_noticed_and_shown_before_and_after(tmp_path, home):
    folder = tmp_path / "sessions"
    folder.mkdir()
    for number, log in enumerate([long_log(0), long_log(1), compacting_log(2, every=45)]):
        log.write(folder / f"{number}.jsonl")
        os.utime(folder / f"{number}.jsonl", (1e9 + number, 1e9 + number))
    assert advice_in(folder).change is None
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/settings.json").write_text('{"autoCompactWindow": 113000}')
    found = advice_in(folder)
    before, after = found.change
    assert "80k by your setting" in found.reason and found.present.compactions.expected >= 3
    assert (before.sessions, before.compactions, after.sessions, after.compactions) == (2, 0, 1, 2)
    assert "2 compactions in 1 long session" in found.change_sentence


@pytest.mark.parametrize(("every", "left", "whose"), [(45, 11_500, "as is usual"), (20, 20_000, "as yours did")])
def test_enough_compactions_of_the_users_own_set_the_assumptions(tmp_path, every, left, whose):
    compacting_log(0, every, summary_words=15_400).write(tmp_path / "s.jsonl")
    found = advice_in(tmp_path)
    assert found.sessions[0].trials.left == left and whose in found.assumptions_sentence
