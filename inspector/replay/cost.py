"""This module computes what a replay costs, in tokens and in dollars.

The recorded usage shows when the prompt cache was warm, and the replay's edits show how much of it they invalidate.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from inspector.replay.assumptions import Assumptions
from inspector.replay.run import Run
from inspector.replay.timeline import Timeline
from inspector.tokens.spending import (
    CACHE_READ,
    OUTPUT,
    Spending,
    Summarising,
    previous,
    sent,
    summarising_usage,
    usage_table,
)
from inspector.tokens.timing import Floats


class Bill(NamedTuple):
    """A `Bill` splits spending by kind, either in tokens or in US dollars.

    The first four fields cover the agent's own calls, and `summaries` covers the calls that write summaries.
    """

    input: float
    output: float
    cache_read: float
    cache_write: float
    summaries: float

    @property
    def total(self) -> float:
        return sum(self)


class Charges(NamedTuple):
    tokens: Bill
    sent: int
    """`sent` is the total of the input tokens of all calls, including those that write summaries."""
    dollars: Bill | None


class Meter:
    """A `Meter` computes the tokens and the cost of one session, as it was recorded or as it was replayed."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        ledger, calls = timeline.recorded, timeline.calls
        self._spending = spending = Spending(ledger.session, ledger.counts.sizes)
        self._recorded = ledger.totals[:-1].astype(np.float64)
        self._nearest = spending.nearest_calls() if calls else np.zeros(0, dtype=np.int64)
        self._usage = spending.usage[: len(self._nearest)]
        # `_modelled` marks the calls whose usage is computed from the size of their context.
        if (reported := ledger.reported[:-1]).any():
            self._modelled, self._written_share = reported, spending.written_share[:calls]
            self._reads = np.minimum(spending.usage[:calls, CACHE_READ], self._recorded)
        else:
            # No call reported its usage, so all are estimated, and the cache is assumed to have stayed warm.
            self._modelled, self._written_share = ~reported, np.ones(calls)
            self._reads = np.minimum(previous(self._recorded), self._recorded)
            self._usage = np.zeros_like(self._usage)

    def recorded(self, assumptions: Assumptions) -> Charges:
        """Return the charges of the session as it really ran, with an estimate for the unreported summarising calls."""
        summaries = self._spending.summaries(self._recorded, assumptions.summary)
        return self._charges(self._recorded, self._reads, previous(self._recorded), summaries, assumptions)

    def replayed(self, run: Run) -> Charges:
        sizes = run.series.astype(np.float64)
        cached = self._cached(previous(sizes))
        intact, summaries = sizes.copy(), []
        for event in run.events:
            intact[event.call] = min(intact[event.call], event.intact)
            if event.summary:
                replaced = event.before - event.after + event.summary
                summaries.append(Summarising(event.call, event.before, replaced, event.summary))
        return self._charges(sizes, np.minimum(cached, intact), cached, summaries, run.assumptions)

    def _cached(self, before: Floats) -> Floats:
        """Estimate how many tokens each replayed call finds in the prompt cache, given the previous call's size.

        The system prompt stays cached longest. Of the rest, a call finds the same share as the recorded call did.
        """
        start = np.minimum(self._reads, self._timeline.ledger.counts.overhead)
        recorded = previous(self._recorded) - start
        cached = np.where(
            recorded > 0, start + (self._reads - start) * (before - start) / np.maximum(recorded, 1), self._reads
        )
        # A cache miss that a recorded compaction caused would not have happened in the replay.
        return np.maximum(np.where(self._timeline.disturbed[:-1] & self._reads.any(), before, cached), 0)

    def _charges(
        self, sizes: Floats, reads: Floats, cached: Floats, summaries: Sequence[Summarising], assumptions: Assumptions
    ) -> Charges:
        spending, own_prices = self._spending, structs.asdict(assumptions.price)
        # A request outside the conversation held about what the nearest call did, so a policy shrinks both alike.
        usage = self._usage * (sizes / np.maximum(self._recorded, 1))[self._nearest, None]
        usage[:, OUTPUT] = self._usage[:, OUTPUT]
        modelled = usage_table(sizes, reads, self._written_share, spending.outputs[: len(sizes)])
        usage[: len(sizes)][self._modelled] = modelled[self._modelled]
        calls, summarising = summarising_usage(summaries, cached * self._reads.any(), assumptions.summary_cached)
        tokens = Bill._make([*usage.sum(axis=0).tolist(), float(summarising.sum())])
        inputs = round(sent(usage).sum() + sent(summarising).sum())
        billed = np.flatnonzero(usage.any(axis=1))
        costs = usage[billed] * spending.rates(billed, sent(usage[billed]), own_prices)
        if not len(billed) or np.isnan(costs).any():
            return Charges(tokens, inputs, None)
        summary_costs = summarising * spending.rates(calls, sent(summarising), own_prices)
        return Charges(tokens, inputs, Bill._make([*costs.sum(axis=0).tolist(), float(np.nansum(summary_costs))]))
