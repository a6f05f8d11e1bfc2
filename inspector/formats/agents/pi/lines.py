"""This module parses one line of a pi file into a small `PiNode`.

It runs for every line, so it decodes only what it needs.
"""

from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct, structs

from inspector.files import records
from inspector.files.json_values import mapping, string
from inspector.files.records import DamagedRecordError
from inspector.files.source import Place
from inspector.formats import edit_notes
from inspector.formats.agents.pi.entries import SUMMARIES
from inspector.formats.reading.usage import Count, with_usable_usage
from inspector.model.message import Kind, Message

EDIT_NOTES = "transcript-inspector"
"""This is the `customType` of the entry that holds our notes, at the end of what we wrote in a copy."""
POLICY_RUN = "transcript-inspector.policy"
"""This is the `customType` of the entry that describes one run of our policy inside pi."""
DIVIDERS = {Kind.SNIP_MARKER: "transcript-inspector.snip", Kind.SUMMARY: "transcript-inspector.summary"}
_DIVIDER_KINDS = {name: kind for kind, name in DIVIDERS.items()}
_OPENCLAW_BOOKKEEPING = ("delivery-mirror", "gateway-injected")
_NOTHING = Raw(b"")


class PiRef(NamedTuple):
    place: Place
    block: int | None
    """This is the index of the row's content block, or None for a row that is its whole entry."""
    original: bool
    """If true, the row is in the entry as it was before our edit, which the same line holds too."""


class PiUsage(Struct, gc=False, rename="camel"):
    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    reasoning: Count = 0
    reasoning_tokens: Count = 0
    total_tokens: Count = 0
    cache_write_1h: Count = msgspec.field(default=0, name="cacheWrite1h")


class _PiBlock(Struct, gc=False, rename="camel"):
    type: str = ""
    text: Raw = _NOTHING
    thinking: Raw = _NOTHING
    thinking_signature: Raw = _NOTHING
    redacted: bool | None = False
    id: str = ""
    name: str = ""
    arguments: Raw = _NOTHING


class _PiBody(Struct, gc=False, rename="camel"):
    role: str
    content: str | list[_PiBlock] | None = None
    api: str | None = None
    provider: str | None = None
    model: str | None = None
    usage: PiUsage | None = None
    stop_reason: str | None = None
    tool_call_id: str | None = None
    tool_name: str | None = None
    is_error: bool | None = False
    custom_type: str | None = None
    output: Raw = _NOTHING
    exclude_from_context: bool | None = False


class _PiLink(Struct, gc=False, rename="camel"):
    type: str = ""
    id: str | None = None
    parent_id: str | None = None


class _PiAdditions(Struct, gc=False):
    original: "_PiEntry | None" = None


class _PiEntry(_PiLink, gc=False, rename="camel"):
    timestamp: str | None = None
    message: _PiBody | None = None
    custom_type: str | None = None
    content: str | list[_PiBlock] | None = None
    summary: str | None = None
    data: Raw = _NOTHING
    model: str | None = None
    usage: PiUsage | None = None
    target_id: str | None = None
    append_parent_id: str | None = None
    append_mode: str | None = None
    transcript_inspector: _PiAdditions | None = None


class PiNode(Struct, gc=False):
    type: str
    id: str
    """The id is empty in version 1 of the format, and for a record that is not an entry of the tree."""
    parent: str | None
    place: Place
    name: str = ""
    """This is a message's role, or a custom entry's type."""
    rows: tuple[Message, ...] = ()
    model: str = ""
    usage: PiUsage | None = None
    from_openclaw: bool = False
    failed: bool = False
    """If true, the entry is a reply that ended in an error."""
    original_rows: tuple[Message, ...] | None = None
    """If we changed the entry, these are the rows that it had before."""
    target: str | None = None
    append_to: str | None = None
    """In a `leaf` entry, `target` is the new end of the path, and `append_to` is the parent that the next will name."""
    is_side: bool = False


_ENTRY = records.decoder_of(_PiEntry)
_LINK = msgspec.json.Decoder(_PiLink)


def parse_line(data: bytes, line: int, offset: int) -> PiNode:
    place = Place.of(data, line, offset)
    try:
        entry = records.decode(_ENTRY, data)
    except msgspec.ValidationError:
        entry = _of_another_shape(data)
    node = PiNode(entry.type, entry.id or "", entry.parent_id, place, entry.custom_type or "")
    node.rows = _rows(entry, PiRef(place, None, False))
    node.target, node.append_to, node.is_side = entry.target_id, entry.append_parent_id, entry.append_mode == "side"
    if entry.transcript_inspector and entry.transcript_inspector.original:
        node.original_rows = _rows(entry.transcript_inspector.original, PiRef(place, None, True))
    if entry.type == "message" and (body := entry.message):
        node.name, node.model, node.usage = body.role, body.model or "", body.usage
        node.from_openclaw, node.failed = body.provider == "openclaw", body.stop_reason == "error"
    else:
        node.model, node.usage = (entry.model or "", entry.usage) if entry.type == "usage" else ("", None)
        node.from_openclaw = entry.type in ("reset", "leaf") or node.name.startswith(("openclaw", "model-snapshot"))
    return node


