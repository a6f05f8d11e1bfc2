"""What a run costs. The recorded usage says when the cache was warm; a run's edits say how much of it they void."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inspector.model.message import Kind
from inspector.model.session import Action, Author, Session
from inspector.replay.assumptions import Assumptions, Overrides
from inspector.replay.run import Run
from inspector.replay.timeline import Timeline
from inspector.tokens.prices import MILLION, Prices, Tier, terms_of, tiers_for
from inspector.tokens.timing import Floats, Ints


class Bill(NamedTuple):
    """In tokens or in US dollars. The first four are those of the agent's own calls."""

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
    """The input of every call, summarising ones included."""
    dollars: Bill | None


class _Summarising(NamedTuple):
    call: int
    before: int
    replaced: int
    written: int


class Meter:
    """Prices the runs of one session."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        ledger = timeline.recorded
        calls = ledger.session.calls
        self._recorded = ledger.totals[:-1].astype(np.float64)
        measured = ledger.reported[:-1]
        # Among calls that report their usage, one that reports none was refused or cut off, and cost nothing.
        doubted = np.array([bool(call.doubted) for call in calls], dtype=np.bool_)
        self._billed = measured | doubted if measured.any() else ~measured
        reads = np.array([call.cache_read for call in calls], dtype=np.float64)
        writes = np.array([call.cache_write for call in calls], dtype=np.float64)
        self._reads = np.minimum(reads if measured.any() else _before(self._recorded), self._recorded)
        missed = np.maximum(self._recorded - self._reads, 1)
        self._written_share = np.minimum(writes / missed, 1) if measured.any() else np.ones(len(calls))
        self._outputs = self._outputs_of_replies()
        self._discarded = _discarded(ledger.session)
        self._hour_share = _hour_shares(writes, np.array([call.cache_write_1h for call in calls], dtype=np.float64))
        terms = [terms_of(ledger.session, call) for call in calls]
        listed = {each: tiers_for(each) for each in set(terms)}
        tariffs = {tiers: number for number, tiers in enumerate(set(listed.values()))}
        numbers = np.array([tariffs[listed[each]] for each in terms])
        self._calls_at = {tiers: numbers == number for tiers, number in tariffs.items()}

    def _outputs_of_replies(self) -> Floats:
        """Some agents log the output count before the reply has streamed in; then the reply's own size is nearer."""
        ledger = self._timeline.recorded
        session, replies = ledger.session, dict[str, int]()
        for message, size in zip(session.messages, ledger.counts.sizes.tolist(), strict=True):
            if message.response and message.kind is not Kind.TOOL_RESULT:
                replies[message.response] = replies.get(message.response, 0) + size
        firsts = [
            session.messages[call.row].response if call.row < len(session.messages) else "" for call in session.calls
        ]
        sizes = np.array([replies.get(response, 0) for response in firsts], dtype=np.float64)
        reported = np.array([call.output for call in session.calls], dtype=np.float64)
        return np.where(reported < sizes / 2, sizes, reported)

    def recorded(self, assumptions: Assumptions) -> Charges:
        """The usage as reported, and an estimate of the summarising calls, which agents leave out of it."""
        ledger, summaries = self._timeline.recorded, []
        for cut in self._timeline.taken_out:
            if cut.action is Action.COMPRESS and cut.author is Author.AGENT and 0 < cut.call < ledger.next_call:
                sizes = ledger.counts.sizes
                written = assumptions.summary if cut.divider is None else int(sizes[cut.divider])
                before = cut.tokens_before or int(ledger.totals[cut.call - 1])
                summaries.append(_Summarising(cut.call, before, int(sizes[list(cut.rows)].sum()), written))
        return self._charges(self._recorded, self._reads, _before(self._recorded), summaries, assumptions)

    def replayed(self, run: Run) -> Charges:
        sizes = run.series.astype(np.float64)
        cached = self._cached(_before(sizes))
        intact, summaries = sizes.copy(), []
        for event in run.events:
            intact[event.call] = min(intact[event.call], event.intact)
            if event.summary:
                replaced = event.before - event.after + event.summary
                summaries.append(_Summarising(event.call, event.before, replaced, event.summary))
        return self._charges(sizes, np.minimum(cached, intact), cached, summaries, run.assumptions)

    def _cached(self, previous: Floats) -> Floats:
        """The share of the previous call that was really read, beyond the system prompt, which stays warm longest."""
        start = np.minimum(self._reads, self._timeline.ledger.counts.overhead)
        recorded = _before(self._recorded) - start
        cached = np.where(
            recorded > 0, start + (self._reads - start) * (previous - start) / np.maximum(recorded, 1), self._reads
        )
        # A miss that a recorded compaction caused would not have happened.
        return np.maximum(np.where(self._timeline.disturbed[:-1] & self._reads.any(), previous, cached), 0)

    def _charges(
        self, sizes: Floats, reads: Floats, cached: Floats, summaries: Sequence[_Summarising], assumptions: Assumptions
    ) -> Charges:
        writes = (sizes - reads) * self._written_share
        usage = np.column_stack([sizes - reads - writes, self._outputs, reads, writes]) * self._billed[:, None]
        # A discarded request held about what the call after it did, so a policy shrinks the two alike.
        scale = sizes / np.maximum(self._recorded, 1)
        usage += self._discarded * np.column_stack([scale, np.ones(len(sizes)), scale, scale])
        calls, before, replaced, written = np.array(summaries, dtype=np.int64).reshape(-1, 4).T
        warm = assumptions.summary_cached and bool(self._reads.any())
        asked = before if assumptions.summary_cached else replaced
        read = np.minimum(cached[calls], asked) * warm
        summarising = np.column_stack([asked - read, written, read, np.zeros(len(calls))])
        tokens = Bill._make([*usage.sum(axis=0).tolist(), float(summarising.sum())])
        sent = round(tokens.input + tokens.cache_read + tokens.cache_write + asked.sum())
        rates = self._rates(np.arange(len(sizes)), sizes, assumptions.price)
        summary_rates = self._rates(calls, asked.astype(np.float64), assumptions.price)
        if rates is None or summary_rates is None:
            return Charges(tokens, sent, None)
        dollars = [*(usage * rates).sum(axis=0).tolist(), float((summarising * summary_rates).sum())]
        return Charges(tokens, sent, Bill._make(dollars))

    def _rates(self, calls: Ints, sizes: Floats, overrides: Overrides) -> Floats | None:
        """A line of `Prices` for each of these calls; nothing if a billed one has no price."""
        rates = np.zeros((len(calls), len(Prices._fields)))
        for listed, made in self._calls_at.items():
            tiers = _overridden(listed, overrides)
            if not tiers and (made & self._billed).any():
                return None
            for tier in tiers:
                chosen = made[calls] & (sizes > tier.above)
                rates[chosen] = tier.prices
                rates[chosen, -1] += self._hour_share[calls[chosen]] * (tier.cache_write_1h - tier.prices.cache_write)
        return rates if self._calls_at else None


