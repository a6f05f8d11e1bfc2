"""The parts of a Gemini CLI message. Calls, results and thoughts can each be stored in two places."""

from typing import Any

from inspector import tools
from inspector.files.json_values import Record, listed, mapping, mappings, string
from inspector.model.message import Content, Image

NO_ID = "name:"
"""Starts the id of a call that has none of its own, which other calls of that tool then share."""


def parts_of(content: Any) -> list[Record]:
    values = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else mapping(part) for part in values if part]


def content_of(parts: list[Record]) -> Content:
    texts, images = [], []
    for part in parts:
        data = mapping(part.get("inlineData") or part.get("fileData"))
        if string(data.get("mimeType")).startswith("image/"):
            images.append(Image(data["mimeType"], string(data.get("data"))))
        elif data:
            texts.append(f"[{string(data.get('mimeType')) or 'binary'} file]")
        elif string(part.get("text")):
            texts.append(part["text"])
    return Content("\n".join(texts), tuple(images))


def spoken(record: Record) -> Content:
    """What a message says, apart from its thoughts and whatever follows a tool's result."""
    parts = parts_of(record.get("content"))
    end = next((at for at, part in enumerate(parts) if "functionResponse" in part), len(parts))
    return content_of([part for part in parts[:end] if not part.get("thought")])


def thoughts(record: Record) -> list[str]:
    inline = [string(part.get("text")) for part in parts_of(record.get("content")) if part.get("thought")]
    beside = mappings(record.get("thoughts"))
    return inline or [f"**{string(item.get('subject'))}** {string(item.get('description'))}" for item in beside]


def calls(record: Record) -> list[Record]:
    inline = [mapping(part["functionCall"]) for part in parts_of(record.get("content")) if "functionCall" in part]
    return inline or mappings(record.get("toolCalls"))


def call_id(call_or_response: Record) -> str:
    return string(call_or_response.get("id")) or NO_ID + string(call_or_response.get("name"))


def own_results(record: Record) -> list[tuple[str, Content, bool]]:
    """The results in a user message: each one's call id, content, and whether it is a failure."""
    return _results(parts_of(record.get("content")))


def attached_results(record: Record) -> list[tuple[str, Content, bool]]:
    """The results that a reply keeps beside its calls."""
    found = []
    for call in mappings(record.get("toolCalls")):
        if parts := parts_of(call.get("result")):
            _, content, failed = next(iter(_results(parts)), ("", content_of(parts), False))
            found.append((call_id(call), content, failed or call.get("status") == "error"))
    return found


def _results(parts: list[Record]) -> list[tuple[str, Content, bool]]:
    starts = [at for at, part in enumerate(parts) if "functionResponse" in part]
    found = []
    for start, end in zip(starts, [*starts[1:], len(parts)], strict=False):
        result = mapping(parts[start]["functionResponse"])
        response = mapping(result.get("response"))
        only = next(iter(response.values())) if len(response) == 1 else response
        text = only if isinstance(only, str) else tools.arguments_text(only)
        files = [*mappings(listed(result.get("parts"))), *parts[start + 1 : end]]
        found.append((call_id(result), content_of([{"text": text}, *files]), "error" in response))
    return found
