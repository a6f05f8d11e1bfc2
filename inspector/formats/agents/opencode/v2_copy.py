"""This module builds the messages of an OpenCode 2.x copy.

OpenCode's own summary becomes a user message, placed before the messages that its compaction kept.
"""

import secrets
from itertools import count

from inspector import tools
from inspector.files.json_values import Record, mapping, mappings
from inspector.formats.agents.opencode.estimates import with_estimate_v2
from inspector.formats.agents.opencode.reader import OpenCodeStore
from inspector.formats.writing.flat_copy import Fate, FlatCopy, flat_copy, only
from inspector.model.draft import Draft
from inspector.model.message import Kind


def copy_v2(draft: Draft, store: OpenCodeStore, now: int) -> FlatCopy:
    newest = next((row for row in reversed(draft.sent) if draft.messages[row].response), None)
    numbers, time = count(), {"created": now}

    def renewed(message: Record) -> Record:
        """Return the message with a new id and a time, because importing skips any id that OpenCode already has.

        The id starts with the present time, so that later messages sort after it.
        """
        nonlocal time
        time = message.get("time") or {"created": mapping(time).get("created", now)}
        prefix = f"{(now << 12) & (2**48 - 1):012x}{next(numbers):06x}"
        return {**message, "id": f"msg_{prefix}{secrets.token_hex(4)}", "time": time}

    def edited(message: Record, fates: list[Fate]) -> Record | None:
        if not fates:
            # A compaction without rows failed or never finished, so it is left out.
            return message if draft.keep_removed and message.get("type") != "compaction" else None
        if message.get("type") != "assistant":
            return _cleared_text(message, fates[0].stub) if fates[0].stub else message
        message = _reply(draft, store, message, fates)
        # Importing skips a reply without a completion time, so one is added.
        message["time"] = {"completed": now, **mapping(message["time"])}
        rows = [fate.row for fate in fates]
        return with_estimate_v2(draft, message, rows) if newest in rows else message

    undone = _undone(store)
    messages = {key: message for key, message in store.records.items() if key not in undone}
    return flat_copy(draft, messages, divider=_divider, edited=edited, renewed=renewed)


def _undone(store: OpenCodeStore) -> set[str]:
    ids = [message["id"] for message in store.messages]
    first = mapping(store.info.get("revert")).get("messageID")
    return set(ids[ids.index(first) :]) if first in ids else set()


def _divider(identifier: str, text: str, mark: Record) -> Record:
    return {"id": identifier, "type": "user", "text": text, "files": [], "metadata": mark}


def _cleared_text(message: Record, stub: str) -> Record:
    if message.get("type") == "user":
        return {**only(message, "id", "type", "time", "metadata"), "text": stub, "files": []}
    return {**only(message, "id", "time"), "type": "synthetic", "text": stub}


def _reply(draft: Draft, store: OpenCodeStore, message: Record, fates: list[Fate]) -> Record:
    parts = dict(enumerate(mappings(message.get("content"))))
    for fate in fates:
        for at in store.spots[fate.row].parts:
            # A tool call and its result share one part, so the other row may already have removed it.
            if not fate.stays:
                parts.pop(at, None)
            elif at in parts and (fate.stub or not draft.keep_removed):
                parts[at] = _bare_part(parts[at], fate)
    if not draft.keep_removed:
        message = {key: value for key, value in message.items() if key != "error"}
    return {**message, "content": list(parts.values())}


def _bare_part(part: Record, fate: Fate) -> Record:
    """Return the part with its stub, if it has one, and without the display metadata that repeats its text."""
    if part.get("type") != "tool":
        return {**only(part, "type", "time"), "text": fate.stub} if fate.stub else part
    state = {**mapping(part.get("state"))}
    state |= {"metadata": {}} if "metadata" in state else {}
    if fate.stub and fate.message.kind is Kind.TOOL_CALL:
        state["input"] = tools.arguments(fate.stub)
    elif fate.stub and state.get("status") == "completed":
        state["content"] = [{"type": "text", "text": fate.stub}]
    elif fate.stub:
        error = {"type": "unknown", **only(mapping(state.get("error")), "type"), "message": fate.stub}
        state = {"status": "error", "input": mapping(state.get("input")), "error": error}
    return {**part, "state": state}
