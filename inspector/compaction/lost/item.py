"""One thing that a compaction lost."""

from enum import StrEnum
from typing import NamedTuple


class LostKind(StrEnum):
    RULE = "rule"
    REQUEST = "request"
    ANSWER = "answer"
    FILES = "files"
    REFETCHED = "refetched"


LOST_NAMES = {
    LostKind.RULE: "Your rule",
    LostKind.REQUEST: "Your request",
    LostKind.ANSWER: "Answer",
    LostKind.FILES: "Files changed",
    LostKind.REFETCHED: "Fetched again",
}


class Lost(NamedTuple):
    cut: int
    """The number of the compaction's cut."""
    kind: LostKind
    rows: tuple[int, ...]
    tokens: int
    """The size of the rows."""
    title: str
    reason: str
    weight: float
    """Ranks it: about 1 for a plain loss, and more with evidence that it was missed."""
    cost: int = 0
    """The tokens that the agent spent on getting it again."""
