"""This module builds the JSON of the `lost` command, which lists what the agent's own summaries left out."""

from collections.abc import Sequence

from msgspec import Struct

from inspector.compaction.going_back import compactions
from inspector.compaction.lost.item import Lost
from inspector.model.session import Session


class LostFacts(Struct, kw_only=True):
    compaction: int
    kind: str
    rows: list[int]
    tokens: int
    title: str
    reason: str
    quotes: list[str]
    refetch_tokens: int


class LostPrompt(Struct):
    prompt: str


def lost_facts(session: Session, items: Sequence[Lost]) -> list[LostFacts]:
    cuts = compactions(session)
    return [
        LostFacts(
            compaction=cuts.index(item.cut) + 1,
            kind=item.kind.value,
            rows=[row + 1 for row in item.rows],
            tokens=item.tokens,
            title=item.title,
            reason=item.reason,
            quotes=list(item.quotes),
            refetch_tokens=item.cost,
        )
        for item in items
    ]
