"""One thing that a compaction lost."""

from enum import StrEnum
from typing import NamedTuple


class LostKind(StrEnum):
    """In the order listed."""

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
"""The kinds that are brought back together, or copied as a prompt."""
LARGEST_ESSENTIAL = 8000
"""An item of more tokens than this, such as a request with a pasted log, comes back only by itself."""


class Lost(NamedTuple):
    cut: int
    """The number of the compaction's cut."""
    kind: LostKind
    rows: tuple[int, ...]
    """The rows that bring it back. There are none for words that the agent's file keeps only outside its messages."""
    tokens: int
    """The size of the rows."""
    title: str
    reason: str
    quotes: tuple[str, ...] = ()
    """What a prompt says of it: the user's words, each answer with its question, or the paths of the files."""
    cost: int = 0
    """The tokens that the agent spent on getting it again."""
