"""This module replays one session at each candidate threshold, and at its present one, for the threshold advice.

Only the figures of each replay are kept.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from inspector.context.ledger import Ledger
from inspector.formats.format import AgentSetting, Reach
from inspector.formats.registry import format_named, users_setting
from inspector.model.errors import Progress, no_progress
from inspector.model.session import Action, Session
from inspector.replay.agent_settings import agent_setting
from inspector.replay.assumptions import Assumptions
from inspector.replay.ladder import replay
from inspector.replay.policy import Policy
from inspector.replay.results import ReplayEvaluator, Result
from inspector.replay.session_policy import ThresholdSource, default_policy, session_policy, threshold_source
from inspector.replay.settings import with_trigger
from inspector.replay.thrashing import lowest_safe_threshold, lowest_tried
from inspector.text.numbers import format_tokens
from inspector.tokens.counts import count_session, counts_from_length
from inspector.tokens.tally import Tally
from inspector.tokens.timing import Ints
from inspector.tokens.windows import Window

_SMALL_STEPS = (1, 2, 4, 6, 8, 10, 12, 16, 20, 25, 30, 40)
_STEPS = (*_SMALL_STEPS, 50, 60, 80, 100, 120, 140, 160, 200, 250, 300, 400, 500, 600, 800, 1000, 1500)
"""`_STEPS` lists the candidate thresholds in thousands of tokens. Every window uses the same ones, so that the
figures of sessions with different windows can be added up.
"""
_HIGHEST_SHARE = 0.95
_LARGEST_START = 150_000
"""No system prompt reaches `_LARGEST_START` tokens, so a file whose first call does has lost its beginning."""
CURVE_POINTS = 64


class Trial(NamedTuple):
    """A `Trial` holds the figures of one session under one threshold.

    Each triple gives a figure under the expected assumptions, then under the mildest, then under the harshest. If the
    session thrashes at a threshold that is not its present one, that rules the threshold out, so only the expected
    assumptions are replayed and each triple repeats their figure.
    """

    threshold: int
    """`threshold` is where this session is compacted. A small window may bring that below the candidate."""
    costs: tuple[float, ...] | None
    """`costs` is a triple of the session's cost in US dollars, or None if the model has no price."""
    sent: tuple[int, ...]
    """`sent` is a triple of the input tokens of all calls."""
    lost: tuple[float, ...]
    """`lost` is a triple of how many of the uses in `Trials.used` had been cut before they were needed."""
    compactions: tuple[int, ...]
    """`compactions` is a triple of the number of compactions."""
    overflows: int
    thrashes: bool
    curve: tuple[int, ...]
    """`curve` gives the context's largest size in each of up to `CURVE_POINTS` equal stretches of the calls."""

    def spent(self, priced: bool) -> Sequence[float]:
        """Return the triple of costs if the advice is `priced`, and otherwise that of the tokens sent."""
        return self.costs if priced and self.costs else self.sent


class Trials(Struct, frozen=True, array_like=True):
    """`Trials` holds the figures of one session at every candidate threshold, for the threshold advice."""

    window: int
    reach: Reach
    """`reach` says which other sessions are affected by the setting that moves this session's threshold."""
    calls: int
    start: int
    """`start` counts the tokens that no compaction can remove, which are normally the system prompt and the tools."""
    used: float
    """`used` counts the names and lines that the agent's tool calls took from earlier messages."""
    tried: tuple[Trial, ...]
    """`tried` holds a trial for each candidate threshold, in rising order up to the highest that the agent can use."""
    settings: tuple[AgentSetting | None, ...]
    """`settings` holds, for each trial in `tried`, the agent's setting that gives its threshold, if there is one."""
    now: Trial
    """`now` is the trial of the way that the user compacts at present."""
    present: int
    """`present` is the threshold at which the agent now compacts this session."""
    source: ThresholdSource
    by_hand: bool
    """`by_hand` is true if the user compacted this session manually. `now` then holds the recorded figures."""
    recorded: Trial
    """`recorded` holds the figures of the session as it really ran, with its largest context as `threshold`."""
    compacted_itself: bool
    assumptions: Assumptions
    left: int = 0
    """`left` counts the new tokens that a compaction is expected to leave: its summary, and what the agent puts
    back.
    """
    settings_file: str = ""
    """`settings_file` is the file that sets this session's threshold, if that overrides the user's own."""

    @property
    def set_aside(self) -> str:
        """Return the reason to leave this session out of the threshold advice, or "" if there is none."""
        if self.start < min(_LARGEST_START, self.tried[-1].threshold):
            return ""
        return (
            f"Its first call already held {format_tokens(self.start)}, so the file seems to start in mid-conversation."
        )

    def place_of(self, tokens: int, window: int) -> int:
        """Return the index of the trial nearest to a setting that compacts at `tokens` in a window of `window`."""
        threshold = tokens * self.window / window if self.reach == "share" else tokens
        return min(range(len(self.tried)), key=lambda at: abs(self.tried[at].threshold - threshold))


