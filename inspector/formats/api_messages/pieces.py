"""This module splits one API message or item into rows, and builds the value that replaces a cleared row."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from inspector import tools
from inspector.files.json_values import Record, image_at, listed, mapping, string
from inspector.formats.api_messages.envelope import role_of
from inspector.formats.reading.blocks import block_content, cleared_block, is_provider_tool, joined
from inspector.model.errors import SaveError
from inspector.model.message import Content, Image, Kind
from inspector.text.dividers import divider_in

_SPEAKERS = {"user": Kind.USER, "assistant": Kind.ASSISTANT}
_TEXTS = ("text", "input_text", "output_text", "summary_text", "reasoning_text")
_IMAGES = ("image_url", "input_image", "computer_screenshot")
_ATTACHMENTS = {"file": "file", "input_file": "file", "input_audio": "audio"}
_ARGUMENTS = {"function_call": "arguments", "custom_tool_call": "input"}
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
REASONING_KEYS = ("reasoning_content", "reasoning")
COMPACTION = "compaction block"


class ApiPiece(NamedTuple):
    """An `ApiPiece` is the part of an API message that becomes one row, with its position inside that message."""

    kind: Kind
    content: Content
    key: str = ""
    """The piece is stored under this key of the message. The key is empty if the piece is the whole item."""
    part: int | None = None
    """This is the piece's index, if the value under `key` is a list."""
    tool: str = ""
    tool_id: str = ""
    error: bool = False
    hidden: int = 0
    label: str = ""


def pieces_of(item: Record) -> list[ApiPiece]:
    role = role_of(item)
    if role in ("tool", "function"):
        call = string(item.get("tool_call_id")) or string(item.get("name"))
        return [ApiPiece(Kind.TOOL_RESULT, content_of(item.get("content")), "content", tool_id=call)]
    if role:
        return list(_message(item, role))
    return [_item(item, string(item.get("type")))] if string(item.get("type")) else []


def is_reply(item: Record) -> bool:
    """Return whether the model wrote this message or item."""
    kind = string(item.get("type"))
    return role_of(item) == "assistant" or kind in ("reasoning", "mcp_approval_request") or kind.endswith("_call")


def content_of(value: Any) -> Content:
    if isinstance(value, list):
        return joined([content_of(part) for part in value])
    part = mapping(value)
    kind = string(part.get("type"))
    if kind in _TEXTS or kind == "refusal":
        return Content(string(part.get("text")) or string(part.get("refusal")))
    if kind in _IMAGES:
        return Content("", (_image(part),))
    if kind in _ATTACHMENTS:
        name = string(part.get("filename") or mapping(part.get("file")).get("filename"))
        file = image_at(part.get("file_data") or mapping(part.get("file")).get("file_data"))
        documents = (file.base64,) if file.media_type == "application/pdf" else ()
        return Content(f"[{_ATTACHMENTS[kind]} {name}]" if name else f"[{_ATTACHMENTS[kind]}]", (), documents)
    return block_content(value)


def cleared(item: Record, piece: ApiPiece, stub: str) -> Any:
    """Return the JSON value that replaces a piece when its row is cleared to `stub`.

    Raises `SaveError` if the API has no place for a stub in that kind of item.
    """
    if not piece.key:
        raise SaveError(f"Nothing was saved: the API takes no stub in a {piece.label or 'reasoning'} item.")
    value: Any = item.get(piece.key) if piece.part is None else item[piece.key][piece.part]
    if piece.key == "function_call":
        return {**mapping(value), "arguments": stub}
    if piece.key == "tool_calls":
        key, field = ("custom", "input") if "custom" in value else ("function", "arguments")
        return {**value, key: {**mapping(value.get(key)), field: stub}}
    if piece.part is None or not isinstance(value, dict):
        return stub
    if string(value.get("type")).startswith(("input_", "output_")) and value["type"] != "input_audio":
        return {"type": "output_text" if value["type"] == "output_text" else "input_text", "text": stub}
    return cleared_block(value, stub)


