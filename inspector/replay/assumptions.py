"""What a replay cannot know, because no model is asked and the agent does not really run again."""

import re
from collections.abc import Sequence
from statistics import median
from typing import Annotated

from msgspec import Meta, Struct, structs

from inspector.replay.policy import MOST_TOKENS, Count, Policy
from inspector.tokens.spending import USUAL_SUMMARY

Size = Annotated[int, Meta(ge=1, le=MOST_TOKENS)]
Price = Annotated[float, Meta(ge=0, le=1_000_000)]

FEWEST_COMPACTIONS = 5
_STEP = 2_000
"""A measured size is rounded to this, so that one more compaction seldom outdates every replay that is cached."""
_STAND_IN = re.compile(r"\[A summary of about ([\d,]+) tokens would stand here\. A replay writes none\.\]")


class Overrides(Struct, frozen=True, forbid_unknown_fields=True):
    """In US dollars for a million tokens. Those that are absent come from the price list."""

    input: Price | None = None
    output: Price | None = None
    cache_read: Price | None = None
    cache_write: Price | None = None


class Assumptions(Struct, frozen=True, forbid_unknown_fields=True):
    summary: Size = USUAL_SUMMARY
    """The tokens of a summary."""
    summary_low: Size = 2_000
    summary_high: Size = 8_000
    reread: Count = 10_000
    """The tokens that the agent reads again after losing its whole history; after losing a part, that part of them."""
    reread_low: Count = 0
    reread_high: Count = 30_000
    put_back: Count | None = None
    """The tokens that the agent adds after a summary, where that is known better than by the policy's `puts_back`."""
    summary_cached: bool = True
    """A summarising call sends the conversation as it is, and so reads the cache. Otherwise it sends only its range."""
    price: Overrides = Overrides()

    def cases(self) -> list["Assumptions"]:
        """The expected case first, then the corners of the ranges."""
        corners = [
            structs.replace(self, summary=summary, reread=reread)
            for summary in (self.summary_low, self.summary_high)
            for reread in (self.reread_low, self.reread_high)
        ]
        return list(dict.fromkeys([self, *corners]))

    def put_back_under(self, policy: Policy) -> int:
        return policy.compress.puts_back if self.put_back is None else self.put_back


def assumptions_from(left: Sequence[int]) -> Assumptions:
    """The assumptions of a user whose compactions left so many new tokens each, or the usual ones if those are few."""
    if len(left) < FEWEST_COMPACTIONS:
        return Assumptions()
    usual, typical = Assumptions(), max(_STEP, _STEP * round(median(left) / _STEP))
    return structs.replace(usual, summary=min(usual.summary, typical), put_back=max(0, typical - usual.summary))


def stand_in(tokens: int) -> str:
    return f"[A summary of about {tokens:,} tokens would stand here. A replay writes none.]"


def assumed_size(text: str) -> int | None:
    """The size of the summary that this text stands in for, if it does."""
    match = _STAND_IN.fullmatch(text)
    return int(match[1].replace(",", "")) if match else None
