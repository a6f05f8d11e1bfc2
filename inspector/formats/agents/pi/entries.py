"""This module gives the content that the model gets from one of pi's entries, and puts stubs into an entry."""

from collections.abc import Iterable, Mapping
from typing import Any

from inspector import tools
from inspector.files.json_values import listed, mapping, mappings, string
from inspector.model.message import Content, Image

Entry = dict[str, Any]
IMPORTED = "imported"
"""A reply that we converted from another agent's session names this as its model and its provider."""

# pi puts these texts before and after a summary when it sends it.
_FRAMES = {
    "compaction": (
        "The conversation history before this point was compacted into the following summary:\n\n<summary>\n",
        "\n</summary>",
    ),
    "branch_summary": (
        "The following is a summary of a branch that this conversation came back from:\n\n<summary>\n",
        "</summary>",
    ),
}
SUMMARIES = tuple(_FRAMES)


def body_of(entry: Entry) -> Entry:
    body: Entry = entry["message"] if entry.get("type") == "message" else entry
    return body


def blocks_of(body: Entry) -> list[Any]:
    content = body.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else listed(content)


def entry_content(entry: Entry, block: int | None) -> Content:
    """Return the content that the model gets from one block of an entry, or from the whole entry if `block` is None."""
    body = body_of(entry)
    if entry["type"] in _FRAMES:
        return Content(string(entry.get("summary")).join(_FRAMES[entry["type"]]))
    if entry["type"] == "custom":
        # This entry notes a divider that our policy made.
        return Content(string(mapping(entry.get("data")).get("text")))
    if body.get("role") == "bashExecution":
        return Content(_shell_report(body))
    return blocks_content(blocks_of(body) if block is None else blocks_of(body)[block : block + 1])


def blocks_content(blocks: list[Any]) -> Content:
    blocks = mappings(blocks)
    pictures = (block for block in blocks if block.get("type") == "image")
    images = tuple(Image(string(block.get("mimeType")), string(block.get("data"))) for block in pictures)
    return Content("\n".join(filter(None, map(_block_text, blocks))), images)


def _block_text(block: Entry) -> str:
    match block.get("type"):
        case "text" | "thinking" as key:
            return string(block.get(key))
        case "toolCall":
            return tools.arguments_text(block.get("arguments") or {})
        case "image":
            return ""
        case _:
            return tools.arguments_text(block)


def _shell_report(body: Entry) -> str:
    output, status = body.get("output"), body.get("exitCode")
    parts = [f"Ran `{body.get('command')}`\n" + (f"```\n{output}\n```" if output else "(no output)")]
    if body.get("cancelled"):
        parts.append("(command cancelled)")
    elif status:
        parts.append(f"Command exited with code {status}")
    if body.get("truncated") and body.get("fullOutputPath"):
        parts.append(f"[Output truncated. Full output: {body['fullOutputPath']}]")
    return "\n\n".join(parts)


def edited(entry: Entry, kept: Mapping[int | None, str | None]) -> Entry:
    """Return an entry with only the `kept` blocks, each replaced by its stub if it has one.

    The key None stands for the whole entry.
    """
    body = body_of(entry)
    if entry["type"] in _FRAMES or body.get("role") == "bashExecution":
        envelope = {key: entry.get(key) for key in ("id", "parentId", "timestamp")}
        return {**custom_message("transcript-inspector.cleared", kept[None] or ""), **envelope}
    blocks = blocks_of(body)
    content = [_stubbed({} if at is None else blocks[at], stub) for at, stub in kept.items()]
    # A result's details repeat its output, for display.
    return without_details(_with_body(entry, {**body, "content": content}))


def without_details(entry: Entry) -> Entry:
    """Return an entry without its `details`, which are for display and for extensions, and are never sent."""
    return _with_body(entry, {key: value for key, value in body_of(entry).items() if key != "details"})


def _with_body(entry: Entry, body: Entry) -> Entry:
    return {**entry, "message": body} if entry["type"] == "message" else body


def _stubbed(block: Entry, stub: str | None) -> Entry:
    if stub is None:
        return block
    if block.get("type") == "toolCall" and stub.startswith("{"):
        # An interrupted stream can leave the arguments a second time, as text.
        kept = {key: value for key, value in block.items() if not key.startswith("partial")}
        return {**kept, "arguments": tools.arguments(stub)}
    return {"type": "text", "text": stub}


def custom_message(name: str, text: str) -> Entry:
    """Return a new `custom_message` entry, which, unlike a summary, is sent word for word and can stand anywhere."""
    return {"type": "custom_message", "customType": name, "content": text, "display": True}


def system_prompt(messages: Iterable[Entry]) -> str:
    """Return the system prompt and tool definitions that pi's system messages add up to, each patching those before."""
    texts: list[str] = []
    sections: dict[str, Any] = {}
    definitions: dict[str, Any] = {}
    for message in messages:
        texts.append(blocks_content(blocks_of(message)).text)
        sections.update(mapping(message.get("sections")))
        definitions.update(dict.fromkeys(_by_name(message.get("toolsRemoved"))))
        definitions.update(_by_name(message.get("toolsAdded")))
    texts += [*map(string, sections.values()), *(tools.arguments_text(tool) for tool in definitions.values() if tool)]
    return "\n\n".join(filter(None, texts))


def _by_name(given: Any) -> dict[str, Any]:
    return {str(mapping(tool).get("name", tool)): tool for tool in listed(given)}
