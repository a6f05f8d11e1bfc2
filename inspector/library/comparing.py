"""This module compares our own compaction at one setting with the agent's summary, on the sessions of an `Advice`."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from inspector.context.ledger import Ledger
from inspector.document.loading import load
from inspector.library.advice import Advice
from inspector.library.collection import Unreadable, figured
from inspector.library.replays import ReplayedSession
from inspector.model.errors import Progress
from inspector.model.session import Address
from inspector.replay.assumptions import Assumptions
from inspector.replay.ladder import replay
from inspector.replay.policy import Policy
from inspector.replay.results import ReplayEvaluator
from inspector.replay.session_policy import beside_agents_summary
from inspector.replay.trials import Trial, Trials, trial_of, trials_of
from inspector.text.numbers import format_money, format_tokens
from inspector.text.wording import plural
from inspector.tokens.windows import Window, window_of

_EFFORT = 12


class PolicyTrial(Struct, frozen=True, array_like=True):
    """A `PolicyTrial` holds the figures of one session replayed with our compaction, under the expected assumptions."""

    trial: Trial
    fits: int
    renewed: Trials | None
    """If the session has grown since the advice was made, `renewed` has its other figures at the same length."""


class ComparedSession(NamedTuple):
    """A `ComparedSession` is one session as it is compacted now, by the agent at a threshold, and by our policy."""

    session: ReplayedSession
    now: Trial
    summary: Trial
    ours: Trial
    fits: int
    used: float
    """`used` counts the things that the agent took from earlier messages, of which a trial loses some."""


class Totals(NamedTuple):
    """`Totals` are the figures of one way to compact, added up over the compared sessions."""

    cost: float
    """The cost is in US dollars, or in tokens sent if the comparison is not priced."""
    loss: float
    compactions: int


class Comparison(NamedTuple):
    """A `Comparison` has the sessions that have been replayed so far. Each of its figures is for just those."""

    agent: str
    threshold: int
    priced: bool
    wanted: int
    """`wanted` is how many sessions there are to replay in all."""
    sessions: tuple[ComparedSession, ...] = ()
    failed: int = 0

    @property
    def is_whole(self) -> bool:
        return len(self.sessions) + self.failed == self.wanted

    @property
    def now(self) -> Totals:
        return self._totals([each.now for each in self.sessions])

    @property
    def summary(self) -> Totals:
        return self._totals([each.summary for each in self.sessions])

    @property
    def ours(self) -> Totals:
        return self._totals([each.ours for each in self.sessions])

    @property
    def fallbacks(self) -> int:
        """Return how many times our policy fell back on the agent's own summary."""
        return self.ours.compactions - sum(each.fits for each in self.sessions)

    def _totals(self, trials: Sequence[Trial]) -> Totals:
        return Totals(
            sum(trial.spent(self.priced)[0] for trial in trials),
            sum(trial.lost[0] for trial in trials) / max(1, sum(each.used for each in self.sessions)),
            sum(trial.compactions[0] for trial in trials),
        )

    def amount(self, cost: float) -> str:
        return format_money(cost) if self.priced else f"~{format_tokens(round(cost))}"

    @property
    def costs_more(self) -> bool:
        return percent_more(self.ours.cost, min(self.summary.cost, self.now.cost)) > 0

    @property
    def verdict(self) -> str:
        """Return a sentence that compares the cost of our compaction with the agent's summary and with the present."""
        at, verb = format_tokens(self.threshold), "costs" if self.priced else "sends"
        against_summary, against_now = (more_or_less(self.ours.cost, each.cost) for each in (self.summary, self.now))
        return f"At {at}, our compaction {verb} {against_summary} {self.agent}'s summary, and {against_now} now."

    @property
    def scope(self) -> str:
        """Return a sentence that says how many sessions the figures cover."""
        count = len(self.sessions)
        if not self.is_whole:
            return f"So far this is only the newest {count:,} of {plural(self.wanted, 'session')}."
        failed = f" Another {self.failed:,} could not be replayed." if self.failed else ""
        return f"Replayed on {plural(count, 'session')}.{failed}"

    @property
    def warning(self) -> str:
        """Return a warning if our policy would compact repeatedly or overflow the window, or else an empty text."""
        if thrashing := sum(each.ours.thrashes for each in self.sessions):
            return f"In {plural(thrashing, 'session')} it would compact again and again, every few calls."
        overflowing = sum(each.ours.overflows > each.now.overflows for each in self.sessions)
        return f"{plural(overflowing, 'session')} would overflow the window." if overflowing else ""


