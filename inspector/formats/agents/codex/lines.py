"""This module parses one line of a rollout into a small `CodexRecord`.

It runs for every line of the file, so it decodes only the fields that are needed.
"""

from typing import Any

import msgspec
from msgspec import Raw, Struct, structs

from inspector.files import records
from inspector.files.json_values import mapping
from inspector.files.records import DamagedRecordError
from inspector.files.source import Place
from inspector.formats.agents.codex import items
from inspector.formats.agents.codex.rows import CodexRef, item_row
from inspector.formats.reading.usage import Count
from inspector.model.message import Kind, Message

HEADER = "session_meta"
ITEM = "response_item"
CHECKPOINT = "compacted"
ORIGINATOR = "transcript-inspector"
"""This `originator` in a header marks a rollout that we converted from another agent's session."""
EDIT_NOTES = "transcript_inspector"
EARLIER_EDIT = "transcript_inspector_edit"
"""This record type replaces one of our checkpoints once a later save supersedes it.

The record keeps only the items that no other line holds.
"""
USUAL_WINDOW = 258_400
"""Codex gives its own models a context window of this many tokens."""
_OUTPUT_TOKENS = 12_000
LONGEST_OUTPUT = _OUTPUT_TOKENS * items.BYTES_PER_TOKEN
"""Codex loads a tool output of up to this many bytes whole, unless its record gives another limit."""
_NOTHING = Raw(b"")


class CodexUsage(Struct, gc=False, frozen=True):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0
    reasoning_output_tokens: Count = 0


class Info(Struct, gc=False):
    """`Info` holds the usage and the window size in a `token_count` event."""

    total_token_usage: CodexUsage | None = None
    last_token_usage: CodexUsage | None = None
    model_context_window: Count = None


class _CodexSettings(Struct, gc=False):
    service_tier: str | None = None


class RecordFacts(Struct, gc=False):
    """`RecordFacts` holds the fields that we read from events and other records that are not conversation items."""

    type: str = ""
    model: str | None = None
    info: Info | None = None
    usage: CodexUsage | None = None
    response_id: str | None = None
    model_context_window: Count = None
    num_turns: Count = 0
    thread_name: str | None = None
    event_id: str | None = None
    agent_thread_id: str | None = None
    full: bool | None = False
    error: Any = None
    turn_id: Any = None
    thread_settings: _CodexSettings | None = None


class _CodexMetadata(Struct, gc=False):
    fallback_token_limit_override: Count = None


class _Stamp(Struct, gc=False):
    id: str = ""
    kind: str = ""


class _CodexEnvelope(Struct, gc=False, rename="camel"):
    type: str = ""
    payload: Raw = _NOTHING
    timestamp: str | None = None
    ordinal: int | None = None
    id: Any = None
    metadata: _CodexMetadata | None = None
    transcript_inspector: _Stamp | None = None


class _Checkpoint(Struct, gc=False):
    replacement_history: list[Raw] | None = None


class CodexRecord(Struct, gc=False):
    """A `CodexRecord` is what stays in memory of one rollout line: its type, its place in the file and its rows."""

    type: str
    """This is the record's type or, for an `event_msg` record, the type of the event inside it."""
    place: Place
    ordinal: int | None = None
    time: str = ""
    facts: RecordFacts | None = None
    rows: tuple[Message, ...] | None = None
    """These are an item's single row, or the rows of a checkpoint's history. An item without an id has an empty id."""
    digests: tuple[int, ...] = ()
    """These are the hashes of each row's text, by which a message is recognised in a later checkpoint."""


KINDS = {kind.key: kind for kind in Kind}
_ENVELOPE, _FACTS = records.decoder_of(_CodexEnvelope), records.decoder_of(RecordFacts)
_CHECKPOINT = msgspec.json.Decoder(_Checkpoint)
_WITH_FACTS = ("event_msg", "turn_context", "token_usage_record", "world_state")


def parse_line(data: bytes, line: int, offset: int) -> CodexRecord:
    place = Place.of(data, line, offset)
    try:
        return _line(data, place)
    except msgspec.ValidationError:
        record = records.parse(data)
    if not isinstance(record, dict):
        raise DamagedRecordError("it is not a record")
    kind = mapping(record.get("payload")).get("type", "message") if record.get("type") == ITEM else record.get("type")
    if kind in (CHECKPOINT, *items.KNOWN):
        raise DamagedRecordError("its item has an unexpected shape")
    # A record type from a newer version may use our field names for anything.
    return CodexRecord("", place)


def _line(data: bytes, place: Place) -> CodexRecord:
    record = records.decode(_ENVELOPE, data)
    line = CodexRecord(record.type, place, record.ordinal, record.timestamp or "")
    if record.type == ITEM or (record.type in items.KNOWN and not record.payload):
        row, digest = item_row(
            bytes(record.payload) or data, CodexRef(place, None, _output_limit(record.metadata)), line.time
        )
        if (stamp := record.transcript_inspector) and stamp.id:
            row = structs.replace(row, id=stamp.id, kind=KINDS.get(stamp.kind, row.kind))
        line.type, line.rows, line.digests = ITEM, (row,), (digest,)
    elif record.type in (CHECKPOINT, EARLIER_EDIT):
        history = records.decode(_CHECKPOINT, bytes(record.payload)).replacement_history
        if history is not None:
            found = [item_row(bytes(item), CodexRef(place, at), line.time) for at, item in enumerate(history)]
            line.rows, line.digests = tuple(row for row, _ in found), tuple(digest for _, digest in found)
    elif record.type in _WITH_FACTS and record.payload:
        line.facts = records.decode(_FACTS, bytes(record.payload))
        line.type = line.facts.type if record.type == "event_msg" else record.type
    elif not record.type and record.id and not record.payload:
        line.type = HEADER
    return line


def _output_limit(metadata: _CodexMetadata | None) -> int:
    return ((metadata and metadata.fallback_token_limit_override) or _OUTPUT_TOKENS) * items.BYTES_PER_TOKEN
