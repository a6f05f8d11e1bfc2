"""This module handles void compactions: those that OpenCode 1 ignores, so that it sends the whole history.

OpenCode reads a session backwards, as far as the first message that the newest compaction kept. Some versions gave a
fork's messages new ids but left the old id in the compaction. OpenCode then never finds that message.
"""

from typing import NamedTuple

from msgspec import structs

from inspector.files.json_values import Record, string
from inspector.formats.agents.opencode.entries import OpenCodeEntry
from inspector.formats.agents.opencode.v1 import as_plain_message, id_of, info_of, marker_of
from inspector.model.session import VOID_COMPACTION, Problem

_MESSAGE = "A compaction names a message that is not in this session, so OpenCode sends the whole history again."


class _OpenCodeCompaction(NamedTuple):
    request: str
    summary: str
    is_stale: bool


def as_opencode_reads(messages: list[Record]) -> tuple[list[Record], list[Problem]]:
    """Return the messages with each void compaction turned into ordinary messages, and any problem to report.

    If the newest compaction is void, all earlier ones are void too.
    """
    compactions = _compactions(messages)
    is_all_sent = bool(compactions) and compactions[-1].is_stale
    void = {name for one in compactions if one.is_stale or is_all_sent for name in (one.request, one.summary)}
    problems = [Problem(None, _MESSAGE, VOID_COMPACTION, compactions[-1].summary)] if is_all_sent else []
    return [as_plain_message(message) if id_of(message) in void else message for message in messages], problems


def _compactions(messages: list[Record]) -> list[_OpenCodeCompaction]:
    earlier: dict[str, Record] = {}
    found = []
    for message in messages:
        request = earlier.get(string(info_of(message).get("parentID")), {})
        if marker := marker_of(request, message):
            kept = string(marker.get("tail_start_id"))
            found.append(_OpenCodeCompaction(id_of(request), id_of(message), bool(kept) and kept not in earlier))
        earlier[id_of(message)] = message
    return found


def doubt_inherited_usage(entries: list[OpenCodeEntry]) -> None:
    """Mark as doubted each call's input that is smaller than an earlier one, in a session with void compactions.

    A fork inherits the usage of calls that were sent the compacted history, which is smaller than what the fork sends.
    """
    largest = 0
    for entry in entries:
        if entry.call and entry.call.input:
            largest = max(largest, entry.call.input)
            if entry.call.input < largest:
                entry.call = structs.replace(entry.call, input=None, doubted=entry.call.input)
