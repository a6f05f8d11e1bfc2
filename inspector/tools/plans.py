"""This module reads the to-do list in the arguments of a call to a planning tool."""

from typing import NamedTuple

from inspector.tools import arguments

_TEXT_KEYS = ("content", "step", "description", "subject", "text", "title")


class TodoItem(NamedTuple):
    text: str
    status: str
    """`status` is the item's status as the agent wrote it, such as `pending`, `in_progress` or `completed`."""

    @property
    def is_done(self) -> bool:
        return self.status in ("completed", "done")


def plan_items(text: str) -> list[TodoItem]:
    """Return the to-do items in a tool call's arguments, or an empty list unless every item has a text and a status."""
    for entries in arguments(text).values():
        if isinstance(entries, list) and (items := [item for item in map(_item, entries) if item]):
            return items if len(items) == len(entries) else []
    return []


def _item(entry: object) -> TodoItem | None:
    if not isinstance(entry, dict) or not isinstance(entry.get("status"), str):
        return None
    return next((TodoItem(entry[key], entry["status"]) for key in _TEXT_KEYS if isinstance(entry.get(key), str)), None)
