"""This module splits one Cline message into rows, with the text that the model gets.

Cline stores texts whole and shortens the long ones for each request, so they are shortened here in the same way.
"""

import re
from typing import Any

from inspector import tools
from inspector.files.json_values import Record, listed, mapping, mappings, string
from inspector.formats import edit_notes
from inspector.formats.originals import marked_divider
from inspector.formats.reading.pieces import RecordPiece
from inspector.model.message import Content, Image, Kind

_LONGEST_OUTPUT, _LONGEST_FILE = 8_000, 50_000
_READING_TOOLS = ("read", "read_files")
_WRAPPER = re.compile(r"</?user_(?:input|command)\b[^<>]*>")


def id_of(message: Record) -> str:
    return string(message.get("id"))


def metadata_of(message: Record) -> Record:
    return mapping(message.get("metadata"))


def is_for_display(message: Record) -> bool:
    return metadata_of(message).get("displayOnly") is True


def blocks_of(message: Record) -> list[Record]:
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content)


def unwrapped(text: str) -> str:
    return _WRAPPER.sub("", text).strip()


def user_message(identifier: str, text: str, mark: Record) -> Record:
    return {"id": identifier, "role": "user", "content": [{"type": "text", "text": text}], "metadata": mark}


def pieces(message: Record) -> list[RecordPiece]:
    """Split a message into the pieces that become its rows.

    A user's consecutive texts and images are one piece. A block of an unknown type joins the piece before it.
    """
    groups: list[list[Record]] = []
    for block in blocks_of(message) if message.get("role") in ("user", "assistant") else ():
        kind = _type_of(block)
        joins = message["role"] == "user" and groups and _type_of(groups[-1][0]) in ("text", "image")
        stands_alone = kind in ("thinking", "redacted_thinking", "tool_use", "tool_result", "file")
        if groups and not stands_alone and (joins or kind not in ("text", "image")):
            groups[-1].append(block)
        else:
            groups.append([block])
    return [_piece(message, group) for group in groups]


def _type_of(block: Record) -> str:
    """Return a block's type. The stub of a cleared attachment, which is a text block with our key, counts as `file`."""
    return "file" if edit_notes.KEY in block and block.get("type") == "text" else string(block.get("type"))


def _piece(message: Record, group: list[Record]) -> RecordPiece:
    block, details = group[0], metadata_of(message)
    match _type_of(block):
        case "thinking" | "redacted_thinking":
            hidden = len(string(block.get("signature")) or string(block.get("data")))
            return RecordPiece(Kind.THINKING, Content(string(block.get("thinking"))), group, {"hidden": hidden})
        case "tool_use":
            names = {"tool": string(block.get("name")), "tool_id": string(block.get("id"))}
            return RecordPiece(Kind.TOOL_CALL, Content(tools.arguments_text(block.get("input", {}))), group, names)
        case "tool_result":
            entries = mappings(block.get("content"))
            failed = bool(block.get("is_error")) or any(entry.get("success") is False for entry in entries)
            return RecordPiece(
                Kind.TOOL_RESULT, _output(block), group, {"tool_id": string(block.get("tool_use_id")), "error": failed}
            )
        case "file" if block["type"] == "text":
            return RecordPiece(Kind.SYSTEM, Content(string(block.get("text"))), group, {"label": "attached file"})
        case "file":
            text = _shortened(string(block.get("content")), _LONGEST_FILE)
            content = Content(f'<file_content path="{string(block.get("path"))}">\n{text}\n</file_content>')
            return RecordPiece(Kind.SYSTEM, content, group, {"label": "attached file"})
    texts = [string(each.get("text")) for each in group if each.get("type") == "text"]
    images = tuple(_image(each) for each in group if each.get("type") == "image")
    if message["role"] == "assistant":
        return RecordPiece(Kind.ASSISTANT, Content("\n".join(texts), images), group, {})
    if divider := marked_divider(details) or (details.get("kind") == "compaction_summary" and Kind.SUMMARY):
        return RecordPiece(divider, Content("\n".join(texts), images), group, {})
    kind = Kind.SYSTEM if details.get("displayRole") == "system" else Kind.USER
    return RecordPiece(kind, Content("\n".join(map(unwrapped, texts)), images), group, {})


def _output(block: Record) -> Content:
    """Return a tool result's content as Cline sends it, with long strings shortened.

    A result that holds anything but texts and images is sent as JSON, escapes included.
    """
    limit = _limit_of(block)
    images: list[Image] = []

    def as_sent(value: Any) -> Any:
        if isinstance(value, list):
            return [as_sent(item) for item in value]
        if isinstance(value, dict) and value.get("type") == "image":
            images.append(_image(value))
            return {"type": "image"}
        if isinstance(value, dict):
            return {key: as_sent(item) for key, item in value.items()}
        return _shortened(value, limit) if isinstance(value, str) else value

    value = as_sent(block.get("content"))
    if listed(value) and all(mapping(item).get("type") in ("text", "image") for item in value):
        value = "\n".join(string(item.get("text")) for item in value if item["type"] == "text")
    return Content(value if isinstance(value, str) else tools.arguments_text(value), tuple(images))


def _limit_of(block: Record) -> int:
    is_file = block.get("type") == "file" or string(block.get("name")).lower() in _READING_TOOLS
    return _LONGEST_FILE if is_file else _LONGEST_OUTPUT


def with_blank_middles(block: Record) -> Record:
    """Return a block with spaces in place of the text that Cline never sends, so that it is still sent the same."""

    def blanked(value: Any) -> Any:
        if isinstance(value, list):
            return [blanked(item) for item in value]
        if isinstance(value, dict) and value.get("type") != "image":
            return {key: blanked(item) for key, item in value.items()}
        return _shortened(value, _limit_of(block), blanks=True) if isinstance(value, str) else value

    is_shortened = block.get("type") in ("tool_result", "file") and "content" in block
    return {**block, "content": blanked(block["content"])} if is_shortened else block


def _image(block: Record) -> Image:
    return Image(string(block.get("mediaType")), string(block.get("data")))


def _shortened(text: str, limit: int, blanks: bool = False) -> str:
    """Return the text as Cline shortens it: over `limit` characters, a note replaces its middle.

    Lengths are counted in UTF-16 units as in JavaScript, where an emoji counts as two. With `blanks`, the middle is
    replaced by as many spaces instead.
    """
    units = text.encode("utf-16-le", "surrogatepass") if 2 * len(text) > limit else b""
    length, side = len(units) // 2, limit // 2
    if length <= limit:
        return text
    # The note's own length depends on the number in it.
    for _ in range(2):
        note = f"\n\n...[truncated {length - 2 * side} chars]...\n\n"
        side = (limit - len(note)) // 2
    note = " " * (length - 2 * side) if blanks else note
    return note.join(end.decode("utf-16-le", "replace") for end in (units[: 2 * side], units[-2 * side :]))
