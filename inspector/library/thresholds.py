"""Which threshold suits all of a user's sessions, for each agent and window."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from inspector.document.loading import load
from inspector.formats.format import AgentSetting
from inspector.library.collection import Unreadable, figured
from inspector.library.overview import Entry
from inspector.model.errors import Progress, no_progress
from inspector.model.session import Action, Address
from inspector.replay.agent_settings import agent_setting
from inspector.replay.assumptions import Assumptions
from inspector.replay.results import ReplayEvaluator, Result
from inspector.replay.session_policy import session_policy
from inspector.replay.settings import with_trigger
from inspector.replay.sweep import ALIKE, shares_of
from inspector.replay.table import percent
from inspector.replay.thrashing import lowest_safe_line
from inspector.text.numbers import format_tokens
from inspector.text.wording import plural
from inspector.tokens.timing import Floats
from inspector.tokens.windows import window_of

FEWEST_SESSIONS = 8
MOST_SESSIONS = 100
"""More than the newest hundred would take long to replay, and say little more."""
_EFFORT = 6
_RESAMPLES = 400
COST, SENT, LOST, USED, OVERFLOWS, THRASHES = range(6)


class Curve(Struct, array_like=True):
    """One session replayed at each of `shares_of` its window, and last as its user compacts now."""

    habit: int
    figures: list[list[tuple[float, ...]]]
    """For each threshold and each case of the assumptions, the expected one first. A cost of -1 is unknown."""
    settings: list[AgentSetting | None]


class Advice(NamedTuple):
    agent: str
    window: int
    sessions: list[Entry]
    """Those that it rests on: long enough for a threshold to matter."""
    verdict: str
    """`change`, `no_gain` or `too_few`."""
    habit: int = 0
    line: int | None = None
    gain: tuple[float, float, float] | None = None
    """The share of the cost saved: expected, low and high."""
    losses: tuple[float, float] | None = None
    """The share of what was needed later that would be gone: now, and at the line."""
    priced: bool = True
    setting: AgentSetting | None = None
    costs: Mapping[int, float] = {}
    """At each safe threshold, as a multiple of the present cost."""

    @property
    def subject(self) -> str:
        return f"{self.agent}, {format_tokens(self.window)} window"

    @property
    def headline(self) -> str:
        if self.line:
            return f"Compact at {format_tokens(self.line)}"
        return "Too few sessions" if self.verdict == "too_few" else f"Stay at {format_tokens(self.habit)}"

    @property
    def reason(self) -> str:
        count = plural(len(self.sessions), "long session")
        if self.verdict == "too_few":
            return f"Advice takes {FEWEST_SESSIONS} long sessions, and so far you have {len(self.sessions) or 'none'}."
        if not (self.gain and self.losses):
            return f"On {count}, no other threshold saves clearly more than it loses."
        (_, low, high), (now, then) = self.gain, map(percent, self.losses)
        what = "the cost" if self.priced else "the tokens sent"
        return (
            f"Saves {low:.0%} to {high:.0%} of {what} against your {format_tokens(self.habit)}, judged on {count}. "
            f"Of what the agent needed later, up to {then} is lost (now {now})."
        )


def advise(entries: Sequence[Entry], progress: Progress = no_progress) -> list[Advice]:
    """The advice that rests on the most sessions comes first. A window with no long session is left out."""
    groups = curves_of(entries, progress)
    smallest = {agent: min(window for other, window in groups if other == agent) for agent, _ in groups}
    advice = (advice_from(agent, window, curves, smallest[agent]) for (agent, window), curves in groups.items())
    ranked = sorted(advice, key=lambda each: (each.verdict == "too_few", -len(each.sessions), each.subject))
    return [each for each in ranked if each.sessions] or ranked[:1]


def curves_of(entries: Sequence[Entry], progress: Progress) -> dict[tuple[str, int], list[tuple[Entry, Curve]]]:
    """By agent and window. A copy that mostly repeats another session is no further evidence."""
    groups: dict[tuple[str, int], list[tuple[Entry, Curve]]] = defaultdict(list)
    chosen: dict[tuple[str, int], list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.item.modified):
        groups.setdefault((entry.agent, entry.window), [])
        if not entry.is_copy and entry.own >= 0.5 and entry.peak >= shares_of(entry.window)[0] * entry.window:
            chosen[entry.agent, entry.window].append(entry)
    long = {entry.item: entry for group in chosen.values() for entry in group[-MOST_SESSIONS:]}
    for item, curve in figured(list(long), Curve, _replayed, progress, _EFFORT):
        entry = long[item]
        if not isinstance(curve, Unreadable) and len(curve.settings) == len(shares_of(entry.window)):
            groups[entry.agent, entry.window].append((entry, curve))
    return groups


def advice_from(agent: str, window: int, curves: Sequence[tuple[Entry, Curve]], smallest_window: int) -> Advice:
    """A point of loss weighs like 1% of cost, as in a sweep. The gain must hold in 95% of resamples of the sessions.

    `smallest_window` is that of any session of this agent, as one setting may hold for all the models that it runs.
    """
    # Tokens sent are a poor stand-in for cost, as most are read from the cache, so a few without a price are left out.
    with_price = [(entry, curve) for entry, curve in curves if curve.figures[0][0][COST] >= 0]
    curves = with_price if len(with_price) >= FEWEST_SESSIONS else curves
    advice = Advice(agent, window, [entry for entry, _ in curves], "too_few")
    if len(curves) < FEWEST_SESSIONS:
        return advice
    figures, priced = figures_of([curve for _, curve in curves])
    total = figures.sum(axis=0)
    advice = advice._replace(verdict="no_gain", habit=int(np.median([curve.habit for _, curve in curves])))
    lines, settings = [round(share * window) for share in shares_of(window)], curves[-1][1].settings
    settable = [
        not setting or (abs(setting.tokens - line) <= line * ALIKE and setting.needs_window <= smallest_window)
        for line, setting in zip(lines, settings, strict=True)
    ]
    calm = total[:-1, 0, THRASHES] == 0
    safe = calm & settable & (total[:-1, :, OVERFLOWS].max(axis=1) <= total[-1, :, OVERFLOWS].max())
    gains, extra_losses = against_habit(total)
    costs = {line: 1 - float(gains[at, 0]) for at, line in enumerate(lines) if safe[at]}
    advice = advice._replace(priced=priced, costs=costs)
    best = int(np.where(safe, (gains - extra_losses).mean(axis=-1), -np.inf).argmax())
    draws = np.random.default_rng(0).multinomial(len(curves), [1 / len(curves)] * len(curves), _RESAMPLES)
    drawn_gains, drawn_losses = against_habit(np.tensordot(draws, figures[:, [best, -1]], axes=1))
    holds = np.quantile((drawn_gains - drawn_losses).mean(axis=-1), 0.05) > 0
    if not (safe[best] and holds and gains[best, 0] >= ALIKE):
        return advice
    low, high = np.quantile(drawn_gains, [0.05, 0.95]).tolist()
    now, then = (total[[-1, best], 0, LOST] / max(total[-1, 0, USED], 1)).tolist()
    return advice._replace(
        verdict="change",
        line=lines[best],
        gain=(float(gains[best, 0]), low, high),
        losses=(now, then),
        setting=settings[best],
    )


def figures_of(curves: Sequence[Curve]) -> tuple[Floats, bool]:
    """By session, threshold, case and figure. Unless all have a price, the tokens sent stand in for the cost."""
    figures = np.array([curve.figures for curve in curves])
    if not (priced := bool((figures[..., COST] >= 0).all())):
        figures[..., COST] = figures[..., SENT]
    return figures, priced


def against_habit(total: Floats) -> tuple[Floats, Floats]:
    """For each threshold and case: the share of the cost saved, and the further share lost of what was needed."""
    tried, habit = total[..., :-1, :, :], total[..., -1:, :, :]
    gains = 1 - tried[..., COST] / np.maximum(habit[..., COST], 1e-9)
    return gains, (tried[..., LOST] - habit[..., LOST]) / np.maximum(habit[..., USED], 1)


def _replayed(address: Address, progress: Progress) -> Curve:
    ledger, assumptions = load(address, progress).ledger, Assumptions()
    evaluator, window = ReplayEvaluator(ledger, progress), window_of(ledger.session)
    usual, size = session_policy(ledger, window), window.size
    lowest = lowest_safe_line(ledger.counts.overhead, usual, assumptions)
    figures, settings = [], []
    for share in shares_of(size):
        policy = with_trigger(usual, "compress", share)
        cases = evaluator.outlook(policy, size, assumptions, progress).cases
        figures.append([_figures(result, share * size < lowest) for result in cases])
        settings.append(agent_setting(ledger, policy, size, assumptions))
    by_hand = [cut for cut in evaluator.timeline.taken_out if cut.action is Action.COMPRESS and not cut.automatic]
    if by_hand:
        # No policy describes someone who compacts when they see fit, so their habit is what was recorded.
        habit = int(np.median([ledger.totals[max(cut.call - 1, 0)] for cut in by_hand]))
        cases = [evaluator.recorded(size, case) for case in assumptions.cases()]
    else:
        habit, cases = usual.compress.line(size), evaluator.outlook(usual, size, assumptions, progress).cases
    return Curve(habit, [*figures, [_figures(result, False) for result in cases]], settings)


def _figures(result: Result, too_low: bool) -> tuple[float, ...]:
    cost, thrashes = -1 if result.cost is None else result.cost, too_low or result.thrashes
    return tuple(
        map(float, (cost, result.charges.sent, result.loss.lost, result.loss.used, result.overflows, thrashes))
    )
