"""What the agent's own summaries left out, the most missed first."""

from collections import Counter

from inspector.compaction.going_back import compactions, why_unreadable
from inspector.compaction.lost.item import Lost, LostKind
from inspector.compaction.lost.refetched import refetched
from inspector.compaction.lost.remains import Remains
from inspector.compaction.lost.said import changed_files, lost_answers, lost_requests
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress

_MOST = 8
_MOST_OF = {LostKind.RULE: 3, LostKind.REQUEST: 3, LostKind.ANSWER: 4, LostKind.FILES: 1, LostKind.REFETCHED: 2}


def what_was_lost(context: Context, progress: Progress = no_progress) -> list[Lost]:
    """A few items for each compaction. Rows that have been brought back are not among them."""
    numbers = compactions(context.session)
    if not numbers:
        return []
    remains, found = Remains(context, context.session.cuts[numbers[-1]].call), []
    for done, number in enumerate(numbers):
        progress(done / len(numbers))
        rows = [row for row in context.cuts[number].rows if not context.is_sent[row]]
        items = [
            *lost_requests(remains, number, rows),
            *lost_answers(remains, number, rows),
            *changed_files(remains, number, rows),
            *refetched(context, number, rows),
        ]
        found += _shortlist(items)
    return sorted(found, key=lambda item: -item.weight)


def _shortlist(items: list[Lost]) -> list[Lost]:
    seen: Counter[LostKind] = Counter()
    kept = []
    for item in sorted(items, key=lambda item: -item.weight):
        seen[item.kind] += 1
        if seen[item.kind] <= _MOST_OF[item.kind]:
            kept.append(item)
    return kept[:_MOST]


def why_not_compared(context: Context) -> str:
    """A sentence if the list cannot be held against the newest summary, or is bound to be empty; else nothing."""
    session, numbers = context.session, compactions(context.session)
    if not numbers:
        return f"{session.agent} has not compacted this session."
    if not any(session.cuts[number].rows for number in numbers):
        return "This file no longer holds the messages that the summary replaced."
    if reason := why_unreadable(context, session.cuts[numbers[-1]].divider):
        return f"{reason}, so it cannot be compared. It may hold some of what is listed."
    return ""
