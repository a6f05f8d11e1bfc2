"""How much an agent's own compactions left."""

from inspector.model.session import Action, Author, Session
from inspector.tokens.counts import Counts


def left_by_compactions(session: Session, counts: Counts) -> tuple[int, ...]:
    """For each summary that the next call measured, the tokens of it and of whatever the agent put back with it.

    The system prompt, the rows that stayed and the context that the agent always sends are no part of that.
    """
    left = []
    for cut in session.cuts:
        is_summary = cut.action is Action.COMPRESS and cut.author is Author.AGENT and cut.rows
        if is_summary and 0 < cut.call < len(session.calls) and (size := session.calls[cut.call].input):
            anyway = counts.timing.counted_at(cut.call)
            anyway[[row for row in cut.adds if not session.messages[row].standing]] = False
            anyway[[] if cut.divider is None else [cut.divider]] = False
            left.append(max(0, size - counts.overhead - int(counts.sizes[anyway].sum())))
    return tuple(left)
