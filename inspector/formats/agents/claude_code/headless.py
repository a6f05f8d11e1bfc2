"""This module has Claude Code write a summary in its non-interactive print mode, with no tools."""

import os
from typing import Any

from inspector.files.json_values import mapping, mappings, string
from inspector.formats.headless import Destination, Headless, HeadlessSetup, Reply, UnsureError
from inspector.text.for_models import SUMMARISER


def _arguments(_: HeadlessSetup) -> list[str]:
    """Return the flags that run Claude Code once, with no tools and no saved session.

    `--bare` would not do, as it also ignores a subscription's login. A version that lacks a flag refuses to start.
    """
    return [
        *("--print", "--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
        *("--no-session-persistence", "--system-prompt", SUMMARISER),
        *("--output-format", "stream-json", "--verbose", "--include-partial-messages"),
    ]


def _destination(setup: HeadlessSetup, model: str) -> Destination:
    """Ask Claude Code which model and server it would use. Its settings name the model with any alias resolved."""
    flags = ("--model", model) if model else ()
    events = setup.answers(
        [*_arguments(setup), *flags, "--input-format", "stream-json"],
        {"type": "control_request", "request_id": "settings", "request": {"subtype": "get_settings"}},
        until=lambda events: events[-1].get("type") == "control_response",
    )
    settings = mapping(mapping(events[-1].get("response")).get("response"))
    applied = mapping(settings.get("applied"))
    if not string(applied.get("model")):
        raise UnsureError("This version does not say which model it uses. Update it.")
    if (provider := string(applied.get("apiProvider"))) not in ("", "firstParty"):
        return Destination(applied["model"], provider, flags=flags)
    variables = {**os.environ, **mapping(mapping(settings.get("effective")).get("env"))}
    return Destination(applied["model"], url=string(variables.get("ANTHROPIC_BASE_URL")), flags=flags)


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


_ENVIRONMENT = {
    # With attachments, an "@path" anywhere in the transcript would send that file along.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    # Either of these would pass the transcript to a second model, which we have not named.
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_ADVISOR_TOOL": "1",
}
HEADLESS = Headless("claude", _arguments, _destination, _after_event, _ENVIRONMENT)
