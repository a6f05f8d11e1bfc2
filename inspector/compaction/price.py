"""The price of an edit: it voids the prompt cache from that point, which the tokens freed then pay back."""

import math
from typing import NamedTuple

import numpy as np

from inspector.compaction.proposal import Proposal
from inspector.text.numbers import format_estimate, format_money
from inspector.text.wording import plural
from inspector.tokens.prices import Prices

# As shares of the input price, for a model whose prices are not known.
_USUAL_READ, _USUAL_WRITE = 0.1, 1.25


class EditPrice(NamedTuple):
    rewritten: int
    """The tokens from the first change on, which have to be cached again."""
    cost: float | None
    """What that costs beyond reading them from the cache, in US dollars."""
    calls_to_pay_off: int | None
    """None if the edit frees nothing."""

    def __str__(self) -> str:
        if not self.rewritten:
            return "No cache to rewrite."
        money = "" if self.cost is None else f" ({format_money(self.cost)})"
        payoff = "" if self.calls_to_pay_off is None else f", paid off after {plural(self.calls_to_pay_off, 'call')}"
        return f"Rewrites {format_estimate(self.rewritten)} of cache once{money}{payoff}."


def price_of(proposal: Proposal, prices: Prices | None) -> EditPrice | None:
    """None if the edit changes nothing that is sent."""
    before, after = proposal.before, proposal.after
    count = len(before.tokens)
    differs = np.append(before.tokens != after.tokens[:count], after.tokens[count:] > 0)
    if not differs.any():
        return None
    rewritten = int(after.tokens[after.places >= after.places[differs].min()].sum())
    known = prices is not None and prices.cache_read > 0
    read, write = (prices.cache_read, prices.cache_write) if prices and known else (_USUAL_READ, _USUAL_WRITE)
    extra = rewritten * max(write - read, 0)
    calls = max(1, math.ceil(extra / (proposal.freed * read))) if proposal.freed > 0 else None
    return EditPrice(rewritten, extra if known else None, calls)
