"""This module prices an edit, which invalidates the prompt cache from the first change on.

The tokens that the edit frees pay that price back over the following calls.
"""

import math
from typing import NamedTuple

import numpy as np

from inspector.compaction.proposal import Proposal
from inspector.text.numbers import format_estimate, format_money
from inspector.text.wording import plural
from inspector.tokens.prices import Prices

# These cache prices are shares of the input price, and are used for a model whose prices are not known.
_USUAL_READ, _USUAL_WRITE = 0.1, 1.25


class EditPrice(NamedTuple):
    rewritten: int
    """`rewritten` counts the tokens from the first change on, which have to be cached again."""
    cost: float | None
    """`cost` is the extra price in US dollars of caching those tokens again, over reading them from the cache."""
    calls_to_pay_off: int | None
    """`calls_to_pay_off` counts the calls until the freed tokens repay the cost. It is None if nothing is freed."""

    def __str__(self) -> str:
        if not self.rewritten:
            return "No cache to rewrite."
        money = "" if self.cost is None else f" ({format_money(self.cost)})"
        payoff = "" if self.calls_to_pay_off is None else f", paid off after {plural(self.calls_to_pay_off, 'call')}"
        return f"Rewrites {format_estimate(self.rewritten)} of cache once{money}{payoff}."


def price_of(proposal: Proposal, prices: Prices | None) -> EditPrice | None:
    """Return what a proposal costs in lost prompt cache, or None if it changes nothing that is sent."""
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