def candidates_for(window: int) -> list[int]:
    """Return the candidate thresholds, in tokens, that are tried in a window of this size."""
    lowest, highest = lowest_tried(window), _HIGHEST_SHARE * window
    return [step * 1000 for step in _STEPS if lowest <= step * 1000 <= highest] or [max(1, round(highest))]


def policy_at(ledger: Ledger, window: Window, threshold: int) -> Policy:
    """Return the default policy of the session's agent, changed to compress at `threshold` tokens."""
    return with_trigger(default_policy(ledger, window), "compress", threshold / window.size)


def trials_of(
    session: Session, window: Window, progress: Progress = no_progress, assumptions: Assumptions | None = None
) -> Trials:
    """Replay a session at each candidate threshold. If it reports its usage, its rows are sized without a tokenizer."""
    counts = counts_from_length(session) if session.peak_tokens else count_session(Tally.guess(session))
    ledger, size, assumptions = Ledger(session, counts), window.size, assumptions or Assumptions()
    evaluator = ReplayEvaluator(ledger, lambda share: progress(share / 2))
    its_format, usual = format_named(session.format), default_policy(ledger, window)
    reach: Reach = its_format.setting_reach if its_format.setting else "model"
    latest = max(usual.compress.threshold(size), 0 if reach == "size" else round(_HIGHEST_SHARE * size))
    thresholds = [*(threshold for threshold in candidates_for(size) if threshold < latest), latest]
    policies = [policy_at(ledger, window, threshold) for threshold in thresholds]
    lowest, cases = lowest_safe_threshold(ledger.counts.overhead, usual, assumptions), _cases(assumptions)
    own, source = session_policy(ledger, window), threshold_source(ledger, window)
    present = own.compress.threshold(size)
    untouched: Trial | None = None

    def trial(policy: Policy, done: float) -> Trial:
        nonlocal untouched
        threshold = policy.compress.threshold(size)
        if untouched and untouched.threshold <= threshold:
            return untouched._replace(threshold=threshold, thrashes=threshold < lowest)
        first = replay(evaluator.timeline, policy, size, cases[0], lambda _: progress(done))
        results = [evaluator.result(first)] * len(cases)
        thrashes = threshold < lowest or results[0].thrashes
        if first.reached_a_threshold and (threshold == present or not thrashes):
            runs = (replay(evaluator.timeline, policy, size, case, lambda _: progress(done)) for case in cases[1:])
            results[1:] = map(evaluator.result, runs)
        found = trial_of(threshold, results, first.series, thrashes)
        # A threshold that was never reached gives the same figures as every higher one.
        untouched = untouched if first.reached_a_threshold else found
        return found

    tried = tuple(trial(policy, 0.5 + at / len(policies) / 2) for at, policy in enumerate(policies))
    series = ledger.totals[:-1]
    recorded = trial_of(int(series.max(initial=0)), [evaluator.recorded(size, case) for case in cases], series, False)
    summaries = [cut for cut in evaluator.timeline.taken_out if cut.action is Action.COMPRESS]
    # No policy describes a user who compacts manually, unless a setting has since taken over from them.
    by_hand = any(not cut.automatic for cut in summaries) and (source != "setting" or recorded.threshold <= present)
    return Trials(
        window=size,
        reach=reach,
        calls=len(series),
        start=ledger.counts.overhead,
        used=evaluator.recorded(size, assumptions).loss.used,
        tried=tried,
        settings=tuple(agent_setting(ledger, policy, size, assumptions) for policy in policies),
        now=recorded._replace(threshold=present) if by_hand else trial(own, 1.0),
        present=present,
        source=source,
        by_hand=by_hand,
        recorded=recorded,
        compacted_itself=any(cut.automatic for cut in summaries),
        assumptions=assumptions,
        left=assumptions.summary + assumptions.put_back_under(usual),
        settings_file=setting.file if (setting := users_setting(ledger.session, size)) else "",
    )


def _cases(assumed: Assumptions) -> list[Assumptions]:
    mildest = structs.replace(assumed, summary=assumed.summary_low, reread=assumed.reread_low)
    return [assumed, mildest, structs.replace(assumed, summary=assumed.summary_high, reread=assumed.reread_high)]


def trial_of(threshold: int, results: Sequence[Result], series: Ints, thrashes: bool) -> Trial:
    costs = tuple(float(result.cost) for result in results if result.cost is not None)
    steps = np.array_split(series, min(len(series), CURVE_POINTS)) if len(series) else []
    return Trial(
        threshold,
        costs if len(costs) == len(results) else None,
        tuple(result.charges.sent for result in results),
        tuple(float(result.loss.lost) for result in results),
        tuple(result.compactions for result in results),
        max(result.overflows for result in results),
        bool(thrashes),
        tuple(int(step.max()) for step in steps),
    )
