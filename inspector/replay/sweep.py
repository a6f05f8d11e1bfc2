"""This module runs a sweep, which replays sessions at many thresholds of one stage and recommends the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inspector.model.errors import InspectorError, Progress, no_progress
from inspector.replay.assumptions import Assumptions
from inspector.replay.policy import Policy, stage_verb
from inspector.replay.results import ReplayEvaluator, Result
from inspector.replay.settings import with_trigger
from inspector.replay.table import percent
from inspector.replay.thrashing import lowest_safe_threshold, lowest_tried
from inspector.text.numbers import format_tokens
from inspector.tokens.timing import Floats

ALIKE = 0.05
"""Costs within the share `ALIKE` of each other count as equal, because the assumptions are no more exact than that."""


class Subject(NamedTuple):
    evaluator: ReplayEvaluator
    window: int


@dataclass(frozen=True, eq=False)
class Sweep:
    """A `Sweep` holds the cost and the loss at each threshold that was tried, and chooses the best threshold.

    Its arrays are indexed by threshold, and then by case of the assumptions, with the expected case first.
    """

    stage: str
    window: int
    """`window` is the context window in tokens. Each threshold in `shares` is a share of it."""
    shares: tuple[float, ...]
    priced: bool
    """`priced` is true if `costs` holds US dollars, and false if it holds the tokens sent."""
    costs: Floats
    losses: Floats
    overflows: Floats
    edits: Floats
    thrashing: Floats
    """`thrashing` counts the sessions in which the agent would compact again and again."""

    def threshold(self, at: int) -> int:
        return round(self.shares[at] * self.window)

    def thrashes(self, at: int) -> bool:
        return bool(self.thrashing[at, 0])

    @cached_property
    def safe(self) -> list[int]:
        """Return the indexes of the thresholds with the fewest overflows, among those that do not thrash."""
        worst = {at: self.overflows[at].max() for at in range(len(self.shares)) if not self.thrashes(at)}
        return [at for at, overflows in worst.items() if overflows == min(worst.values())]

    @property
    def idle(self) -> bool:
        """Return whether no threshold led to any edit."""
        return not self.edits.any()

    @cached_property
    def flat(self) -> bool:
        """Return whether the safe thresholds all cost about the same."""
        costs = self.costs[self.safe, 0]
        return len(costs) > 1 and bool(costs.max() <= costs.min() * (1 + ALIKE))

    @cached_property
    def best(self) -> int | None:
        """Return the index of the safe threshold with the lowest sum of cost and loss, or None if none can be chosen.

        Both figures are averaged over the assumptions, and a percentage point of loss weighs as much as 1% of cost. The
        highest threshold wins a tie.
        """
        if self.idle or not self.safe:
            return None
        costs = self.costs.mean(axis=1)
        extra = costs / max(costs[self.safe].min(), 1e-12) * (not self.flat)
        scores = (extra + self.losses.mean(axis=1)).round(3).tolist()
        return min((at for at in reversed(self.safe) if not self._outdone(at)), key=scores.__getitem__)

    def _outdone(self, at: int) -> bool:
        """Return whether another safe threshold both costs less and loses less in the expected case, which is shown."""
        return bool(
            ((self.costs[self.safe, 0] < self.costs[at, 0]) & (self.losses[self.safe, 0] < self.losses[at, 0])).any()
        )

    @property
    def recommended(self) -> float | None:
        return None if self.best is None else self.shares[self.best]

    @property
    def at_edge(self) -> bool:
        """Return whether the best threshold is the lowest or highest tried, so that a better one may lie beyond it."""
        return self.best in (0, len(self.shares) - 1)

    @property
    def verdict(self) -> str:
        if self.idle:
            lowest = f"{stage_verb(self.stage)} at {format_tokens(self.threshold(0))}"
            return f"The curve is flat: nothing is ever cut, even if you {lowest}."
        if self.best is None:
            return "No threshold is safe: at each of them the agent would compact again and again."
        what = "the cost" if self.priced else "the tokens sent"
        choice = (
            f"{stage_verb(self.stage)} at {format_tokens(self.threshold(self.best))} ({self.shares[self.best]:.0%})"
        )
        if self.flat:
            flat = f"The curve is flat: the threshold changes {what} by under {ALIKE:.0%}."
            return " ".join([flat, f"Least is lost if you {choice}.", *self._caveats(self.best)])
        extra = self.costs[self.best, 0] / self.costs[self.safe, 0].min() - 1
        standing = "at the lowest" if extra < 0.005 else f"{extra:.0%} above the lowest"
        loss = f"{percent(self.losses[self.best, 0])} of what was needed later would be lost"
        return " ".join([f"Recommended: {choice}. That puts {what} {standing}, and {loss}.", *self._caveats(self.best)])

    def _caveats(self, best: int) -> Iterator[str]:
        if self.at_edge:
            yield f"It is the {'highest' if best else 'lowest'} threshold tried, so the best may lie beyond it."
        elif self.thrashes(best - 1):
            yield "Any lower, the agent would compact again and again."
        if self.overflows[self.safe].max(axis=1).min():
            yield "Every threshold overflows the window."


def sweep(
    subjects: Sequence[Subject],
    policy: Policy,
    assumptions: Assumptions,
    stage: str = "compress",
    progress: Progress = no_progress,
) -> Sweep:
    """Replay the sessions at each threshold of one stage, and add up their figures.

    An agent's setting is one size for all its sessions, so every session is tried at the same sizes. These are shares
    of the first session's window, unless the policy sets a window.
    """
    window = policy.window_for(subjects[0].window)
    if not window:
        raise InspectorError("A window of 0 turns automatic compaction off, so there is no threshold to sweep.")
    shares, grid = shares_of(window), list[list[tuple[Result, ...]]]()

    def report(_: float) -> None:
        progress(len(grid) / len(shares))

    for share in shares:
        tried = [_with_threshold(policy, stage, share, window, policy.window_for(each.window)) for each in subjects]
        outlooks = [
            each.evaluator.outlook(one, each.window, assumptions, report)
            for one, each in zip(tried, subjects, strict=True)
        ]
        grid.append(list(zip(*(outlook.cases for outlook in outlooks), strict=True)))
    priced = all(result.cost is not None for result in grid[0][0])
    figures = np.array([[_added_up(results, priced) for results in cases] for cases in grid], dtype=np.float64)
    if stage != "clear":
        overhead = max(each.evaluator.timeline.recorded.counts.overhead for each in subjects)
        lowest = lowest_safe_threshold(overhead, policy if stage == "compress" else Policy(), assumptions)
        figures[np.array(shares) * window < lowest, :, -1] = len(subjects)
    return Sweep(stage, window, shares, priced, *np.moveaxis(figures, 2, 0))


def shares_of(window: int) -> tuple[float, ...]:
    """Return the thresholds that a sweep tries, as shares of the window. A large window starts at a lower share."""
    shares = (points / 100 for points in range(5, 100, 5))
    return tuple(share for share in shares if share * window >= lowest_tried(window))


def _with_threshold(policy: Policy, stage: str, share: float, window: int, own_window: int) -> Policy:
    """Return the policy with a stage's threshold at `share` of `window`, for a session whose window is `own_window`.

    A session whose window is too small for that size is compacted at the highest share that a sweep tries.
    """
    return with_trigger(policy, stage, share if own_window == window else min(share * window / own_window, 0.95))


def _added_up(results: Sequence[Result], priced: bool) -> tuple[float, ...]:
    return (
        sum((result.cost or 0) if priced else result.charges.sent for result in results),
        sum(result.loss.lost for result in results) / max(1, sum(result.loss.used for result in results)),
        sum(result.overflows for result in results),
        sum(result.compactions + result.other_edits for result in results),
        sum(result.thrashes for result in results),
    )
