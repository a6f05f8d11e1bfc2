"""Measure how many tokens the agent's own compactions put in place of the rows that they took."""

from inspector.model.session import Action, Author, Session
from inspector.tokens.counts import Counts


def left_by_compactions(session: Session, counts: Counts) -> tuple[int, ...]:
    """Return the tokens that each of the agent's summaries added, with whatever the agent put back alongside it.

    Only summaries whose next call reported its input are included. The system prompt, the rows that stayed and the
    context that the agent always sends are not counted.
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
