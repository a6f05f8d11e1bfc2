"""Work out what a session's recorded calls used and cost.

The report and the replay both take their figures from here.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from inspector.model.message import Kind
from inspector.model.session import Action, Author, Call, Session
from inspector.tokens.doubts import LARGEST_WINDOW
from inspector.tokens.prices import MILLION, Prices, Tier, terms_of, tiers_for
from inspector.tokens.timing import Flags, Floats, Ints

USUAL_SUMMARY = 4_000
"""A summary whose text is not known is assumed to have this many tokens."""
INPUT, OUTPUT, CACHE_READ, CACHE_WRITE = range(len(Prices._fields))
"""These index the columns of a table of usage or of rates. `INPUT` is the input neither read from nor written to cache.
"""

OwnPrices = Mapping[str, float | None]
"""`OwnPrices` maps field names of `Prices` to the user's own prices, in US dollars for a million tokens."""


class Summarising(NamedTuple):
    """`Summarising` describes a call that wrote a summary. Agents leave its usage out of their files, so it is
    estimated.
    """

    call: int
    """This is the number of the recorded call that follows the summary."""
    before: int
    replaced: int
    written: int


class Spending:
    """`Spending` holds the token usage of every call that a session paid for, and looks up each call's prices.

    Each array has one entry, called a line, for each of `calls`: first the session's own calls, then its discarded
    ones.
    """

    def __init__(self, session: Session, row_sizes: Ints) -> None:
        self._session, self._row_sizes = session, row_sizes
        self.calls = (*session.calls, *session.discarded_calls)
        reported = [(_paid_input(call), call.output, call.cache_read, call.cache_write) for call in self.calls]
        self.sizes, outputs, reads, writes = np.array(reported, dtype=np.float64).reshape(-1, 4).T
        self.measured: Flags = self.sizes > 0
        reads = np.minimum(reads, self.sizes)
        self.caches = bool(reads.any())
        self.written_share: Floats = np.minimum(writes / np.maximum(self.sizes - reads, 1), 1)
        """This is the share of each call's input that was written to the cache, out of what was not read from it."""
        replies = self._reply_sizes()
        # Some agents log the output count before the reply has streamed in; then the reply's own size is nearer.
        self.outputs: Floats = np.where(outputs < replies / 2, replies, outputs)
        self.usage: Floats = usage_table(self.sizes, reads, self.written_share, self.outputs) * self.measured[:, None]
        """This table has each call's tokens by type. A call without usage was refused or cut off, and cost nothing."""
        self.added_output: Floats = (self.outputs - outputs) * self.measured
        self.hour_share = _hour_shares(writes, np.array([call.cache_write_1h for call in self.calls]))
        """This is the share of each call's cache writes that was written for an hour."""
        self._tariffs: dict[tuple[Tier, ...], int] = {}
        self._tariff_of = np.full(len(self.calls), -1)
        """This array holds each call's index in `_tariffs`. It is filled lazily, as that can import the price list."""
        self._requests = np.array([max(call.requests, 1) for call in self.calls])

    def _reply_sizes(self) -> Floats:
        """Return the tokens of the rows that each of the session's own calls wrote, and 0 for each discarded call."""
        messages, sizes = self._session.messages, dict[str, int]()
        for message, size in zip(messages, self._row_sizes.tolist(), strict=True):
            if message.response and message.kind is not Kind.TOOL_RESULT:
                sizes[message.response] = sizes.get(message.response, 0) + size
        replies = np.zeros(len(self.calls))
        for number, call in enumerate(self._session.calls):
            if call.row < len(messages):
                replies[number] = sizes.get(messages[call.row].response, 0)
        return replies

    def nearest_calls(self) -> Ints:
        """Return a call number for each entry of `calls`: its own, or for a discarded call that of the next
        own call.
        """
        rows = [call.row for call in self._session.calls]
        others = (min(bisect_left(rows, call.row), len(rows) - 1) for call in self._session.discarded_calls)
        return np.array([*range(len(rows)), *others], dtype=np.int64)

    def rates(self, lines: Ints, sizes: Floats, own: OwnPrices | None = None) -> Floats:
        """Return the `Prices` of the calls indexed by `lines` if their inputs had these sizes, with NaN for
        no price.
        """
        rates = np.full((len(lines), len(Prices._fields)), np.nan)
        for tier, chosen in self._tiers(lines, sizes, own or {}):
            rates[chosen] = tier.prices
            surcharge = tier.cache_write_1h - tier.prices.cache_write
            rates[chosen, CACHE_WRITE] += self.hour_share[lines[chosen]] * surcharge
        return rates

    def hour_surcharges(self, lines: Ints) -> Floats:
        """Return, for each of these calls, the extra price per token had all its cache writes been for an hour."""
        surcharges = np.zeros(len(lines))
        for tier, chosen in self._tiers(lines, self.sizes[lines], {}):
            surcharges[chosen] = (1 - self.hour_share[lines[chosen]]) * (tier.cache_write_1h - tier.prices.cache_write)
        return surcharges

    def _tiers(self, lines: Ints, sizes: Floats, own: OwnPrices) -> Iterator[tuple[Tier, Flags]]:
        """Yield each price tier with flags for which of `lines` reach it. A call pays the last tier that it reaches."""
        unknown = lines[self._tariff_of[lines] < 0]
        terms = [terms_of(self._session, self.calls[line]) for line in unknown.tolist()]
        numbers = {each: self._tariffs.setdefault(tiers_for(each), len(self._tariffs)) for each in dict.fromkeys(terms)}
        self._tariff_of[unknown] = [numbers[each] for each in terms]
        for listed, number in self._tariffs.items():
            for tier in _overridden(listed, own):
                is_above = sizes / self._requests[lines] > tier.above if tier.above else True
                yield tier, (self._tariff_of[lines] == number) & is_above

    def summaries(self, sizes: Floats, unknown: int = USUAL_SUMMARY) -> list[Summarising]:
        """Return a `Summarising` for each of the agent's own compactions.

        `sizes` are the inputs of the session's calls, with 0 for an unknown one. `unknown` is the size to assume for a
        summary that the file lacks.
        """
        found, known = [], newest_known(sizes)
        for cut in self._session.cuts:
            # A summary of rows that the file lacks was paid for in the session that has them.
            if cut.action is Action.COMPRESS and cut.author is Author.AGENT and cut.rows and 0 < cut.call < len(sizes):
                written = unknown if cut.divider is None else int(self._row_sizes[cut.divider])
                before = cut.tokens_before or int(known[cut.call - 1])
                found.append(Summarising(cut.call, before, int(self._row_sizes[list(cut.rows)].sum()), written))
        return found

    def summarising(self) -> tuple[Ints, Floats, Floats]:
        """Return three arrays over the agent's summaries: the call that follows each, its estimated usage
        and its cost.
        """
        sizes = np.array([call.input or 0.0 for call in self._session.calls])
        summaries = self.summaries(sizes) if sizes.any() else []
        following, usage = summarising_usage(summaries, previous(newest_known(sizes)) * self.caches)
        return following, usage, np.nansum(usage * self.rates(following, sent(usage)), axis=1)


