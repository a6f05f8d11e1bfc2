"""This module holds the figures that a replay must assume, because it asks no model and runs no agent."""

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
"""A measured size is rounded to a multiple of `_STEP`, so that one more compaction seldom invalidates the cached
replays.
"""
_STAND_IN = re.compile(r"\[A summary of about ([\d,]+) tokens would stand here\. A replay writes none\.\]")


class Overrides(Struct, frozen=True, forbid_unknown_fields=True):
    """`Overrides` holds the user's own prices, in US dollars for a million tokens. An absent price comes from the
    price list.
    """

    input: Price | None = None
    output: Price | None = None
    cache_read: Price | None = None
    cache_write: Price | None = None


class Assumptions(Struct, frozen=True, forbid_unknown_fields=True):
    summary: Size = USUAL_SUMMARY
    """`summary` is the assumed size of a summary, in tokens."""
    summary_low: Size = 2_000
    summary_high: Size = 8_000
    reread: Count = 10_000
    """`reread` is the number of tokens that the agent reads again after losing its whole history. After losing a
    part of the history, it reads proportionally fewer.
    """
    reread_low: Count = 0
    reread_high: Count = 30_000
    put_back: Count | None = None
    """`put_back` is the number of tokens that the agent adds after a summary. If set, it overrides the policy's
    `puts_back`.
    """
    summary_cached: bool = True
    """`summary_cached` is true if a summarising call sends the whole conversation, and so reads the prompt cache.
    Otherwise the call sends only the rows to summarise.
    """
    price: Overrides = Overrides()

    def cases(self) -> list["Assumptions"]:
        """Return these assumptions, followed by each combination of a low or high `summary` and `reread`."""
        corners = [
            structs.replace(self, summary=summary, reread=reread)
            for summary in (self.summary_low, self.summary_high)
            for reread in (self.reread_low, self.reread_high)
        ]
        return list(dict.fromkeys([self, *corners]))

    def put_back_under(self, policy: Policy) -> int:
        return policy.compress.puts_back if self.put_back is None else self.put_back


def assumptions_from(left: Sequence[int]) -> Assumptions:
    """Return assumptions that match the user's real compactions, or the defaults if there were too few.

    `left` gives the new tokens that each compaction left in the context: its summary, and what the agent put back.
    """
    if len(left) < FEWEST_COMPACTIONS:
        return Assumptions()
    usual, typical = Assumptions(), max(_STEP, _STEP * round(median(left) / _STEP))
    return structs.replace(usual, summary=min(usual.summary, typical), put_back=max(0, typical - usual.summary))


def stand_in(tokens: int) -> str:
    """Return the placeholder text that a replay shows where a summary of this size would be."""
    return f"[A summary of about {tokens:,} tokens would stand here. A replay writes none.]"


def assumed_size(text: str) -> int | None:
    """Return the token count named in a placeholder summary from `stand_in`, or None for any other text."""
    match = _STAND_IN.fullmatch(text)
    return int(match[1].replace(",", "")) if match else None