def _of_another_shape(data: bytes) -> _PiEntry:
    """Decode an entry that does not fit our schema, or raise `DamagedRecordError`.

    A message is decoded again with its usage repaired. Of any other type only the links are kept, as a newer version
    may use our field names for anything.
    """
    try:
        link = records.decode(_LINK, data)
    except msgspec.ValidationError:
        if isinstance(records.parse(data), dict):
            return _PiEntry()
        raise DamagedRecordError("it is not a record") from None
    if link.type not in ("message", "custom_message", "leaf", *SUMMARIES):
        return _PiEntry(link.type, link.id, link.parent_id)
    try:
        return records.decode(_ENTRY, with_usable_usage(data, PiUsage, ("message", edit_notes.KEY, "original")))
    except msgspec.ValidationError:
        raise DamagedRecordError("its message has an unexpected shape") from None


def _rows(entry: _PiEntry, ref: PiRef) -> tuple[Message, ...]:
    row = Message(entry.id or "", Kind.SYSTEM, ref, 0, time=entry.timestamp or "")
    if entry.type == "compaction" or (entry.type == "branch_summary" and entry.summary):
        label = "" if entry.type == "compaction" else "branch summary"
        return (structs.replace(row, kind=Kind.SUMMARY, size=len(entry.summary or ""), label=label),)
    if entry.type == "custom" and entry.custom_type in _DIVIDER_KINDS:
        return (structs.replace(row, kind=_DIVIDER_KINDS[entry.custom_type], size=_noted_text_size(entry.data)),)
    if entry.type == "custom_message":
        return _message_rows(_PiBody("custom", entry.content, custom_type=entry.custom_type), row)
    return _message_rows(entry.message, row) if entry.type == "message" and entry.message else ()


def _noted_text_size(data: Raw) -> int:
    return len(string(mapping(records.parse(bytes(data)) if data else None).get("text")))


def _message_rows(body: _PiBody, row: Message) -> tuple[Message, ...]:
    blocks = [_PiBlock("text", Raw(body.content))] if isinstance(body.content, str) else body.content or []
    match body.role:
        case "user":
            row = structs.replace(row, kind=Kind.USER)
        case "assistant":
            bookkeeping = body.provider == "openclaw" and body.model in _OPENCLAW_BOOKKEEPING
            unsent = bookkeeping or body.stop_reason in ("aborted", "error")
            row = Message(row.id, Kind.ASSISTANT, row.ref, 0, response=row.id, time=row.time, abandoned=unsent)
        case "custom" | "hookMessage":
            kind = _DIVIDER_KINDS.get(body.custom_type or "", Kind.SYSTEM)
            row = structs.replace(row, kind=kind, label=(body.custom_type or "") if kind is Kind.SYSTEM else "")
        case "toolResult":
            size, images = sum(len(block.text) for block in blocks), sum(block.type == "image" for block in blocks)
            tool, tool_id, error = body.tool_name or "", body.tool_call_id or "", bool(body.is_error)
            return (Message(row.id, Kind.TOOL_RESULT, row.ref, size, "", tool, tool_id, error, images, time=row.time),)
        case "bashExecution":
            unsent = bool(body.exclude_from_context)
            return (structs.replace(row, size=len(body.output), label="shell command", abandoned=unsent),)
        case _:
            return ()
    return tuple([_block_row(block, at, body, row) for at, block in enumerate(blocks)])


def _block_row(block: _PiBlock, at: int, body: _PiBody, row: Message) -> Message:
    """Return the row of the block at this position. `row` has what all the rows of the message share."""
    kind, size, hidden, tool, tool_id = row.kind, len(block.text), 0, "", ""
    if block.type == "toolCall":
        kind, size, tool, tool_id = Kind.TOOL_CALL, len(block.arguments), block.name, block.id
    elif block.type == "thinking":
        # With the Responses API the text is only a summary, and the signature is the reasoning itself.
        opaque = block.redacted or len(block.thinking) <= len('""') or "responses" in (body.api or "")
        kind, size, hidden = Kind.THINKING, len(block.thinking), len(block.thinking_signature) if opaque else 0
    return Message(
        row.id,
        kind,
        PiRef(row.ref.place, at, row.ref.original),
        size,
        row.response,
        tool,
        tool_id,
        images=int(block.type == "image"),
        hidden=hidden,
        time=row.time,
        label=row.label,
        abandoned=row.abandoned,
    )