def _message(item: Record, role: str) -> Iterator[ApiPiece]:
    kind, content = _SPEAKERS.get(role, Kind.SYSTEM), item.get("content")
    label = f"{role} message" if kind is Kind.SYSTEM else ""
    for key in REASONING_KEYS:
        if string(item.get(key)):
            yield ApiPiece(Kind.THINKING, Content(item[key]), key)
            break
    if isinstance(content, list):
        yield from (_part(part, at, kind, label) for at, part in enumerate(content))
    elif content:
        yield _text(kind, content_of(content), None, label)
    if string(item.get("refusal")):
        yield ApiPiece(kind, Content(item["refusal"]), "refusal")
    for at, call in enumerate(listed(item.get("tool_calls"))):
        if isinstance(call, dict):
            yield _call(mapping(call.get("custom") or call.get("function")), "tool_calls", at, string(call.get("id")))
    if legacy := mapping(item.get("function_call")):
        yield _call(legacy, "function_call", None, string(legacy.get("name")))


def _text(kind: Kind, content: Content, part: int | None, label: str) -> ApiPiece:
    if kind is Kind.USER and (divider := divider_in(content.text)):
        kind, content = divider[0], Content(divider[1])
    return ApiPiece(kind, content, "content", part, label=label)


def _part(value: Any, at: int, kind: Kind, label: str) -> ApiPiece:
    block, content = mapping(value), content_of(value)
    match string(block.get("type")):
        case "thinking" | "redacted_thinking":
            hidden = len(string(block.get("signature") or block.get("data")))
            return ApiPiece(Kind.THINKING, content, "content", at, hidden=hidden)
        case "tool_use" | "mcp_tool_use":
            return ApiPiece(Kind.TOOL_CALL, content, "content", at, string(block.get("name")), string(block.get("id")))
        case "tool_result" | "mcp_tool_result":
            call, error = string(block.get("tool_use_id")), block.get("is_error") is True
            return ApiPiece(Kind.TOOL_RESULT, content, "content", at, tool_id=call, error=error)
        case name if is_provider_tool(name):
            # The provider ran these itself and accepts no stub for them, so they count as part of its reply.
            use = string(block.get("tool_use_id") or block.get("id"))
            return ApiPiece(kind, content, "content", at, tool_id=use, label=name.replace("_", " "))
        case "compaction" if summary := string(block.get("content")):
            # A compaction block without content records a compaction that failed, and the API ignores it.
            return ApiPiece(Kind.SUMMARY, Content(summary), "content", at, label=COMPACTION)
    return _text(kind, content, at, label)


def _call(function: Record, key: str, part: int | None, identifier: str) -> ApiPiece:
    arguments = _arguments(function.get("arguments", function.get("input")))
    return ApiPiece(Kind.TOOL_CALL, arguments, key, part, string(function.get("name")), identifier)


def _item(item: Record, kind: str) -> ApiPiece:
    call, hidden = string(item.get("call_id")), len(string(item.get("encrypted_content")))
    if kind in _ARGUMENTS:
        key = _ARGUMENTS[kind]
        return ApiPiece(Kind.TOOL_CALL, _arguments(item.get(key)), key, None, string(item.get("name")), call)
    if kind in _OUTPUTS:
        return ApiPiece(Kind.TOOL_RESULT, content_of(item.get("output")), "output", tool_id=call)
    if kind == "reasoning":
        return ApiPiece(Kind.THINKING, content_of(item.get("content") or item.get("summary")), hidden=hidden)
    # Anything else is a built-in tool's item, or a type that we do not know. The call id pairs a call with its output.
    call = call or string(item.get("id" if kind == "mcp_approval_request" else "approval_request_id"))
    opaque = ["type", "id", "call_id", "status", "encrypted_content"]
    images: tuple[Image, ...] = ()
    if kind == "image_generation_call":
        opaque, images = [*opaque, "result"], (Image("image/png", string(item.get("result"))),)
    elif mapping(item.get("output")).get("type") in _IMAGES:
        opaque, images = [*opaque, "output"], (_image(item["output"]),)
    rest = {key: value for key, value in item.items() if key not in opaque}
    content = Content(tools.arguments_text(rest) if rest else "", images)
    speaker = Kind.ASSISTANT if is_reply(item) else Kind.SYSTEM
    return ApiPiece(speaker, content, tool_id=call, hidden=hidden, label=kind.replace("_", " "))


def _arguments(value: Any) -> Content:
    return Content(value if isinstance(value, str) else tools.arguments_text(value or {}))


def _image(part: Record) -> Image:
    source = part.get("image_url")
    return image_at(source.get("url") if isinstance(source, dict) else source)
