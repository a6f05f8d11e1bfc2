"""This module reads and clears the message parts of Google's Gemini API, which several agents store unchanged."""

from typing import Any

from inspector import tools
from inspector.files.json_values import Record, mapping, mappings, string
from inspector.model.message import Content, Image

NO_ID = "name:"
"""A tool call without an id gets this prefix and its tool's name as its id, which all such calls of that tool share."""


def parts_of(content: Any) -> list[Record]:
    values = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else mapping(part) for part in values if part]


def content_of(parts: list[Record]) -> Content:
    texts, images, documents = [], [], []
    for part in parts:
        data = mapping(part.get("inlineData") or part.get("fileData"))
        if string(data.get("mimeType")).startswith("image/"):
            images.append(Image(data["mimeType"], string(data.get("data"))))
        elif data:
            texts.append(f"[{string(data.get('mimeType')) or 'binary'} file]")
            if data.get("mimeType") == "application/pdf" and string(data.get("data")):
                documents.append(data["data"])
        elif string(part.get("text")):
            texts.append(part["text"])
    return Content("\n".join(texts), tuple(images), tuple(documents))


def call_id(call_or_response: Record) -> str:
    return string(call_or_response.get("id")) or NO_ID + string(call_or_response.get("name"))


def result_of(part: Record, *following: Record) -> tuple[str, Content, bool]:
    """Return a tool result's call id, its content, and whether the tool failed.

    The content includes the `following` parts, such as images, that belong to the result.
    """
    result = mapping(part["functionResponse"])
    response = mapping(result.get("response"))
    only = next(iter(response.values())) if len(response) == 1 else response
    text = only if isinstance(only, str) else tools.arguments_text(only)
    content = content_of([{"text": text}, *mappings(result.get("parts")), *following])
    return call_id(result), content, "error" in response


def result_part(call_or_response: Record, text: str, failed: bool) -> Record:
    """Return a `functionResponse` part that answers the given tool call and holds only this text."""
    names = {key: call_or_response[key] for key in ("id", "name") if key in call_or_response}
    return {"functionResponse": {**names, "response": {"error" if failed else "output": text}}}


def cleared_part(part: Record, stub: str, failed: bool = False) -> Record:
    """Return the part with its content replaced by a stub.

    A tool call keeps its thought signature, without which Gemini refuses it.
    """
    if "functionResponse" in part:
        return result_part(mapping(part["functionResponse"]), stub, failed)
    if "functionCall" in part:
        return {**part, "functionCall": {**mapping(part["functionCall"]), "args": tools.arguments(stub)}}
    return {"text": stub, **({"thought": True} if part.get("thought") else {})}
