"""Match tool results with their calls."""

from collections.abc import Sequence

from inspector.model.message import Kind, Message


def paired(messages: Sequence[Message], drop_unmatched: bool = True) -> tuple[Message, ...]:
    """Give each result its tool's name, and mark as abandoned what the agent drops for lack of its other half.

    The newest response may still be waiting for its results, so its calls stay until the user speaks again.
    """
    rows = list(messages)
    waiting: dict[tuple[str, bool], int] = {}
    for row, message in enumerate(rows):
        if message.kind is Kind.TOOL_CALL:
            twin = waiting.get((message.tool_id, message.abandoned))
            if drop_unmatched and twin is not None and message.response and rows[twin].response == message.response:
                rows[row] = message._replace(abandoned=True)
            else:
                waiting[message.tool_id, message.abandoned] = row
        elif message.kind is Kind.TOOL_RESULT:
            call = waiting.pop((message.tool_id, message.abandoned), None)
            if call is not None:
                rows[row] = message._replace(tool=message.tool or rows[call].tool)
            elif drop_unmatched:
                rows[row] = message._replace(abandoned=True)
    ends = (message for message in reversed(rows) if message.response or message.kind is Kind.USER)
    newest = next((message.response for message in ends if not message.abandoned), "")
    for row in waiting.values() if drop_unmatched else ():
        if rows[row].response != newest:
            rows[row] = rows[row]._replace(abandoned=True)
    return tuple(rows)
