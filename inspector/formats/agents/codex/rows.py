"""This module turns one Codex item into a row, which records where the item is and does not keep its text."""

import re
import zlib
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct, structs

from inspector.files import records
from inspector.files.records import DamagedRecordError
from inspector.files.source import Place
from inspector.formats.agents.codex import items
from inspector.model.message import Kind, Message

UNKNOWN = "unknown item"
"""This label marks a row whose item type we do not know."""
_SUMMARY_START = "Another language model started to solve this problem"
# These two patterns match what Codex itself sends in the user's role. It sends anything in the first group again
# whenever that is missing from the context.
_STANDING = re.compile(
    r"\s*(?:<(environment_context|user_instructions|recommended_plugins)>|# (AGENTS\.md) instructions)"
)
_INJECTED = re.compile(
    r"\s*<(subagent_notification|turn_aborted|user_shell_command|user_action|skill|hook_prompt|goal_context)[ >]"
)
_TAG = re.compile(r"\s*<([a-zA-Z_ -]{1,40})>")
_IMAGE_TAG = re.compile(r"</?image\b[^<>]*>")
_EXIT = re.compile(rb'(?:\\n|^")(?:Process exited with code|Exit code:) (-?\d+)|"metadata\\":\{\\"exit_code\\":(-?\d+)')
_FAILED = re.compile(rb'(?:\[.{0,50}?"text": ?)?"(?:Script failed|apply_patch verification failed)')
_EDGE = 400
_NOTHING = Raw(b"")


class CodexRef(NamedTuple):
    """A `CodexRef` says where a row's item is in a rollout. A row without an item has its text as its `ref`."""

    place: Place
    position: int | None = None
    """This is the item's index in a checkpoint's history, or None if the item is a line of its own."""
    limit: int = 0
    """Codex shortens this tool output to this many bytes. The value is 0 for any other item."""


class _CodexPart(Struct, gc=False):
    type: str = ""
    text: str | None = None
    encrypted_content: Raw = _NOTHING


class _Origin(Struct, gc=False):
    content_item_kinds: list[str] | None = None


class _CodexItem(Struct, gc=False):
    type: str
    id: str | None = None
    role: str | None = None
    name: str | None = None
    call_id: str | None = None
    content: str | list[_CodexPart] | None = None
    summary: list[_CodexPart] | None = None
    encrypted_content: Raw = _NOTHING
    arguments: Raw = _NOTHING
    input: Raw = _NOTHING
    action: Raw = _NOTHING
    output: Raw = _NOTHING
    tools: Raw = _NOTHING
    internal_chat_message_metadata_passthrough: _Origin | None = None


_ITEM = msgspec.json.Decoder(_CodexItem)
_PARTS = msgspec.json.Decoder(list[_CodexPart])


def _starts(raw: Raw, mark: bytes) -> bool:
    return bytes(memoryview(raw)[: len(mark)]) == mark


