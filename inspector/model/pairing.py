"""This module matches each tool result with the tool call that it answers, for the readers, edits and exports alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from inspector.model.message import Kind, Message


class Pair(NamedTuple):
    """A `Pair` holds the rows of a tool call and of a result that answers it."""

    call: int
    result: int
    is_extra: bool
    """`is_extra` is True if the call already has another result, or if only one of the two rows is abandoned."""


def pairs(messages: Sequence[Message], rows: Iterable[int] | None = None) -> Iterator[Pair]:
    """Yield each tool result among the rows, paired with its tool call.

    Where several responses use one call id, a result belongs to the newest of them.
    """
    waiting: dict[tuple[str, bool], list[int]] = defaultdict(list)
    newest: dict[str, int] = {}
    for row in range(len(messages)) if rows is None else rows:
        message = messages[row]
        if message.kind is Kind.TOOL_CALL:
            calls = waiting[message.tool_id, message.abandoned]
            if calls and messages[calls[-1]].response != message.response:
                calls.clear()
            calls.append(row)
            newest[message.tool_id] = row
        elif message.kind is Kind.TOOL_RESULT and message.tool_id in newest:
            calls = waiting[message.tool_id, message.abandoned]
            yield Pair(calls.pop(), row, False) if calls else Pair(newest[message.tool_id], row, True)
