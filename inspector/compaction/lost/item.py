"""This module defines `Lost`, which describes one thing that the agent's compaction left out of its summary."""

from enum import StrEnum
from typing import NamedTuple


class LostKind(StrEnum):
    """A `LostKind` says what sort of thing a compaction lost. Lost items are shown in the order of these members."""

    RULE = "rule"
    DECISION = "decision"
    REQUEST = "request"
    FILES = "files"
    ANSWER = "answer"
    REFETCHED = "refetched"


LOST_NAMES = {
    LostKind.RULE: "Your rule",
    LostKind.DECISION: "Your decision",
    LostKind.REQUEST: "Your request",
    LostKind.FILES: "Being edited",
    LostKind.ANSWER: "Answer",
    LostKind.REFETCHED: "Fetched again",
}
ESSENTIAL = (LostKind.RULE, LostKind.DECISION, LostKind.REQUEST, LostKind.FILES)
"""`ESSENTIAL` lists the kinds of lost item that are brought back together, or copied as a prompt."""
LARGEST_ESSENTIAL = 8000
"""An item over `LARGEST_ESSENTIAL` tokens, such as a request with a pasted log, is not brought back with the others."""


class Lost(NamedTuple):
    cut: int
    """`cut` is the index, among the session's cuts, of the compaction that lost the item."""
    kind: LostKind
    rows: tuple[int, ...]
    """`rows` lists the rows that would bring the item back. It is empty if the file keeps the words outside its
    messages.
    """
    tokens: int
    """`tokens` is the total size of `rows`."""
    title: str
    reason: str
    quotes: tuple[str, ...] = ()
    """`quotes` holds the texts for a prompt: the user's words, each answer with its question, or the files' paths."""
    cost: int = 0
    """`cost` counts the tokens that the agent spent on fetching the item again."""
