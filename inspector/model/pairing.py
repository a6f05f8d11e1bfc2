"""Which tool call each result answers. Readers, edits and exports all ask here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from inspector.model.message import Kind, Message


class Pair(NamedTuple):
    call: int
    result: int
    is_extra: bool
    """The call has its result already, or only one of the two is abandoned."""


def pairs(messages: Sequence[Message], rows: Iterable[int] | None = None) -> Iterator[Pair]:
    """Each result among the rows with its call. Where an id is used again, only the newest response can be meant."""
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
