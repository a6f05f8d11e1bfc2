"""This module parses one line of a Claude Code file into a small `ClaudeNode`.

It runs for every line, so it decodes only what it needs.
"""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from inspector.files import records
from inspector.files.json_values import mapping, string
from inspector.files.records import DamagedRecordError
from inspector.files.source import Place
from inspector.formats import edit_notes
from inspector.formats.agents.claude_code import attachments, markup, window
from inspector.formats.reading.blocks import block_content, is_provider_tool
from inspector.formats.reading.usage import Count, with_usable_usage
from inspector.model.message import Kind, Message
from inspector.text import for_models
from inspector.text.pointers import file_number
from inspector.tools.users_words import typed_in_mid_turn

EDIT_NOTES = "transcript-inspector"
ORIGINAL = "transcript-inspector-original"
"""A record of this type wraps one that an edit removed or changed. Having no `uuid` of its own, it is never sent."""
QUEUE_OPERATION = "queue-operation"
CONVERSATION = frozenset({"user", "assistant", "system", "attachment", "progress"})
TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
"""This maps each type of record that holds a title to the title's key, with the preferred type first."""
REQUEST_SHAPE = "api-request-shape"
_BOOKKEEPING = frozenset(
    "mode permission-mode agent-name cost-state tools-used call-started atis-latch pr-link "  # noqa: SIM905
    "bridge-session file-history-snapshot file-history-delta api-request api-request-shape api-request-blob "
    "api-request-route".split()
)
_TOOL_TOKENS = 1000
"""This is the usual size of the tool definition that a `tool_reference` block loads."""
_BUILT_BY_A_PLUGIN = "hook"
_NOTHING = Raw(b"")


class _OutputDetails(Struct, gc=False):
    thinking_tokens: Count = 0


class _CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: Count = 0


class ClaudeUsage(Struct, gc=False):
    type: str | None = "message"
    input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    output_tokens: Count = 0
    output_tokens_details: _OutputDetails | None = None
    cache_creation: _CacheWrites | None = None
    speed: str | None = None
    model: str | None = None
    iterations: "list[ClaudeUsage] | None" = None


