"""Drop thinking, and nothing else."""

from collections.abc import Collection

from inspector.compaction.proposal import Proposal
from inspector.context.thinking import droppable_thinking, why_thinking_must_stay
from inspector.context.view import Context
from inspector.model.edits import Drop
from inspector.text.wording import plural


def drop_thinking(context: Context, among: Collection[int] | None = None) -> Proposal:
    """All that can go, or only what is among these rows."""
    if reason := why_thinking_must_stay(context):
        return Proposal.nothing(context, "thinking_needed", reason)
    rows = tuple(row for row in droppable_thinking(context) if among is None or row in among)
    if not rows:
        return Proposal.nothing(context, "nothing_to_clear", "There is no thinking to drop.")
    return Proposal(context, (Drop(rows),), "cleared", f"Drop {plural(len(rows), 'thinking block')}")