def item_row(data: bytes, ref: CodexRef, time: str) -> tuple[Message, int]:
    """Return the row for an item's JSON, and a hash of its content."""
    item = records.decode(_ITEM, data)
    identifier, call_id = item.id or "", item.call_id or ""
    if item.type == "function_call_output" and not call_id:
        # An output without a call id is how a thread receives a message that another thread delegates to it.
        row = Message(identifier, Kind.SYSTEM, ref, len(item.output), time=time, label="delegated message")
        return row, zlib.crc32(item.output)
    if item.type in items.OUTPUTS:
        return _result(item, ref, time), 0
    ref = ref._replace(limit=0)
    if item.type in items.SETTINGS or item.type not in items.KNOWN:
        standing = item.type in items.SETTINGS or item.role in ("developer", "system")
        label = _label(item.type) if item.type in items.SETTINGS else UNKNOWN
        row = Message(identifier, Kind.SYSTEM, ref, len(data), time=time, label=label, standing=standing)
        return structs.replace(row, abandoned=item.type == "ghost_snapshot"), text_digest(item.type)
    if item.type in items.ARGUMENTS:
        if item.type in ("function_call", "custom_tool_call") and not (item.name and call_id):
            raise DamagedRecordError("it is a tool call without a name or an id")
        size, tool = len(item.arguments) + len(item.input) + len(item.action), item.name or items.tool_name(item.type)
        return Message(identifier, Kind.TOOL_CALL, ref, size, tool=tool, tool_id=call_id, time=time), 0
    parts = [_CodexPart(text=item.content)] if isinstance(item.content, str) else item.content or item.summary or []
    text = "\n".join(part.text for part in parts if part.text)
    images = sum(part.type == "input_image" for part in parts) + (item.type == "image_generation_call")
    kind, label, standing = _speaker(item, text)
    # Published sessions often lack the ciphertext, but the reasoning that it stood for was still sent.
    opaque = item.type in items.SUMMARIES or (kind is Kind.THINKING and not item.content)
    hidden = max(1, len(item.encrypted_content)) if opaque else sum(len(part.encrypted_content) for part in parts)
    row = Message(identifier, kind, ref, len(text), "", "", "", False, images, hidden, time, label, standing)
    return row, zlib.crc32(item.encrypted_content, text_digest(text)) + images


def is_typed(text: str) -> bool:
    """Return whether a person wrote this text of a user message, rather than Codex injecting it."""
    return bool(text) and not (_STANDING.match(text) or _INJECTED.match(text) or text.startswith(_SUMMARY_START))


def as_typed(text: str) -> str:
    """Return what the person typed, without the tags that Codex puts around an attached image."""
    return _IMAGE_TAG.sub("", text).strip()


def text_digest(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "replace"))


def _speaker(item: _CodexItem, text: str) -> tuple[Kind, str, bool]:
    """Return the kind and label of an item's row, and whether it is standing context that Codex would send again."""
    if item.type == "reasoning":
        return Kind.THINKING, "", False
    if item.type in items.SUMMARIES:
        return Kind.SUMMARY, "encrypted summary", False
    if item.role == "assistant" or item.type == "image_generation_call":
        return Kind.ASSISTANT, "", False
    if item.type == "agent_message":
        return Kind.SYSTEM, "subagent report", False
    if not item.role:
        raise DamagedRecordError("it is a message without a role")
    tag = _TAG.match(text)
    if item.role != "user":
        return Kind.SYSTEM, _label(tag[1] if tag else "instructions"), not _INJECTED.match(text)
    origin = item.internal_chat_message_metadata_passthrough
    origins = (origin and origin.content_item_kinds) or []
    if any(name.startswith("user.") for name in origins):
        return Kind.USER, "", False
    if match := _STANDING.match(text):
        return Kind.SYSTEM, _label(match[1] or match[2]), True
    if text.startswith(_SUMMARY_START) or "compaction.summary" in origins:
        return Kind.SUMMARY, "", False
    if _INJECTED.match(text) or set(origins) - {"unknown"}:
        return Kind.SYSTEM, _label(tag[1] if tag else ""), False
    return Kind.USER, "", False


def _label(name: str) -> str:
    return name.replace("_", " ").replace("-", " ")


def _result(item: _CodexItem, ref: CodexRef, time: str) -> Message:
    if not item.call_id and item.type != "tool_search_output":
        raise DamagedRecordError("it is a tool output without the id of its call")
    size, images, output = len(item.output) + len(item.tools), 0, memoryview(item.output)
    if _starts(item.output, b"["):
        parts = records.decode(_PARTS, bytes(output))
        size, images = sum(len(part.text or "") for part in parts), sum(part.type == "input_image" for part in parts)
    status = _EXIT.search(output[:_EDGE]) or (_starts(item.output, b'"{') and _EXIT.search(output[-_EDGE // 4 :]))
    failed = (status[1] or status[2]) != b"0" if status else bool(_FAILED.match(output))
    size = min(size, ref.limit or size)
    call_id = item.call_id or ""
    return Message(item.id or "", Kind.TOOL_RESULT, ref, size, tool_id=call_id, error=failed, images=images, time=time)
