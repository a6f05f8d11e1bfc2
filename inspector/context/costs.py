"""Work out what a session's recorded calls cost, which rows each cost belongs to, and which calls missed the cache."""

import numpy as np

from inspector.context.ledger import Ledger
from inspector.model.misses import Miss
from inspector.tokens.misses import Repaid
from inspector.tokens.spending import Spending


def misses_of(ledger: Ledger) -> list[Miss]:
    """Return the session's prompt cache misses.

    Only those calls are priced, so this is quicker than building `Costs`.
    """
    return Repaid(ledger.session, Spending(ledger.session, ledger.counts.sizes)).misses


class Costs:
    """`Costs` holds the price of each call of a session and its cache misses, and looks them up by range of rows.

    A call's cost belongs to the first row of its reply, as does the cost of a summary written just before the call.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.session = session = ledger.session
        spending = Spending(session, ledger.counts.sizes)
        repaid = Repaid(session, spending)
        self.misses = {miss.call: miss for miss in repaid.misses}
        self.long_cache_saving = float(repaid.saved_by_long_life().sum())
        costs = (spending.usage * spending.rates(np.arange(len(spending.calls)), spending.sizes)).sum(axis=1)
        following, _, summaries = spending.summarising()
        np.add.at(costs, following, summaries)
        self.of_calls = np.where(spending.measured, costs, 0)
        """This array holds each call's cost in US dollars, or NaN if the call's model has no price."""
        self._rows = np.minimum([call.row for call in spending.calls], len(session.messages) - 1)
        self._is_total = np.array([call.is_total for call in spending.calls], dtype=np.bool_)

    def of_rows(self, span: range) -> float | None:
        """Return the cost of the calls whose replies begin in these rows.

        The result is None if none of those calls reported usage, or if one has no price. Usage that is the total of a
        whole run belongs to no row.
        """
        cost = float(self.of_calls[(self._rows >= span.start) & (self._rows < span.stop) & ~self._is_total].sum())
        return cost if cost > 0 else None

    def misses_in(self, span: range) -> list[Miss]:
        return [miss for call, miss in self.misses.items() if int(self._rows[call]) in span]
