"""This module reads Claude Code's attachments, which are the context that it injects into a conversation.

Newer files store an attachment as it was sent, and older ones store only the data behind it.
"""

from typing import Any

from inspector.files.json_values import mapping, mappings, string
from inspector.formats.reading.blocks import block_content
from inspector.model.message import Content, Image

_FIELD_SENT = {
    "skill_listing": "content",
    "hook_additional_context": "content",
    "edited_text_file": "snippet",
    "queued_command": "prompt",
    "deferred_tools_delta": "addedLines",
    "agent_listing_delta": "addedLines",
    "mcp_instructions_delta": "addedBlocks",
    "date_change": "newDate",
    "selected_lines_in_ide": "content",
    "opened_file_in_ide": "filename",
    "directory": "content",
}
_WORDING_TOKENS = {"task_reminder": 150, "queued_command": 60}
_HOOKS_WHOSE_OUTPUT_IS_SENT = ("SessionStart", "UserPromptSubmit")
# These attachments belong to one moment of the conversation. The CLI never sends them again, so a cut removes them
# along with the messages around them.
_PASSING = ("edited_text_file", "queued_command", "file", "directory", "diagnostics")
_PASSING_ENDINGS = ("_reminder", "_in_ide")
SETTINGS = ("prompt_snapshot", "session_context", "command_permissions")
"""Attachments of these types are never sent as messages, and never quote one."""


def sent_content(attachment: dict[str, Any], rendered: Any) -> Content | None:
    if isinstance(rendered, list):
        return block_content([part.get("content") for part in rendered if isinstance(part, dict)]) if rendered else None
    kind = str(attachment.get("type"))
    if kind == "hook_success" and attachment.get("hookEvent") in _HOOKS_WHOSE_OUTPUT_IS_SENT:
        return block_content(attachment["content"]) if attachment.get("content") else None
    if kind == "task_reminder":
        # The reminder is sent even when there are no tasks, and gives only a line of each.
        tasks = mappings(attachment.get("content"))
        return Content("\n".join(f"#{task.get('id')}. [{task.get('status')}] {task.get('subject')}" for task in tasks))
    if kind == "file":
        return _mentioned_file(mapping(mapping(attachment.get("content")).get("file")))
    if kind == "nested_memory":
        return block_content(mapping(attachment.get("content")).get("content"))
    value = attachment.get(_FIELD_SENT.get(kind, ""))
    return block_content(value) if value else None


def _mentioned_file(file: dict[str, Any]) -> Content | None:
    media_type, data = string(file.get("type")), string(file.get("base64"))
    if data:
        return (
            Content("", (Image(media_type, data),))
            if media_type.startswith("image/")
            else Content("[document]", (), (data,))
        )
    return block_content(file["content"]) if file.get("content") else None


def is_standing(attachment: dict[str, Any]) -> bool:
    kind = str(attachment.get("type"))
    if kind.startswith("hook_"):
        return attachment.get("hookEvent") == "SessionStart"
    return kind not in _PASSING and not kind.endswith(_PASSING_ENDINGS)


def is_typed_by_user(attachment: dict[str, Any]) -> bool:
    """Return whether an attachment is a prompt that the user typed while the agent was busy.

    Hooks and finished tasks use the same queue, and do not count.
    """
    is_prompt = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
    return attachment.get("type") == "queued_command" and is_prompt


def wording_tokens(attachment: dict[str, Any]) -> int:
    """Return the tokens of the text that the CLI puts around an attachment's data, where that is worth counting."""
    return _WORDING_TOKENS.get(str(attachment.get("type")), 0)
