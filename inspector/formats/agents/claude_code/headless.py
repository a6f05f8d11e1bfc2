"""Claude Code's print mode."""

from typing import Any

from inspector.files.json_values import mapping, mappings, string
from inspector.formats.headless import Headless, Reply, Setup
from inspector.text.for_models import SUMMARISER


def _arguments(_: Setup) -> list[str]:
    """`--bare` would not do: it also ignores a subscription's login. A version that lacks a flag refuses to start."""
    return [
        *("--print", "--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
        *("--no-session-persistence", "--system-prompt", SUMMARISER),
        *("--output-format", "stream-json", "--verbose", "--include-partial-messages"),
    ]


def _after_event(reply: Reply, event: dict[str, Any]) -> Reply:
    match event.get("type"):
        case "stream_event":
            part = mapping(event.get("event"))
            if part.get("type") == "message_start":
                return reply._replace(text="")
            delta = mapping(part.get("delta"))
            if delta.get("stop_reason") == "max_tokens":
                return reply._replace(is_cut_off=True)
            return reply._replace(text=reply.text + string(delta.get("text")))
        case "assistant":
            blocks = mappings(mapping(event.get("message")).get("content"))
            return reply._replace(wants_tool=any(string(block.get("type")).endswith("tool_use") for block in blocks))
        case "system" if event.get("subtype") == "api_retry":
            return reply._replace(problem=string(event.get("error")).replace("_", " "))
        case "result" if event.get("is_error"):
            return Reply(problem=string(event.get("result")) or string(event.get("subtype")).replace("_", " "))
        case "result":
            return Reply(string(event.get("result")), is_complete=True)
    return reply


# With attachments, an "@path" anywhere in the transcript would send that file along.
HEADLESS = Headless("claude", _arguments, _after_event, {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"})
