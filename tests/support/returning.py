"""Each way of putting things back, as one gesture that any compacted session takes."""

from inspector.compaction.bring_back import bring_back
from inspector.compaction.going_back import compactions, continue_from, edit_summary, undo_compaction
from inspector.context.turns import turns_of
from inspector.model.message import Kind, State


def a_reply_and_outputs(context):
    """The first compacted reply and output, and every output that the agent cleared."""
    gone = [row for row in context.order.tolist() if context.state(row) is State.COMPRESSED]
    firsts = [[row for row in gone if context.kinds[row] == kind][:1] for kind in (Kind.ASSISTANT, Kind.TOOL_RESULT)]
    return bring_back(context, [*firsts[0], *firsts[1], *context.stubs])


def first_turn(context):
    turns = turns_of(context.ledger)
    return continue_from(context, next((at for at in range(len(turns)) if turns[at].answer), 0))


WAYS = {
    "rows": a_reply_and_outputs,
    "undo": lambda context: undo_compaction(context, compactions(context.session)[-1]),
    "reword": lambda context: edit_summary(context, compactions(context.session)[-1], "In my own words."),
    "continue": first_turn,
}
