"""This module reads and changes the items of OpenAI's Responses API, as Codex stores them in a rollout."""

from typing import Any

from inspector import tools
from inspector.files.json_values import image_at, mapping, mappings, string
from inspector.model.message import Content, Image

Item = dict[str, Any]

ARGUMENTS = {
    "function_call": "arguments",
    "custom_tool_call": "input",
    "local_shell_call": "action",
    "web_search_call": "action",
    "tool_search_call": "arguments",
}
OUTPUTS = {"function_call_output": "output", "custom_tool_call_output": "output", "tool_search_output": "tools"}
SUMMARIES = ("compaction", "compaction_summary", "context_compaction")
SETTINGS = ("additional_tools", "configuration_update")
"""These item types hold settings. Without an `additional_tools` item, Codex sends its instructions and tools twice."""
KNOWN = (*SETTINGS, "message", "agent_message", "reasoning", "image_generation_call", *ARGUMENTS, *OUTPUTS, *SUMMARIES)
BYTES_PER_TOKEN = 4
"""Codex assumes this many bytes to a token when it shortens a tool's output."""


def item_content(item: Item) -> Content:
    kind = string(item.get("type"))
    if kind in ARGUMENTS:
        given = item.get(ARGUMENTS[kind])
        return Content(given if isinstance(given, str) else "" if given is None else tools.arguments_text(given))
    if kind in ("message", "agent_message"):
        return _parts_content(item.get("content"))
    if kind in ("function_call_output", "custom_tool_call_output"):
        return _parts_content(_output(item))
    if kind == "reasoning":
        return _parts_content(item.get("content") or item.get("summary"))
    if kind == "image_generation_call":
        return Content(str(item.get("revised_prompt") or ""), (Image("image/png", str(item.get("result") or "")),))
    return Content("" if kind in SUMMARIES else tools.arguments_text(item.get("tools", item)))


def _output(item: Item) -> Any:
    output = item.get("output")
    return output.get("content") if isinstance(output, dict) else output


def _parts_content(parts: Any) -> Content:
    if not isinstance(parts, list):
        return Content(parts if isinstance(parts, str) else "")
    images = tuple(image_at(part.get("image_url")) for part in mappings(parts) if part.get("type") == "input_image")
    return Content("\n".join(filter(None, map(_text, parts))), images)


def _text(part: Any) -> str:
    return string(mapping(part).get("text"))


def shortened(item: Item, limit: int, blanks: bool = False) -> Item:
    """Return a tool output item as Codex loads it, with the middle removed from any text over `limit` bytes.

    With `blanks`, spaces replace what would be removed, so that Codex loads the result just as it loads the item.
    """
    output, shorten = item.get("output"), _with_blank_middle if blanks else _without_middle
    if isinstance(output, str):
        return {**item, "output": shorten(output, limit)}
    if not isinstance(output, list):
        return item
    parts, omitted = [], 0
    for part in output:
        if not (text := _text(part)):
            parts.append(part)
        elif limit > 0:
            parts.append({**part, "text": shorten(text, limit)})
            limit -= _tokens(len(text.encode("utf-8", "replace"))) * BYTES_PER_TOKEN
        elif blanks:
            parts.append({**part, "text": " "})
        else:
            omitted += 1
    note = [{"type": "input_text", "text": f"[omitted {omitted} text items ...]"}] if omitted else []
    return {**item, "output": [*parts, *note]}


def _without_middle(text: str, limit: int) -> str:
    data = text.encode("utf-8", "replace")
    if len(data) <= limit:
        return text
    head, tail = (end.decode("utf-8", "ignore") for end in (data[: limit // 2], data[len(data) - limit // 2 :]))
    return f"{head}…{_tokens(len(data) - limit)} tokens truncated…{tail}"


def _with_blank_middle(text: str, limit: int) -> str:
    # Each end keeps three more bytes, as the edge of what is sent may fall inside a character.
    data, side = text.encode("utf-8", "replace"), limit // 2 + 3
    if len(data) <= 2 * side:
        return text
    head, tail = (end.decode("utf-8", "ignore") for end in (data[:side], data[-side:]))
    return head + " " * (len(data) - len(f"{head}{tail}".encode())) + tail


def _tokens(size: int) -> int:
    return -(-size // BYTES_PER_TOKEN)


def message(text: str, role: str = "user") -> Item:
    part = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
    return {"type": "message", "role": role, "content": [part]}


def well_formed(item: Item) -> Item:
    """Return the item with each field in the exact type that Codex expects.

    We read items leniently, but Codex skips a whole checkpoint if it cannot parse one item in it.
    """
    kind = item.get("type")
    if kind == "message" and not isinstance(item.get("content"), list):
        return {**item, **message(item_content(item).text, item["role"])}
    if kind in ("function_call", "custom_tool_call"):
        return {**item, ARGUMENTS[kind]: item_content(item).text}
    if OUTPUTS.get(str(kind)) == "output" and not isinstance(item.get("output"), str | list):
        return {**item, "output": item_content(item).text}
    return {**item, "summary": item.get("summary") or []} if kind == "reasoning" else item


def unpaired(item: Item) -> Item:
    """Return the item without its id, so that the API accepts it without the reasoning that came with it."""
    return {key: value for key, value in item.items() if key != "id"}


def as_function(item: Item) -> Item:
    """Return a built-in tool's call or output as a function call or output, and any other item unchanged.

    Built-in tools' items have fixed shapes with no room for a stub, while a function's take any text.
    """
    kind, text = item["type"], item_content(item).text
    if kind in ("local_shell_call", "tool_search_call") and item.get("call_id"):
        return {"type": "function_call", "name": tool_name(kind), "arguments": text, "call_id": item["call_id"]}
    if kind == "tool_search_output" and item.get("call_id"):
        return {"type": "function_call_output", "call_id": item["call_id"], "output": text}
    return item


def tool_name(kind: str) -> str:
    return kind.removesuffix("_call")


def cleared(item: Item, stub: str) -> Item:
    item = as_function(item)
    match item["type"]:
        case "function_call" | "custom_tool_call" as kind:
            return {**item, ARGUMENTS[kind]: stub}
        case "function_call_output" | "custom_tool_call_output":
            return {**item, "output": stub}
        case _:
            return message(stub, item.get("role", "user" if item["type"] == "agent_message" else "assistant"))
