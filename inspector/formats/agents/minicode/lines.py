"""This module parses one line of a MiniCode log, and loads a row's text from the file on demand."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from inspector import tools
from inspector.files import records
from inspector.files.json_values import listed, mapping
from inspector.files.records import DamagedRecordError
from inspector.files.source import Place, Source
from inspector.formats import edit_notes
from inspector.formats.originals import marked_divider
from inspector.formats.reading.blocks import block_content, is_signed
from inspector.model.message import Content, Kind, Message

OUR_DIVIDER = "transcript_inspector_divider"
"""We store a divider in a record of this type. It has no `message`, so MiniCode skips it."""
_KINDS = {
    "user": Kind.USER,
    "assistant": Kind.ASSISTANT,
    "progress": Kind.ASSISTANT,
    "system": Kind.SYSTEM,
    "thinking": Kind.THINKING,
    "tool_call": Kind.TOOL_CALL,
    "tool_result": Kind.TOOL_RESULT,
    "summary": Kind.SUMMARY,
    "snip_boundary": Kind.SNIP_MARKER,
}


class MiniCodeEntry(NamedTuple):
    """A `MiniCodeEntry` is what stays in memory of one line: its type, its place in the file and its row, if any."""

    type: str
    id: str
    place: Place
    message: Message | None
    details: dict[str, Any]
    """This holds a reply's usage, or the metadata of a boundary, snip marker or collapse."""
    restates: bool = False
    """This is true for a `compact_boundary` that we wrote, which only introduces the list of what is to be sent."""
    signed: bool = False


def parse_line(data: bytes, line: int, offset: int) -> MiniCodeEntry:
    record = records.parse(data)
    if not isinstance(record, dict):
        raise DamagedRecordError("it is not a record")
    kind, identifier = str(record.get("type")), str(record.get("uuid") or f"line-{line}")
    place = Place.of(data, line, offset)
    if kind == "context_collapse":
        span = field(record, "contextCollapseSpan")
        return MiniCodeEntry(kind, identifier, place, _message(record, Kind.SUMMARY, identifier, place), span)
    ours = field(record, edit_notes.KEY)
    divider = marked_divider(record)
    if kind == OUR_DIVIDER and divider:
        return MiniCodeEntry(kind, identifier, place, _message(record, divider, identifier, place), ours)
    if kind not in _KINDS:
        restates = kind == "compact_boundary" and bool(ours)
        return MiniCodeEntry(kind, identifier, place, None, field(record, "compactMetadata"), restates)
    if not isinstance(record.get("message"), dict):
        raise DamagedRecordError("its message has an unexpected shape")
    body = record["message"]
    message = _message(record, divider or _KINDS[kind], identifier, place)
    usage = field(body, "providerUsage")
    details = {**usage, "stale": body.get("usageStale") is True} if usage else field(record, "snipMetadata")
    if kind == "snip_boundary":
        details = {**details, "once removed": body.get("removedMessageIds")}
    return MiniCodeEntry(
        kind, identifier, place, message, details, signed=any(map(is_signed, listed(body.get("blocks"))))
    )


def field(record: dict[str, Any], key: str) -> dict[str, Any]:
    return mapping(record.get(key))


def original_body(record: dict[str, Any]) -> dict[str, Any]:
    """Return a record's message as it was before we cleared it."""
    return field(field(record, edit_notes.KEY), "original") or field(record, "message")


def _message(record: dict[str, Any], kind: Kind, identifier: str, place: Place) -> Message:
    body = original_body(record)
    return Message(
        id=identifier,
        kind=kind,
        ref=place,
        size=len(_content(record).text),
        tool=str(body.get("toolName") or ""),
        tool_id=str(body.get("toolUseId") or ""),
        error=body.get("isError") is True,
        time=str(record.get("timestamp") or ""),
    )


def _content(record: dict[str, Any]) -> Content:
    if record.get("type") == OUR_DIVIDER:
        return block_content(field(record, edit_notes.KEY).get("text"))
    body = original_body(record)
    match record.get("type"):
        case "context_collapse":
            return block_content(field(record, "contextCollapseSpan").get("summary"))
        case "tool_call":
            return Content(tools.arguments_text(body.get("input", {})))
        case "thinking":
            return block_content(body.get("blocks"))
        case _:
            return block_content(body.get("content"))


@dataclass(frozen=True, eq=False)
class MiniCodeLog:
    """A `MiniCodeLog` is the `Store` of a MiniCode session, which loads each row's text from its line."""

    source: Source
    entries: list[MiniCodeEntry]

    def content(self, message: Message) -> Content:
        return _content(self.source.record_at(message.ref))

    def raw(self, message: Message) -> str:
        return records.pretty(self.source.record_at(message.ref))
