"""This module chooses the lines for a Codex copy that must hold nothing of what was cut.

Codex repeats text in many kinds of record, so a line is copied only if it is known to hold nothing but kept text.
"""

from collections.abc import Callable, Iterator
from typing import Any

from inspector.files import records
from inspector.formats import edit_notes
from inspector.formats.agents.codex import items
from inspector.formats.agents.codex.lines import CodexRecord
from inspector.formats.agents.codex.rows import CodexRef
from inspector.formats.agents.codex.store import Rollout
from inspector.model.draft import Draft
from inspector.model.message import Kind, State

_SETTINGS = ("turn_context", "world_state", "thread_settings_applied", "task_started", "turn_aborted")
_DISPLAY_COPIES = ("user_message", "agent_message", "item_completed")
_TEXT_PARTS = ("text", "Text")


def has_own_line(draft: Draft, row: int) -> bool:
    """Return whether the row is stored as a line of its own, and not inside a checkpoint or as a new divider."""
    ref = draft.messages[row].ref
    return isinstance(ref, CodexRef) and ref.position is None


def kept_lines(
    draft: Draft, rollout: Rollout, load: Callable[[CodexRecord], bytes], item: Callable[[int], items.Item]
) -> Iterator[bytes]:
    """Yield the rollout's lines that are safe to copy.

    `load` returns a line's bytes as they would be copied, and `item` returns a row's item as it is sent.
    """
    rows = {draft.messages[row].ref.place: row for row in draft.sent if has_own_line(draft, row)}
    reports = {rollout.usage_lines.get(draft.messages[row].response) for row in rows.values()}
    spoken = (row for row in draft.sent if draft.messages[row].kind in (Kind.USER, Kind.ASSISTANT))
    texts = {draft.content(row).text for row in spoken}
    for line in rollout.lines:
        if (row := rows.get(line.place)) is not None:
            # The row's id is stored, because an id that we made up by counting items would change as lines are left
            # out.
            changes: dict[str, Any] = {
                edit_notes.KEY: {"id": draft.messages[row].id, "kind": draft.messages[row].kind.key}
            }
            if draft.states[row] is State.CLEARED:
                changes["payload"] = item(row)
            elif 0 < (limit := draft.messages[row].ref.limit) < line.place.length:
                # No row shows the middle of a long output, so the user cannot tell whether it repeats what was cut.
                changes["payload"] = items.shortened(records.parse(load(line))["payload"], limit, blanks=True)
            yield records.patch(load(line), changes)
        elif line.type in _SETTINGS or line.place in reports:
            yield load(line)
        elif line.type == "task_complete":
            payload = {**rollout.payload(line.place), "last_agent_message": None}
            yield records.patch(load(line), {"payload": payload})
        elif line.type in _DISPLAY_COPIES and _shown_text(rollout.payload(line.place)) in texts:
            yield load(line)


def _shown_text(event: dict[str, Any]) -> str | None:
    """Return the text of an event that repeats a message for display, or None if it holds anything but text.

    Codex builds its own transcript view from these events.
    """
    shown = event.get("item")
    if not isinstance(shown, dict):
        text = None if event.get("images") or event.get("local_images") else event.get("message")
        return text if isinstance(text, str) else None
    parts = shown.get("content") if shown.get("type") in ("UserMessage", "AgentMessage") else None
    if isinstance(parts, list) and all(isinstance(part, dict) and part.get("type") in _TEXT_PARTS for part in parts):
        return "\n".join(str(part.get("text")) for part in parts)
    return None
