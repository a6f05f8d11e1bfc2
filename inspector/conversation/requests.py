"""This module builds the body of an OpenAI or Anthropic API request from a conversation.

The body leaves out the model and its settings.
"""

from inspector import tools
from inspector.conversation.images import within
from inspector.conversation.losses import Losses
from inspector.conversation.turns import NeutralMessage, ToolUse
from inspector.files import records
from inspector.files.json_values import Record
from inspector.model.message import Content
from inspector.model.providers import CLAUDES_REQUEST_BYTES, claudes_longest_edge

WRAPPED = 'free-text arguments wrapped as {"input": ...}'
_OPENING = "[The conversation starts here.]"
_NO_IMAGE = "[An image was left out here.]"
LARGEST_REQUEST = CLAUDES_REQUEST_BYTES - 1_000_000
"""`LARGEST_REQUEST` is our limit in bytes. It leaves room for the caller's tools and next message."""


def openai_request(turns: list[NeutralMessage], losses: Losses) -> Record:
    """Return the conversation as the body of a request to OpenAI's Chat Completions API."""
    messages: list[Record] = []
    for turn in turns:
        if turn.role != "assistant":
            messages += [{"role": turn.role, "content": _openai_content(content)} for content in turn.said]
            continue
        reply: Record = {"role": "assistant", "content": "\n\n".join(content.text for content in turn.said) or None}
        if turn.thinking:
            reply["reasoning_content"] = "\n\n".join(turn.thinking)
        if turn.uses:
            reply["tool_calls"] = [_openai_call(use, losses) for use in turn.uses]
        messages.append(reply)
        messages += [{"role": "tool", "tool_call_id": use.id, "content": use.result.text} for use in turn.uses]
        losses.add("failed tool result", "not flagged, as the API has no such flag", sum(u.failed for u in turn.uses))
        if images := tuple(image for use in turn.uses for image in use.result.images):
            losses.add("image", "moved from a tool result to a user message after it", len(images))
            messages.append({"role": "user", "content": _openai_content(Content("", images))})
    return {"messages": messages}


def anthropic_request(turns: list[NeutralMessage], losses: Losses) -> Record:
    request = _anthropic_request(with_acceptable_images(turns, losses), losses)
    if _excess(request) > 0:
        losses.remark("Even without images the request is too large for the API, which takes at most 32 MB.")
    return request


def with_acceptable_images(turns: list[NeutralMessage], losses: Losses) -> list[NeutralMessage]:
    """Return the messages with their images scaled down to what Anthropic takes, less the oldest of too many bytes."""
    if not (images := sum(len(content.images) for turn in turns for content in turn.contents)):
        return turns
    edge = claudes_longest_edge(images)

    def fitted(content: Content) -> Content:
        return Content(content.text, tuple(filter(None, (within(image, edge, losses) for image in content.images))))

    turns = [turn.mapped(fitted) for turn in turns]
    excess = _excess(_anthropic_request(turns, Losses()))

    def lighter(content: Content) -> Content:
        nonlocal excess
        while excess > 0 and content.images:
            excess -= len(content.images[0].base64)
            losses.add("image", "left out, oldest first, as a request takes at most 32 MB")
            content = Content(f"{content.text}\n{_NO_IMAGE}".lstrip(), content.images[1:])
        return content

    return [turn.mapped(lighter) for turn in turns]


def _excess(request: Record) -> int:
    """Return by how many bytes a request is too large."""
    return len(records.pretty(request).encode()) - LARGEST_REQUEST


def _anthropic_request(turns: list[NeutralMessage], losses: Losses) -> Record:
    messages: list[Record] = []

    def say(role: str, blocks: list[Record]) -> None:
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})

    for turn in (turn for turn in turns if turn.role != "system"):
        if turn.role == "assistant" and not messages:
            losses.remark("A short user message was put first, as the API does not start with a reply.")
            say("user", anthropic_blocks(Content(_OPENING)))
        said = [block for content in turn.said for block in anthropic_blocks(content)]
        thinking = [{"type": "thinking", "thinking": text, "signature": ""} for text in turn.thinking]
        say(turn.role, [*thinking, *said, *(_tool_use(use, losses) for use in turn.uses)])
        # A result that is flagged as a failure may hold only text.
        moved = tuple(image for use in turn.uses if _is_flagged(use) for image in use.result.images)
        losses.add("image", "moved from a failed tool result to just after it", len(moved))
        say("user", [*map(_tool_result, turn.uses), *anthropic_blocks(Content("", moved))])
    if messages and messages[-1]["role"] == "assistant":
        # The API takes a last reply for the start of its own, and rejects one that ends in white space.
        messages[-1]["content"][-1]["text"] = messages[-1]["content"][-1]["text"].rstrip()
    system = "\n\n".join(content.text for turn in turns if turn.role == "system" for content in turn.said)
    return {**({"system": system} if system else {}), "messages": messages}


def _openai_content(content: Content) -> str | list[Record]:
    urls = [f"data:{image.media_type};base64,{image.base64}" for image in content.images]
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return [*anthropic_blocks(Content(content.text)), *images] if images else content.text


def _openai_call(use: ToolUse, losses: Losses) -> Record:
    arguments = use.arguments if use.parsed is not None else tools.arguments_text(_input(use, losses))
    return {"id": use.id, "type": "function", "function": {"name": use.name, "arguments": arguments}}


def anthropic_blocks(content: Content) -> list[Record]:
    sources = [{"type": "base64", "media_type": image.media_type, "data": image.base64} for image in content.images]
    text: list[Record] = [{"type": "text", "text": content.text}] if content.text.strip() else []
    return [*text, *({"type": "image", "source": source} for source in sources)]


def _tool_use(use: ToolUse, losses: Losses) -> Record:
    return {"type": "tool_use", "id": use.id, "name": use.name, "input": _input(use, losses)}


def _tool_result(use: ToolUse) -> Record:
    block: Record = {"type": "tool_result", "tool_use_id": use.id}
    if _is_flagged(use):
        return {**block, "content": use.result.text, "is_error": True}
    if content := anthropic_blocks(use.result):
        block["content"] = content if use.result.images else use.result.text
    return block


def _is_flagged(use: ToolUse) -> bool:
    """Return whether to mark a tool result as an error. The API rejects that mark on a result without text."""
    return use.failed and bool(use.result.text.strip())


def _input(use: ToolUse, losses: Losses) -> Record:
    losses.add("tool call", WRAPPED, use.parsed is None)
    return use.input
