"""pi's print mode."""

from typing import Any

from inspector.files.json_values import mapping, mappings, string
from inspector.formats.headless import Headless, Reply, Setup
from inspector.text.for_models import SUMMARISER

_SWITCHES = (
    *("--no-tools", "--no-extensions", "--no-skills", "--no-prompt-templates", "--no-context-files"),
    *("--no-session", "--offline"),
)


def _arguments(setup: Setup) -> list[str]:
    """An old version passes over a switch that it does not know, and other programs have this name too."""
    known = setup.output_of(*_SWITCHES, "--help")
    if not all(switch in known for switch in _SWITCHES):
        raise ValueError("a switch is missing")
    return ["--print", "--mode", "json", *_SWITCHES, "--system-prompt", SUMMARISER]


def _after_event(reply: Reply, event: dict[str, Any]) -> Reply:
    message, update = mapping(event.get("message")), mapping(event.get("assistantMessageEvent"))
    if event.get("type") == "message_update" and update.get("type") == "text_delta":
        return reply._replace(text=reply.text + string(update.get("delta")))
    if event.get("type") != "message_end" or message.get("role") != "assistant":
        return reply
    blocks, ending = mappings(message.get("content")), string(message.get("stopReason"))
    return Reply(
        text="".join(string(block.get("text")) for block in blocks) if ending == "stop" else "",
        is_complete=ending == "stop",
        problem=string(message.get("errorMessage")),
        wants_tool=any(block.get("type") == "toolCall" for block in blocks),
        is_cut_off=ending == "length",
    )


HEADLESS = Headless("pi", _arguments, _after_event)
