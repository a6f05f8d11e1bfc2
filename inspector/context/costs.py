"""What one session's recorded calls cost, row by row, and its cache misses."""

import numpy as np

from inspector.context.ledger import Ledger
from inspector.model.misses import Miss
from inspector.tokens.misses import Repaid
from inspector.tokens.spending import Spending


def misses_of(ledger: Ledger) -> list[Miss]:
    """This is quicker than `Costs`, as it prices no other call."""
    return Repaid(ledger.session, Spending(ledger.session, ledger.counts.sizes)).misses


class Costs:
    """A call's cost belongs to the first row of its reply, as does that of a summary written just before it."""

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
        """A call whose model has no price has NaN."""
        self._rows = np.minimum([call.row for call in spending.calls], len(session.messages) - 1)
        self._is_total = np.array([call.is_total for call in spending.calls], dtype=np.bool_)

    def of_rows(self, span: range) -> float | None:
        """It is None if they made no call with usage, or one without a price. A whole run's total is no row's."""
        cost = float(self.of_calls[(self._rows >= span.start) & (self._rows < span.stop) & ~self._is_total].sum())
        return cost if cost > 0 else None

    def misses_in(self, span: range) -> list[Miss]:
        return [miss for call, miss in self.misses.items() if int(self._rows[call]) in span]
