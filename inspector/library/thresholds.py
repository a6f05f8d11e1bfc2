"""This module chooses a threshold for each agent's setting, from replays of the sessions that the setting affects."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import median_low

import numpy as np

from inspector.formats.format import AgentSetting
from inspector.library.advice import Advice, CandidateThreshold, SetAside, SettingChange, SettingPeriod, Span
from inspector.library.replays import ReplayedSession
from inspector.library.weighing import FEWEST_SESSIONS, Evidence, choices, savings
from inspector.replay.sweep import ALIKE
from inspector.replay.trials import Trial, Trials
from inspector.text.numbers import format_tokens
from inspector.text.wording import plural
from inspector.tokens.timing import Floats

_ODD = 2
"""A session is an outlier if its lowest safe threshold is over this many times that of the median session."""
_MOST_ODD = 0.25
"""Outliers are set aside only up to this share of the sessions. More than that is simply how the user works."""
_MANY = 20
"""With at least this many sessions, a single one cannot rule out a threshold that suits all the others."""
_OVERSHOOT = 1.15
"""A session that grew to over this many times a threshold cannot have been run with that threshold set."""


def advise(results: Iterable[ReplayedSession]) -> list[Advice]:
    """Return an `Advice` for each setting that these replays bear on, the one with the most sessions first.

    No file is read, and a single replayed session is enough.
    """
    results = list(results)
    shared = {each.agent for each in results if each.trials and each.trials.reach != "model"}
    groups: dict[tuple[str, int, str], list[ReplayedSession]] = defaultdict(list)
    for each in results:
        groups[
            each.agent, 0 if each.agent in shared else each.window, each.trials.settings_file if each.trials else ""
        ].append(each)
    advice = (_advice_for(*_sifted(group))._replace(settings_file=key[2]) for key, group in groups.items())
    return sorted(advice, key=lambda each: (-len(each.sessions), each.subject))


def _advice_for(counted: Sequence[ReplayedSession], set_aside: Sequence[SetAside], may_overrule: bool = True) -> Advice:
    """Return the advice for one setting, from the sessions that count.

    With `may_overrule`, one session among many is set aside if it alone rules out a far better threshold.
    """
    group = counted or [each.session for each in set_aside]
    windows = tuple(sorted({each.window for each in group}))
    advice = Advice(group[0].agent, windows, tuple(counted), tuple(set_aside))
    if not counted:
        return advice
    sessions = [_trials(each) for each in counted]
    widest = [each for each in sessions if each.window == advice.window]
    # The candidates and their settings come from the session that allows the widest range of thresholds.
    model = min(widest, key=lambda each: (-each.tried[-1].threshold, each.start if each.reach == "size" else 0))
    thresholds, present = [trial.threshold for trial in model.tried], max(each.present for each in widest)
    table = [
        [*(each.tried[each.place_of(threshold, advice.window)] for threshold in thresholds), each.now]
        for each in sessions
    ]
    priced, smallest = all(each.now.costs for each in sessions), min(each.smallest_window for each in counted)
    obstacles = [
        _obstacle(threshold, setting, smallest) for threshold, setting in zip(thresholds, model.settings, strict=True)
    ]
    evidence = Evidence(
        names=[f"{each.address.path.name} {each.address.session}" for each in counted],
        projects=[each.entry.project if each.entry else "" for each in counted],
        costs=np.array([[trial.spent(priced) for trial in row] for row in table], dtype=np.float64),
        lost=np.array([[trial.lost for trial in row] for row in table], dtype=np.float64),
        used=np.array([each.used for each in sessions], dtype=np.float64),
        harmed=np.array([[_harms(trial, row[-1]) for trial in row[:-1]] for row in table]),
        settable=np.array([not obstacle for obstacle in obstacles]),
    )
    costs, losses = evidence.costs.sum(axis=0), evidence.lost.sum(axis=0) / max(evidence.used.sum(), 1)
    compactions = np.array([[trial.compactions for trial in row] for row in table], dtype=np.float64).sum(axis=0)
    saved = [*savings(evidence).tolist(), (0.0, 0.0, 0.0)]
    *plain, now = (
        CandidateThreshold(
            threshold, _span(costs[at]), _span(losses[at]), _span(compactions[at]), Span(*saved[at]), trials
        )
        for at, (threshold, trials) in enumerate(zip([*thresholds, present], zip(*table, strict=True), strict=True))
    )
    candidates = tuple(
        each._replace(setting=setting, ruled_out=_harm(each, now) or obstacle)
        for each, setting, obstacle in zip(plain, model.settings, obstacles, strict=True)
    )
    chosen = choices(evidence)
    steps = [bisect_left(thresholds, present) if each is None else each for each in chosen]
    for at, best in enumerate(chosen[1:] if may_overrule and len(counted) >= _MANY else ()):
        if best is not None and evidence.harmed[at, best] and abs(best - steps[0]) > 1:
            harm = "compact again and again" if table[at][best].thrashes else "overflow the window"
            lone = SetAside(counted[at], f"It alone would {harm} at {format_tokens(thresholds[best])}.")
            rest = _advice_for([*counted[:at], *counted[at + 1 :]], [*set_aside, lone], may_overrule=False)
            return rest._replace(thin=rest.thin or len(counted) == _MANY)
    if may_overrule and len(counted) > _MANY:
        # Where two sessions rule a threshold out, leaving out one would have the other overruled.
        steps += [each for each in choices(evidence, may_harm=1)[1:] if each is not None]
    source = Counter(each.source for each in sessions).most_common(1)[0][0]
    return advice._replace(
        candidates=candidates,
        present=now,
        source=source,
        recommended=None if chosen[0] is None else candidates[chosen[0]],
        thin=len(counted) < FEWEST_SESSIONS or any(abs(step - steps[0]) > 1 for step in steps),
        priced=priced,
        change=_change(counted, priced) if source == "setting" else None,
    )


def _sifted(group: Sequence[ReplayedSession]) -> tuple[list[ReplayedSession], list[SetAside]]:
    """Split a group of sessions into those that count as evidence and those that are set aside, with the reasons."""
    reasons = {each.address: each.set_aside for each in group if each.set_aside}

    def left() -> list[ReplayedSession]:
        return [each for each in group if each.address not in reasons]

    # Tokens sent are a poor stand-in for cost, as most are read from the cache, so a few without a price are left out.
    unpriced = [each for each in left() if not _trials(each).now.costs]
    if len(left()) - len(unpriced) >= FEWEST_SESSIONS:
        reasons |= {each.address: "Its model has no known price." for each in unpriced}
    if needs := {each.address: _room_needed(_trials(each)) for each in left()}:
        typical = median_low(needs.values())
        odd = [each for each in left() if needs[each.address] > _ODD * typical]
        if len(odd) <= _MOST_ODD * len(needs):
            reasons |= {each.address: _oddity(_trials(each), typical) for each in odd}
    return left(), [SetAside(each, reasons[each.address]) for each in group if each.address in reasons]


def _room_needed(session: Trials) -> int:
    """Return the lowest threshold at and above which the session never compacts again and again."""
    harmed = [at for at, trial in enumerate(session.tried) if trial.thrashes]
    above = session.tried[harmed[-1] + 1 if harmed else 0 :]
    return above[0].threshold if above else _ODD * session.window


def _oddity(session: Trials, typical: int) -> str:
    highest = max((trial.threshold for trial in session.tried if trial.thrashes), default=0)
    if not highest:
        return "Its window is far larger than that of the other sessions."
    return (
        f"It starts with {format_tokens(session.start)} and would compact again and again even at "
        f"{format_tokens(highest)}, where {format_tokens(typical)} is enough for most."
    )


def _harms(trial: Trial, now: Trial) -> bool:
    """Return whether a threshold makes a session compact again and again, or overflow more often than it does now.

    A session whose own threshold stays the same is not harmed, however badly it does there.
    """
    return trial.threshold != now.threshold and (trial.thrashes or trial.overflows > now.overflows)


def _harm(candidate: CandidateThreshold, now: CandidateThreshold) -> str:
    harmed = [trial for trial, before in zip(candidate.trials, now.trials, strict=True) if _harms(trial, before)]
    if thrashing := sum(trial.thrashes for trial in harmed):
        return f"In {plural(thrashing, 'session')} the agent would compact again and again."
    return f"{plural(len(harmed), 'session')} would overflow the window." if harmed else ""


def _obstacle(threshold: int, setting: AgentSetting | None, smallest_window: int) -> str:
    """Return why the agent cannot safely be set to this threshold, or an empty text if it can."""
    if setting and abs(setting.tokens - threshold) > threshold * ALIKE:
        return f"The nearest that the agent can safely be set to is {format_tokens(setting.tokens)}."
    if setting and setting.needs_window > smallest_window:
        return f"Your model with a {format_tokens(smallest_window)} window would compact again and again."
    return ""


def _change(counted: Sequence[ReplayedSession], priced: bool) -> SettingChange | None:
    """Return the figures from before and after the user set the present threshold, or None if no change shows.

    The setting is taken to date from after the last session that grew well beyond it. It has taken effect if the agent
    compacted a later session.
    """
    dated = sorted(((each.entry.item.modified, at) for at, each in enumerate(counted) if each.entry))
    sessions = [_trials(counted[at]) for _, at in dated]
    outgrew = [at for at, each in enumerate(sessions) if each.recorded.threshold > _OVERSHOOT * each.present]
    if not outgrew or not any(each.compacted_itself for each in sessions[outgrew[-1] + 1 :]):
        return None

    def period(some: Sequence[Trials]) -> SettingPeriod:
        cost = sum(each.recorded.spent(priced)[0] for each in some)
        compactions = sum(each.recorded.compactions[0] for each in some)
        return SettingPeriod(len(some), sum(each.calls for each in some), cost, compactions)

    return SettingChange(period(sessions[: outgrew[-1] + 1]), period(sessions[outgrew[-1] + 1 :]))


def _trials(session: ReplayedSession) -> Trials:
    assert session.trials, "A session without trials is always set aside."
    return session.trials


def _span(cases: Floats) -> Span:
    return Span(float(cases[0]), float(cases.min()), float(cases.max()))