def summarising_usage(summaries: Sequence[Summarising], cached: Floats, sends_all: bool = True) -> tuple[Ints, Floats]:
    """Return the call that each summary came before, and a table of the usage of writing each summary.

    `cached` is what the cache held before each call. Unless `sends_all` is set, a summariser gets only what it
    replaces, and so cannot read the cache.
    """
    calls, before, replaced, written = np.array(summaries, dtype=np.int64).reshape(-1, 4).T
    asked = (before if sends_all else replaced).astype(np.float64)
    reads = np.minimum(cached[calls], asked) if sends_all else np.zeros(len(calls))
    return calls, usage_table(asked, reads, np.zeros(len(calls)), written.astype(np.float64))


def usage_table(sizes: Floats, reads: Floats, written_share: Floats, outputs: Floats) -> Floats:
    writes = (sizes - reads) * written_share
    return np.column_stack([sizes - reads - writes, outputs, reads, writes])


def sent(usage: Floats) -> Floats:
    """Return the whole input, cached or not, of each call in a table of usage."""
    return usage[:, INPUT] + usage[:, CACHE_READ] + usage[:, CACHE_WRITE]


def previous(sizes: Floats) -> Floats:
    """Return, for each call, the size of the call before it, with 0 for the first."""
    return np.append(0.0, sizes)[:-1]


def newest_known(values: Floats) -> Floats:
    """Return the values with each 0 replaced by the last positive value before it."""
    return values[np.maximum.accumulate(np.where(values > 0, np.arange(len(values)), 0))]


def _paid_input(call: Call) -> int:
    """Return the input tokens that a call paid for, including doubted usage such as a sum over several requests."""
    return call.input or (call.doubted if call.doubted <= LARGEST_WINDOW else 0)


def _overridden(tiers: tuple[Tier, ...], own: OwnPrices) -> tuple[Tier, ...]:
    """Return the tiers with the user's own prices put in. An unknown model needs at least those of input and output."""
    given = {name: rate / MILLION for name, rate in own.items() if rate is not None}
    if not tiers and given.keys() >= {"input", "output"}:
        tiers = (Tier(0, Prices(*[given["input"]] * len(Prices._fields)), given["input"]),)
    return tuple(
        Tier(tier.above, tier.prices._replace(**given), given.get("cache_write", tier.cache_write_1h)) for tier in tiers
    )


def _hour_shares(writes: Floats, for_an_hour: Floats) -> Floats:
    """Return the share of each call's cache writes that is for an hour. A call without any takes the previous share."""
    newest_writer = np.maximum.accumulate(np.where(writes > 0, np.arange(len(writes)), 0))
    shares: Floats = np.minimum(for_an_hour / np.maximum(writes, 1), 1)[newest_writer]
    return shares