def _overridden(tiers: tuple[Tier, ...], overrides: Overrides) -> tuple[Tier, ...]:
    """The list prices with the user's own put in. An unknown model needs at least those of input and output."""
    given = {name: rate / MILLION for name in Prices._fields if (rate := getattr(overrides, name)) is not None}
    if not tiers and given.keys() >= {"input", "output"}:
        tiers = (Tier(0, Prices(*[given["input"]] * len(Prices._fields)), given["input"]),)
    return tuple(
        Tier(tier.above, tier.prices._replace(**given), given.get("cache_write", tier.cache_write_1h)) for tier in tiers
    )


def _hour_shares(writes: Floats, for_an_hour: Floats) -> Floats:
    """How much of each call's writing is for an hour. One that wrote nothing would write as the one before it did."""
    newest_writer = np.maximum.accumulate(np.where(writes > 0, np.arange(len(writes)), 0))
    shares: Floats = np.minimum(for_an_hour / np.maximum(writes, 1), 1)[newest_writer]
    return shares


def _discarded(session: Session) -> Floats:
    """The usage of requests that were paid for but aborted or rewound, put on the call that came next."""
    usage, rows = np.zeros((len(session.calls), len(Prices._fields))), [call.row for call in session.calls]
    for call in session.discarded_calls if rows else ():
        plain = max(0, (call.input or 0) - call.cache_read - call.cache_write)
        usage[min(bisect_left(rows, call.row), len(rows) - 1)] += plain, call.output, call.cache_read, call.cache_write
    return usage


def _before(sizes: Floats) -> Floats:
    return np.append(0.0, sizes)[:-1]