class _ClaudeBlock(Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: Raw = _NOTHING
    signature: Raw = _NOTHING
    data: Raw = _NOTHING
    id: str = ""
    name: str = ""
    input: Raw = _NOTHING
    tool_use_id: str = ""
    content: Raw = _NOTHING
    is_error: bool | None = False


class _ClaudeResultPart(Struct, gc=False):
    type: str = ""
    text: Raw = _NOTHING


class _ClaudeBody(Struct, gc=False):
    content: str | list[_ClaudeBlock]
    id: str | None = None
    model: str | None = None
    usage: ClaudeUsage | None = None
    diagnostics: Any = None


class ClaudeAdditions(Struct, gc=False):
    """`ClaudeAdditions` holds the fields that we add to a record in a saved copy.

    They mark a divider, or keep the usage that was reported where we have put an estimate in its place.
    """

    divider: str = ""
    usage: ClaudeUsage | None = None
    overhead: Count = 0


class _ClaudeLink(Struct, gc=False, rename="camel"):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    is_sidechain: bool | None = False


class _Record(_ClaudeLink, gc=False, rename="camel"):
    subtype: str | None = None
    timestamp: str | None = None
    message: _ClaudeBody | None = None
    is_meta: bool | None = False
    is_compact_summary: bool | None = False
    is_api_error_message: bool | None = False
    attachment: Raw = _NOTHING
    rendered: Raw = _NOTHING
    content: Raw = _NOTHING
    record: "_Record | None" = None
    after: str | None = None
    operation: str | None = None
    copy_of: Any = None
    row_source: Any = None
    transcript_inspector: ClaudeAdditions | None = None


class ClaudeNode(Struct, gc=False):
    """A `ClaudeNode` is the parsed form of a record that has a `uuid`, and so is a link in the conversation's tree."""

    id: str
    parent: str | None
    type: str
    line: int
    sidechain: bool
    place: Place | None = None
    """This is where the record is in the file. It is None for a record that is never needed again."""
    subtype: str = ""
    rows: tuple[Message, ...] = ()
    """Each row's `ref` holds the record's place in the file and the index of the row's content block."""
    response: str = ""
    model: str = ""
    usage: ClaudeUsage | None = None
    miss_reason: str = ""
    ours: ClaudeAdditions | None = None
    """These are our additions to a reply. If there are any, `usage` is our estimate, written for the CLI to read."""
    renamed: bool = False
    """If true, `response` is an id that we made up, as the file gives several responses the same one."""
    window: int | None = None
    """This is the window of `model` if the record reveals it, or 0 if it reveals that the window is the usual one."""
    standing: bool = False
    failed: bool = False
    """If true, the record is not a reply but the error that a request got."""
    copy_of: str = ""
    """This is the uuid of the original, if the CLI wrote this record again because a plugin's compaction kept it."""
    is_built: bool = False
    """If true, a plugin built this record, as ours does for a divider or a stub."""
    wrapped: bool = False
    """If true, the record is inside an `ORIGINAL` record, and `parent` names the record that it followed."""


class SideRecord(Struct, gc=False):
    """A `SideRecord` is a record outside the conversation, such as a title, that matters for reading or saving."""

    type: str
    place: Place


class QueueOperation(Struct, gc=False):
    """A `QueueOperation` records that a message entered or left the queue in which it waits while the agent is busy."""

    name: str
    text: str
    images: int
    time: str
    place: Place


_RECORD = records.decoder_of(_Record)
_LINK = msgspec.json.Decoder(_ClaudeLink)
_PARTS = msgspec.json.Decoder(list[_ClaudeResultPart])


def parse_line(data: bytes, line: int, offset: int) -> ClaudeNode | SideRecord | QueueOperation | None:
    try:
        record = records.decode(_RECORD, data)
    except msgspec.ValidationError:
        record = _of_another_shape(data)
    kind = record.type
    if kind == "progress" and record.uuid:
        return ClaudeNode(record.uuid, record.parent_uuid, "progress", line, bool(record.is_sidechain))
    if kind in _BOOKKEEPING and kind != REQUEST_SHAPE:
        return None
    place = Place.of(data, line, offset)
    if kind == QUEUE_OPERATION:
        text, images, _ = block_content(records.parse(bytes(record.content)) if record.content else None)
        return QueueOperation(record.operation or "", text, len(images), record.timestamp or "", place)
    if kind == ORIGINAL and record.record and record.record.uuid:
        node = _node(record.record, place)
        node.wrapped, node.parent = True, record.after
        return node
    if record.uuid:
        node = _node(record, place)
        if record.subtype == "compact_boundary":
            node.parent = None  # The CLI reads no further back, whatever it names.
        if kind == "assistant":
            node.failed = bool(record.is_api_error_message)
            node.window = window.refused_at(data) if record.is_api_error_message else window.signed(data, node.model)
        return node
    if kind in ("user", "assistant"):
        raise DamagedRecordError("it is a message without an id")
    return SideRecord(kind, place)


def _of_another_shape(data: bytes) -> _Record:
    """Decode a record that does not fit our schema, or raise `DamagedRecordError`.

    A message is decoded again with its usage repaired. Of any other type only the links are kept, as a newer version
    may use our field names for anything.
    """
    try:
        link = records.decode(_LINK, data)
    except msgspec.ValidationError:
        raise DamagedRecordError("it is not a record") from None
    if link.type not in ("user", "assistant", ORIGINAL):
        return _Record(link.type, link.uuid, link.parent_uuid, link.is_sidechain)
    try:
        return records.decode(_RECORD, with_usable_usage(data, ClaudeUsage, ("message", "record", edit_notes.KEY)))
    except msgspec.ValidationError:
        raise DamagedRecordError("its message has an unexpected shape") from None


def _node(record: _Record, place: Place) -> ClaudeNode:
    uuid, time, body = record.uuid or "", record.timestamp or "", record.message
    node = ClaudeNode(
        uuid, record.parent_uuid, record.type, place.line, bool(record.is_sidechain), place, record.subtype or ""
    )
    node.copy_of, node.is_built = str(record.copy_of or ""), record.row_source == _BUILT_BY_A_PLUGIN
    if body and record.type in ("user", "assistant"):
        if record.type == "assistant":
            node.response, node.model, node.usage = body.id or uuid, body.model or "", body.usage
            if body.diagnostics:
                node.miss_reason = string(mapping(mapping(body.diagnostics).get("cache_miss_reason")).get("type"))
            node.ours = record.transcript_inspector
        blocks = [_ClaudeBlock("text", body.content)] if isinstance(body.content, str) else body.content
        node.rows = tuple([_row(record, node, block, (place, index)) for index, block in enumerate(blocks)])
    elif record.type == "attachment" and record.attachment:
        _describe_attachment(node, record, time)
    elif record.type == "system" and record.subtype == "local_command":
        node.rows = (Message(uuid, Kind.SYSTEM, (place, 0), len(record.content), time=time, label="command"),)
    return node


def _row(record: _Record, node: ClaudeNode, block: _ClaudeBlock, ref: tuple[Place, int]) -> Message:
    size, images, hidden, implied, tool_id = len(block.text), 0, 0, 0, ""
    # The provider runs some tools itself. Their calls and results are blocks of the reply.
    if block.type.endswith("tool_use"):
        kind, size, tool_id = Kind.TOOL_CALL, len(block.input), block.id
    elif block.type.endswith("tool_result"):
        kind, (size, images, implied), tool_id = Kind.TOOL_RESULT, _result_size(block.content), block.tool_use_id
    elif block.type in ("thinking", "redacted_thinking"):
        kind, size = Kind.THINKING, len(block.thinking)
        hidden = len(block.signature) + len(block.data) if size <= len('""') else 0
    else:
        kind, images = _speaker(record, block.text), block.type == "image"
        size += len(block.input) + len(block.content)
    return Message(
        node.id,
        kind,
        ref,
        size,
        node.response,
        block.name,
        tool_id,
        bool(block.is_error),
        int(images),
        hidden,
        time=record.timestamp or "",
        abandoned=bool(record.is_api_error_message),
        implied=implied,
        by_provider=bool(tool_id) and is_provider_tool(block.type),
        command=kind is Kind.USER and markup.is_command(block.text),
        holds_users_words=kind is Kind.TOOL_RESULT and _ends_with_typed_words(block.content),
    )


def _ends_with_typed_words(content: Raw) -> bool:
    """Return whether a tool result carries words typed in mid-turn. Only one that ends with a reminder is searched."""
    if b"</system-reminder>" not in bytes(memoryview(content)[-48:]) or b"The user sent " not in bytes(content):
        return False
    return bool(typed_in_mid_turn(block_content(records.parse(bytes(content))).text))


def _speaker(record: _Record, text: str) -> Kind:
    if record.type == "assistant":
        return Kind.ASSISTANT
    if record.is_compact_summary:
        return Kind.SUMMARY
    if record.transcript_inspector and record.transcript_inspector.divider == "snip":
        return Kind.SNIP_MARKER
    if record.row_source == _BUILT_BY_A_PLUGIN and file_number(text):
        # A built record can hold nothing but its text, so our dividers are known by their pointer to the saved text.
        return Kind.SUMMARY if f"\n{for_models.SUMMARY_MARK}" in f"\n{text}" else Kind.SNIP_MARKER
    return Kind.SYSTEM if record.is_meta or markup.is_injected(text) else Kind.USER


def _result_size(content: Raw) -> tuple[int, int, int]:
    """Return a tool result's size: its characters, its images, and the tokens of the tool definitions that it loads."""
    if bytes(memoryview(content)[:1]) != b"[":
        return len(content), 0, 0
    try:
        parts = _PARTS.decode(content)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return len(content), 0, 0
    types = [part.type for part in parts]
    return sum(len(part.text) for part in parts), types.count("image"), types.count("tool_reference") * _TOOL_TOKENS


def _describe_attachment(node: ClaudeNode, record: _Record, time: str) -> None:
    attachment: Any = records.parse(bytes(record.attachment))
    if not isinstance(attachment, dict):
        return
    node.standing = attachments.is_standing(attachment)
    if attachment.get("type") == "model":
        node.model, node.window = window.named(attachment)
    content = attachments.sent_content(attachment, records.parse(bytes(record.rendered)) if record.rendered else None)
    if content is not None:
        typed = attachments.is_typed_by_user(attachment)
        row = Message(
            id=node.id,
            kind=Kind.USER if typed else Kind.SYSTEM,
            ref=(node.place, 0),
            size=len(content.text),
            images=len(content.images),
            time=time,
            label="" if typed else str(attachment.get("type")).replace("_", " "),
            standing=node.standing,
            implied=0 if record.rendered else attachments.wording_tokens(attachment),
        )
        node.rows = (row,)
