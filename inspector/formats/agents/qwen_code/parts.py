"""This module splits one Qwen Code record into the pieces that become its rows."""

from inspector import tools
from inspector.files.json_values import Record, mapping, string
from inspector.formats.originals import marked_divider
from inspector.formats.reading.gemini_parts import call_id, content_of, parts_of, result_of
from inspector.formats.reading.pieces import RecordPiece
from inspector.model.message import Content, Kind

REMINDER = "<system-reminder>"
_TYPED = ("", "mid_turn_user_message", "realtime_message")


def id_of(record: Record) -> str:
    return string(record.get("uuid"))


def payload(record: Record) -> Record:
    return mapping(record.get("systemPayload"))


def parts_in(record: Record) -> list[Record]:
    is_message = record.get("type") in ("user", "assistant", "tool_result") and id_of(record)
    return parts_of(mapping(record.get("message")).get("parts")) if is_message else []


def pieces(record: Record) -> list[RecordPiece]:
    """Split a record into the pieces that become its rows.

    Adjacent texts are one piece, as are adjacent thoughts. Any text or media after a tool result belongs to that
    result.
    """
    groups: list[list[Record]] = []
    for part in parts_in(record):
        shape, before = _shape(part), _shape(groups[-1][0]) if groups else ""
        if (shape == before == "thought") or (shape == "text" and before in ("text", "functionResponse")):
            groups[-1].append(part)
        else:
            groups.append([part])
    return [_piece(record, group) for group in groups]


def user_record(identifier: str, text: str, mark: Record) -> Record:
    return {"uuid": identifier, "type": "user", "message": {"role": "user", "parts": [{"text": text}]}, **mark}


def _shape(part: Record) -> str:
    return next((key for key in ("functionCall", "functionResponse", "thought") if part.get(key)), "text")


def _piece(record: Record, group: list[Record]) -> RecordPiece:
    match _shape(group[0]):
        case "functionCall":
            call = mapping(group[0]["functionCall"])
            details = {"tool": string(call.get("name")), "tool_id": call_id(call)}
            return RecordPiece(Kind.TOOL_CALL, Content(tools.arguments_text(call.get("args", {}))), group, details)
        case "functionResponse":
            identifier, content, failed = result_of(*group)
            return RecordPiece(Kind.TOOL_RESULT, content, group, {"tool_id": identifier, "error": failed})
        case "thought":
            return RecordPiece(Kind.THINKING, content_of(group), group, {})
    subtype = string(record.get("subtype"))
    if record["type"] == "assistant":
        return RecordPiece(Kind.ASSISTANT, content_of(group), group, {})
    if divider := marked_divider(record):
        return RecordPiece(divider, content_of(group), group, {})
    if record["type"] == "user" and subtype in _TYPED and record.get("provenance") != "system":
        return RecordPiece(Kind.USER, content_of(group), group, {})
    return RecordPiece(Kind.SYSTEM, content_of(group), group, {"label": subtype.replace("_", " ")})
