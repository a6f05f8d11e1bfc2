"""This package finds what the agent's own summaries left out, such as the user's rules and the work in progress."""

from collections.abc import Sequence

from inspector.compaction.bring_back import bring_back
from inspector.compaction.going_back import compactions, why_unreadable
from inspector.compaction.lost.in_hand import answers_asked_for, answers_in_hand, files_in_hand, request_in_hand
from inspector.compaction.lost.item import ESSENTIAL, LARGEST_ESSENTIAL, Lost, LostKind
from inspector.compaction.lost.refetched import refetched
from inspector.compaction.lost.remains import Remains
from inspector.compaction.lost.users_words import lost_words
from inspector.compaction.proposal import Proposal
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.masking import masked
from inspector.text import for_models
from inspector.text.wording import escape_controls

_MOST_REFETCHED = 2
NOTHING_ESSENTIAL = "None of your rules or decisions, and no file that was being edited, is missing."


def what_was_lost(context: Context, progress: Progress = no_progress) -> list[Lost]:
    """Return what the agent's compactions lost, sorted by kind, then by cost, and then with the newest first.

    Rows that have been brought back are not listed.
    """
    numbers, remains, found = compactions(context.session), Remains(context), list[Lost]()
    read: dict[int, list[str]] = {}
    for done, number in enumerate(numbers):
        progress(done / len(numbers))
        found += _lost_in(remains, number, read, is_newest=number == numbers[-1])
    order, found = list(LostKind), [_as_redacted(context, item) for item in found]
    return sorted(found, key=lambda item: (order.index(item.kind), -item.cost, -max(item.rows, default=0)))


def _as_redacted(context: Context, item: Lost) -> Lost:
    """Return the item with the user's masks applied to its texts, which were taken from the unmasked originals."""
    title, reason, *quotes = (masked(text, context.masks) for text in (item.title, item.reason, *item.quotes))
    return item._replace(title=title, reason=reason, quotes=tuple(quotes))


def _lost_in(remains: Remains, number: int, read: dict[int, list[str]], is_newest: bool) -> list[Lost]:
    context = remains.context
    rows = sorted(context.cuts[number].rows)
    # A row that the user brought back and then cut was not lost by the agent, so it is not offered again.
    gone = {row for row in rows if not context.is_sent[row] and context.taken_by(row) == number}
    if not gone:
        return []
    words = list(lost_words(remains, number, sorted(gone)))
    finders = (answers_asked_for, *((request_in_hand, files_in_hand) if is_newest else ()), answers_in_hand)
    work = [item for find in finders for item in find(remains, number, rows) if gone.issuperset(item.rows)]
    fetched = sorted(refetched(context, number, sorted(gone), read), key=lambda item: -item.cost)
    # A message is listed once, by the item that quotes most of it.
    decisions = [item for item in words if item.kind is LostKind.DECISION]
    items, listed = [], set[int]()
    for item in (*decisions, *work, *(item for item in words if item.kind is LostKind.RULE)):
        if not (item.rows and listed.issuperset(item.rows)):
            items.append(item)
            listed.update(item.rows)
    return [*items, *fetched[:_MOST_REFETCHED]]


def bring_back_essentials(context: Context, items: Sequence[Lost]) -> Proposal:
    """Propose one edit that brings back the user's rules, decisions and request, and the last edits to files."""
    essential = [item for item in items if item.kind in ESSENTIAL]
    if rows := sorted({row for item in essential if item.tokens <= LARGEST_ESSENTIAL for row in item.rows}):
        return bring_back(context, rows)
    reason = "What is missing is too long to bring back, or is no message of the file. Copy it as a prompt instead."
    return Proposal.nothing(context, "nothing_to_bring_back", reason if essential else NOTHING_ESSENTIAL)


def as_prompt(items: Sequence[Lost]) -> str:
    """Return the essential items as a message to paste into the running agent, or "" if there are none."""
    headings = {
        LostKind.RULE: for_models.LOST_RULES,
        LostKind.DECISION: for_models.LOST_DECISIONS,
        LostKind.REQUEST: for_models.LOST_REQUEST,
        LostKind.FILES: for_models.LOST_FILES,
    }
    parts = []
    for kind, heading in headings.items():
        quotes = dict.fromkeys(quote for item in reversed(items) if item.kind is kind for quote in item.quotes)
        if quotes:
            parts.append("\n".join([heading, *("- " + quote.replace("\n", "\n  ") for quote in quotes)]))
    return escape_controls("\n\n".join([for_models.LOST_OPENING, *parts])) if parts else ""


def why_not_compared(context: Context) -> str:
    """Return why the lost items cannot be checked against the newest summary, or why there can be none.

    The result is "" if the comparison works.
    """
    session, numbers = context.session, compactions(context.session)
    if not numbers:
        return f"{session.agent} has not compacted this session."
    if not any(session.cuts[number].rows for number in numbers):
        return "This file no longer holds the messages that the summary replaced."
    if reason := why_unreadable(context, session.cuts[numbers[-1]].divider):
        return f"{reason}, so it cannot be compared. It may hold some of what is listed."
    return ""
