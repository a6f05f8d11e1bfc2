"""This module reads and clears the content blocks of Anthropic's Messages API, which several agents store unchanged."""

from collections.abc import Sequence
from typing import Any

from inspector import tools
from inspector.files.json_values import mapping, string
from inspector.model.message import Content, Image

_SHORTEST_SIGNATURE = 100
"""Claude's thinking signatures are at least this long.

Other providers of its API leave it empty, or put an id there.
"""


def block_content(block: Any) -> Content:
    """Return the text, images and documents that the model gets from a string, a content block or a list of blocks."""
    if block is None or isinstance(block, str):
        return Content(block or "")
    if isinstance(block, list):
        return joined([block_content(part) for part in block])
    if not isinstance(block, dict):
        return Content(tools.arguments_text(block))
    source = block["source"] if isinstance(block.get("source"), dict) else {}
    match block.get("type"):
        case "text" | "thinking" as key:
            return Content(string(block.get(key)))
        case "redacted_thinking":
            return Content("")
        case "tool_use" | "server_tool_use" | "mcp_tool_use":
            return Content(tools.arguments_text(block.get("input", {})))
        case "tool_result" | "mcp_tool_result":
            return block_content(block.get("content"))
        case str(kind) if is_provider_tool(kind):
            result = block.get("content")
            return Content(string(mapping(result).get("text")) or tools.arguments_text(result))
        case "image":
            return Content("", (Image(string(source.get("media_type")), string(source.get("data"))),))
        case "document" if source.get("type") == "base64":
            return Content(
                f"[{string(source.get('media_type')) or 'binary'} document]", (), (string(source.get("data")),)
            )
        case "document" if source.get("type") == "text":
            return Content(string(source.get("data")))
        case _:
            return Content(tools.arguments_text(block))


def joined(parts: Sequence[Content]) -> Content:
    """Return one `Content` with the texts of these parts, each on lines of its own, and all their images and PDFs."""
    return Content(
        "\n".join(part.text for part in parts if part.text),
        tuple(image for part in parts for image in part.images),
        tuple(document for part in parts for document in part.documents),
    )


def is_provider_tool(kind: str) -> bool:
    """Return whether a block of this type is the call or the result of a tool that the provider runs itself."""
    return kind == "server_tool_use" or (kind.endswith("_tool_result") and kind != "mcp_tool_result")


def is_signed(block: Any) -> bool:
    """Return whether a block is thinking with a signature like Claude's. This helps with files that name no model."""
    kind, signature = mapping(block).get("type"), string(mapping(block).get("signature"))
    return kind == "redacted_thinking" or (kind == "thinking" and len(signature) >= _SHORTEST_SIGNATURE)


def cleared_block(block: dict[str, Any], stub: str) -> dict[str, Any]:
    """Return the block with its content replaced by a stub. No key is added, as the API rejects unknown keys."""
    match block.get("type"):
        case "tool_result" | "mcp_tool_result":
            return {**block, "content": stub}
        case "tool_use" | "mcp_tool_use":
            return {**block, "input": tools.arguments(stub)}
        case _:
            return {"type": "text", "text": stub}
