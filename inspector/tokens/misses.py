"""Find the prompt cache misses: calls that paid again for text that the call before had sent, with cause and cost."""

import numpy as np

from inspector.files.json_values import seconds_of
from inspector.model.misses import LONG_LIFE, Miss, MissCause, usual_life
from inspector.model.session import Author, Session
from inspector.tokens.spending import CACHE_READ, CACHE_WRITE, INPUT, Spending, newest_known, previous
from inspector.tokens.timing import Flags, Floats

_SMALLEST_MISS = 2048
"""Fewer tokens than this are no miss. Providers cache in blocks, so the end of a prompt is often paid for twice."""
_RECORDED = (MissCause.MODEL_CHANGED, MissCause.TOOLS_CHANGED, MissCause.SYSTEM_CHANGED, MissCause.MESSAGES_CHANGED)


class Repaid:
    """`Repaid` holds the tokens that each call paid for again instead of reading them from the cache, and their cost.

    Such a call is listed in `misses`, unless it follows a cut by the agent. Then the payment is the cost of that cut.
    """

    def __init__(self, session: Session, spending: Spending) -> None:
        self._session, self._spending = session, spending
        own = len(session.calls)
        sizes = np.array([call.input or 0.0 for call in session.calls])
        self._measured = np.flatnonzero(sizes)
        self.tokens: Floats = np.minimum(previous(newest_known(sizes)), sizes) - spending.usage[:own, CACHE_READ]
        has_cache = spending.caches or spending.written_share.any()
        self.tokens[(self.tokens < _SMALLEST_MISS) | (not has_cache)] = 0
        paying = np.flatnonzero(self.tokens)
        rates, written = spending.rates(paying, spending.sizes[paying]), spending.written_share[paying]
        fresh_rate = written * rates[:, CACHE_WRITE] + (1 - written) * rates[:, INPUT]
        self.costs: Floats = np.zeros(own)
        """This array holds each call's extra cost in US dollars, or NaN if its model has no price."""
        self.costs[paying] = self.tokens[paying] * np.maximum(fresh_rate - rates[:, CACHE_READ], 0)
        self.after_agents_cut = self._first_calls([cut.call for cut in session.cuts if cut.author is Author.AGENT])
        edits = [cut.call for cut in session.cuts if cut.author is not Author.AGENT]
        self._after_edit = self._first_calls([*edits, session.saved.call] if session.saved else edits)
        self.misses = [self._miss(call) for call in np.flatnonzero(self.tokens * ~self.after_agents_cut).tolist()]

    def saved_by_long_life(self) -> Floats:
        """Return the dollars that each call would have saved with a cache that lasts an hour.

        Most figures are negative, because writing to that cache costs more.
        """
        spending, own = self._spending, len(self._session.calls)
        surcharges, writes = spending.hour_surcharges(np.arange(own)), spending.usage[:own, CACHE_WRITE]
        saved: Floats = -writes * surcharges
        for miss in self.misses:
            is_spared = miss.cause is MissCause.EXPIRED and miss.is_within_long_life
            if is_spared and writes[miss.call] and surcharges[miss.call]:
                saved[miss.call] += (miss.cost or 0) + min(miss.tokens, writes[miss.call]) * surcharges[miss.call]
        return saved

    def _first_calls(self, moments: list[int]) -> Flags:
        """Return a flag for each call, set on the first call with reported usage at or after each of `moments`."""
        own = len(self._session.calls)
        return np.isin(np.arange(own), np.append(self._measured, own)[np.searchsorted(self._measured, moments)])

    def _miss(self, call: int) -> Miss:
        before = int(self._measured[np.searchsorted(self._measured, call) - 1])
        then, now = self._time_of(before), self._time_of(call)
        pause = now - then if 0 < then <= now else None
        model = self._session.calls[before].model or self._session.model
        life = LONG_LIFE if self._spending.hour_share[before] > 0.5 else usual_life(model)
        cause, cost = self._cause(call, before, (pause or 0) > life), float(self.costs[call])
        return Miss(call, cause, int(self.tokens[call]), None if np.isnan(cost) else cost, pause, life)

    def _cause(self, call: int, before: int, outlasted: bool) -> MissCause:
        """Return the likeliest cause of a call's cache miss.

        A known change is preferred to a long pause, because a longer-lived cache would not have helped in that case.
        """
        this, last = self._session.calls[call], self._session.calls[before]
        if this.model and last.model and this.model != last.model:
            return MissCause.MODEL_CHANGED
        if self._after_edit[call]:
            return MissCause.EDITED
        if this.miss_reason in _RECORDED:
            return MissCause(this.miss_reason)
        if outlasted:
            return MissCause.EXPIRED
        return MissCause.SHRANK if (this.input or 0) < (last.input or 0) else MissCause.UNKNOWN

    def _time_of(self, number: int) -> float:
        call, messages = self._session.calls[number], self._session.messages
        return seconds_of(messages[call.row].time) if call.row < len(messages) and not call.inherited else 0.0