def percent_more(cost: float, other: float) -> int:
    """Return how much `cost` is above `other`, as a whole percentage. It is negative if `cost` is the lower."""
    return round(100 * (cost / other - 1)) if other else 0


def more_or_less(cost: float, other: float) -> str:
    """Return words such as "12% more than", for a sentence that compares `cost` with `other`."""
    more = percent_more(cost, other)
    return f"{abs(more)}% {'more' if more > 0 else 'less'} than" if more else "the same as"


def comparisons(
    advice: Advice, threshold: int, policy: Policy, progress: Progress, opened: tuple[Ledger, Window] | None = None
) -> Generator[Comparison, None, None]:
    """Replay the advice's sessions under a policy, newest first, and yield the comparison as it grows.

    If the advice is that of one open session, `opened` gives it. Closing the generator stops the work.
    """
    so_far = Comparison(advice.agent, threshold, advice.priced, len(advice.sessions))
    with closing(_policy_trials(advice.sessions, policy, progress, opened)) as found:
        for session, result in zip(advice.sessions, found, strict=True):
            if isinstance(result, PolicyTrial) and (trials := result.renewed or session.trials):
                summary = trials.tried[trials.place_of(threshold, advice.window)]
                compared = ComparedSession(session, trials.now, summary, result.trial, result.fits, trials.used)
                so_far = so_far._replace(sessions=(*so_far.sessions, compared))
            else:
                so_far = so_far._replace(failed=so_far.failed + 1)
            yield so_far


def _policy_trials(
    sessions: Sequence[ReplayedSession], policy: Policy, progress: Progress, opened: tuple[Ledger, Window] | None
) -> Generator[PolicyTrial | Unreadable, None, None]:
    calls = {each.address: each.trials.calls for each in sessions if each.trials}
    assumptions = next(each.trials.assumptions for each in sessions if each.trials)
    if opened:
        yield _policy_trial(*opened, policy, assumptions, calls[sessions[0].address], progress)
        return
    given = {each.entry.item: (each.entry.settings_stamp(), policy, assumptions) for each in sessions if each.entry}
    work = partial(_policy_trial_at, policy, assumptions, calls)
    with closing(figured(list(given), PolicyTrial, work, progress, _EFFORT, given.get)) as results:
        yield from (result for _, result in results)


def _policy_trial_at(
    policy: Policy, assumptions: Assumptions, calls: Mapping[Address, int], address: Address, progress: Progress
) -> PolicyTrial:
    ledger = load(address, progress).ledger
    return _policy_trial(ledger, window_of(ledger.session), policy, assumptions, calls[address], progress)


def _policy_trial(
    ledger: Ledger, window: Window, policy: Policy, assumptions: Assumptions, known_calls: int, progress: Progress
) -> PolicyTrial:
    evaluator = ReplayEvaluator(ledger, lambda _: progress(0.0))
    run = replay(evaluator.timeline, beside_agents_summary(policy, ledger, window), window.size, assumptions, progress)
    result = evaluator.result(run)
    trial = trial_of(policy.fit.threshold(window.size), [result], run.series, result.thrashes)
    renewed = trials_of(ledger.session, window, progress, assumptions) if ledger.next_call != known_calls else None
    return PolicyTrial(trial, result.fits, renewed)
