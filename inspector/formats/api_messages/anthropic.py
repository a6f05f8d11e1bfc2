"""This module defines the format for files that hold messages of Anthropic's Messages API."""

from inspector.files.json_values import mappings, string
from inspector.files.source import Source
from inspector.formats.api_messages.envelope import envelope_of, role_of
from inspector.formats.api_messages.reader import read, read_metadata
from inspector.formats.api_messages.writer import write
from inspector.formats.format import Format

_OWN_BLOCKS = (
    "tool_use",
    "tool_result",
    "thinking",
    "redacted_thinking",
    "server_tool_use",
    "mcp_tool_use",
    "compaction",
)


def _recognises(source: Source) -> bool:
    """Return whether the file holds API messages with something specific to Anthropic and nothing specific to OpenAI.

    Plain text messages alone decide nothing, because they are the same in both APIs.
    """
    envelope = envelope_of(source.head)
    if envelope is None:
        return False
    request, messages = envelope.request, mappings(envelope.items)
    if any(role_of(message) == "tool" or message.get("tool_calls") for message in messages):
        return False
    blocks = (block for message in messages for block in mappings(message.get("content")))
    if any(block.get("type") in _OWN_BLOCKS or "source" in block for block in blocks):
        return True
    roles = [role_of(message) for message in messages]
    if "developer" in roles:
        return False
    if "system" in request or "anthropic_version" in request:
        return True
    if any("input_schema" in tool for tool in mappings(request.get("tools"))):
        return True
    # Anthropic accepts a system message later in the list. A list that opens with one was sent to a gateway that speaks
    # OpenAI's API.
    is_claude = any(string(record.get("model")).startswith("claude") for record in (request, *messages))
    return is_claude and roles[:1] != ["system"]


FORMAT = Format(
    _recognises,
    lambda source, _: read(source, "anthropic"),
    write,
    read_metadata=read_metadata,
    copy_is_context_only=True,
)
