"""This module plans pins, which protect messages from every automatic edit."""

from collections.abc import Sequence

from inspector.compaction.proposal import Proposal
from inspector.context.view import Context
from inspector.model.edits import Pin
from inspector.model.message import Kind
from inspector.text.wording import plural


def pin_rows(context: Context, rows: Sequence[int], pinned: bool = True) -> Proposal:
    changing = tuple(row for row in pinnable(context, rows) if (row in context.pinned) != pinned)
    if not changing:
        return Proposal.nothing(context, "nothing_to_pin", f"Nothing here is left to {'pin' if pinned else 'unpin'}.")
    title = f"{'Pin' if pinned else 'Unpin'} {plural(len(changing), 'message')}"
    return Proposal(context, (Pin(changing, pinned),), "pinned" if pinned else "unpinned", title)


def pinnable(context: Context, rows: Sequence[int]) -> list[int]:
    """Return those of the rows that can be pinned or unpinned: the messages that are still sent, and the pinned
    ones.
    """
    return [
        row
        for row in rows
        if row in context.pinned or (context.is_sent[row] and context.kinds.item(row) != Kind.SNIP_MARKER)
    ]
