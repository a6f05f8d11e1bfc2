"""This module reads the messages of OpenCode 2.x, each of which is a flat object with a `type`."""

from inspector.files.json_values import Record, count, mapping, mappings, string
from inspector.formats.agents.opencode.entries import INTERRUPTED, OpenCodeEntry, call_id, reported_call, with_files
from inspector.formats.originals import marked_divider, marked_origin
from inspector.model.message import Content, Kind


def entries_of(messages: list[Record]) -> list[OpenCodeEntry]:
    return [_turn(message) for message in messages]


def _turn(message: Record) -> OpenCodeEntry:
    entry = OpenCodeEntry(string(message.get("id")), count(mapping(message.get("time")).get("created")), message)
    match message.get("type"):
        case "user" if divider := marked_divider(message.get("metadata")):
            entry.add(divider, Content(string(message.get("text"))))
            entry.author, _ = marked_origin(message["metadata"])
        case "user":
            entry.add(Kind.USER, with_files(string(message.get("text")), mappings(message.get("files"))))
        case "assistant":
            _add_reply(entry, message)
        case "synthetic" | "system":
            entry.add(Kind.SYSTEM, Content(string(message.get("text"))))
        case "shell":
            output = string(message.get("output")) or string(mapping(message.get("output")).get("output"))
            entry.add(Kind.SYSTEM, Content(f"{string(message.get('command'))}\n{output}"), label="shell command")
        case "compaction" if message.get("status") == "completed":
            entry.add(Kind.SUMMARY, Content(string(message.get("summary"))))
            entry.keeps_from = string(mapping(message.get("metadata")).get("keepID"))
            entry.automatic = message.get("reason") == "auto"
    return entry


def _add_reply(entry: OpenCodeEntry, message: Record) -> None:
    parts = mappings(message.get("content"))
    for at, part in enumerate(parts):
        entry.add_reply_part(part, at)
    for at, part in enumerate(parts):
        if part.get("type") == "tool":
            state = mapping(part.get("state"))
            details = {"error": state.get("status") != "completed", "holds_users_words": _is_feedback(state)}
            entry.add(Kind.TOOL_RESULT, _result(state), at, tool_id=call_id(part), **details)
    entry.call = reported_call(message.get("tokens"), string(mapping(message.get("model")).get("id")))
    if message.get("error"):
        entry.call = entry.call if entry.rows else None
        entry.add_error(mapping(message["error"]))


def _result(state: Record) -> Content:
    parts = mappings(state.get("content"))
    texts = [string(part.get("text")) for part in parts if part.get("type") == "text"]
    if state.get("status") != "completed":
        texts.insert(0, string(state.get("error")) or string(mapping(state.get("error")).get("message")) or INTERRUPTED)
    return with_files("\n".join(texts), [part for part in parts if part.get("type") != "text"])


def _is_feedback(state: Record) -> bool:
    """Return whether a tool's error is the text that the user typed when refusing the call.

    A refusal by a permission rule has the same error type, and is told apart by its message.
    """
    error = mapping(state.get("error"))
    message = string(error.get("message")).strip()
    return error.get("type") == "permission.rejected" and bool(message) and not message.startswith("Permission denied")
