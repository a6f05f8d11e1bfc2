"""This module reads the messages of OpenCode 1.x, each of which has the form `{info, parts}`."""

from msgspec import structs

from inspector.files.json_values import Record, count, mapping, mappings, string
from inspector.formats.agents.opencode.entries import INTERRUPTED, OpenCodeEntry, call_id, reported_call, with_files
from inspector.formats.originals import divider_mark, marked_divider
from inspector.model.message import Content, Kind
from inspector.model.session import Author

STOCK_TEXTS = {"compaction": "What did we do so far?", "subtask": "The following tool was executed by the user"}
PART_IDS = ("id", "sessionID", "messageID")
_INLINED = ("text/plain", "application/x-directory")
"""An attached file of these media types gets no row, because OpenCode puts its content in a separate text part."""


def info_of(message: Record) -> Record:
    return mapping(message.get("info"))


def id_of(message: Record) -> str:
    return string(info_of(message).get("id"))


def parts_of(message: Record) -> list[Record]:
    return mappings(message.get("parts"))


def without_empty_texts(message: Record) -> Record:
    """Return the message without its empty text parts, which providers refuse.

    An empty text between two signed reasoning parts has to stay. If nothing is removed, the same object is returned.
    """
    parts = parts_of(message)
    signed = [
        at for at, part in enumerate(parts) if mapping(mapping(part.get("metadata")).get("anthropic")).get("signature")
    ]
    between = range(signed[0], signed[-1]) if signed else ()
    kept = [part for at, part in enumerate(parts) if part.get("type") != "text" or part.get("text") or at in between]
    return message if len(kept) == len(parts) else {**message, "parts": kept}


def marker_of(request: Record, reply: Record) -> Record | None:
    """Return the request's `compaction` part if the reply is that compaction's finished summary, or else None."""
    info = info_of(reply)
    if info.get("summary") is not True or not info.get("finish") or info.get("error"):
        return None
    return next((part for part in parts_of(request) if part.get("type") == "compaction"), None)


def as_plain_message(message: Record) -> Record:
    """Return a compaction's request or summary as an ordinary message with the same text for the model.

    OpenCode then no longer treats it as a compaction, and sends the messages before it too.
    """
    info = info_of(message)
    if info.get("role") == "assistant" and info.get("summary") is True:
        mark = divider_mark(Kind.SUMMARY, Author.AGENT)
        return {**message, "info": {key: value for key, value in info.items() if key != "summary"} | mark}
    question = {"type": "text", "text": STOCK_TEXTS["compaction"], "synthetic": True}
    parts = [
        {key: part[key] for key in PART_IDS if key in part} | question if part.get("type") == "compaction" else part
        for part in parts_of(message)
    ]
    return {**message, "parts": parts}


def entries_of(messages: list[Record]) -> list[OpenCodeEntry]:
    entries: dict[str, OpenCodeEntry] = {}
    for message in messages:
        info = info_of(message)
        entry = OpenCodeEntry(id_of(message), count(mapping(info.get("time")).get("created")), message)
        request = entries.get(string(info.get("parentID")))
        if request and (marker := marker_of(request.record, message)):
            _add_summary(entry, entries.pop(request.id), marker)
        elif marked_divider(info):
            _add_summary_parts(entry)
        elif info.get("role") == "assistant":
            _add_reply(entry)
        elif info.get("role") == "user":
            _add_request(entry)
        entries[entry.id] = entry
    return list(entries.values())


def _add_request(entry: OpenCodeEntry) -> None:
    for at, part in enumerate(parts_of(entry.record)):
        kind = string(part.get("type"))
        if kind == "text":
            divider = marked_divider(part.get("metadata"))
            speaker = divider or (Kind.SYSTEM if part.get("synthetic") else Kind.USER)
            text = string(part.get("text"))
            entry.add(speaker, Content(text), at, abandoned=bool(part.get("ignored")) or not text)
        elif kind == "file" and part.get("mime") not in _INLINED:
            entry.add(Kind.USER, with_files("", [part]), at)
        elif kind in STOCK_TEXTS:
            entry.add(Kind.SYSTEM, Content(STOCK_TEXTS[kind]), at, label=kind)


def _add_reply(entry: OpenCodeEntry) -> None:
    info, parts = info_of(entry.record), parts_of(entry.record)
    for at, part in enumerate(parts):
        entry.add_reply_part(part, at)
    for at, part in enumerate(parts):
        if part.get("type") == "tool":
            _add_result(entry, part, at)
    if not info.get("summary"):
        entry.call = reported_call(info.get("tokens"), string(info.get("modelID")))
    # A failed reply is not sent, unless the user stopped it after it had said or done something.
    stopped = mapping(info.get("error")).get("name") == "MessageAbortedError"
    if info.get("error") and not (stopped and any(row.kind is not Kind.THINKING for row in entry.rows)):
        entry.abandon()
        entry.add_error(mapping(info["error"]))


def _add_result(entry: OpenCodeEntry, part: Record, at: int) -> None:
    state = mapping(part.get("state"))
    completed, details = state.get("status") == "completed", mapping(state.get("metadata"))
    if completed:
        content = with_files(string(state.get("output")), mappings(state.get("attachments")))
    else:
        partial = string(details.get("output")) if details.get("interrupted") else ""
        content = Content(partial or string(state.get("error")) or INTERRUPTED)
    if completed and (pruned := count(mapping(state.get("time")).get("compacted"))):
        entry.pruned[len(entry.rows)] = pruned
    entry.add(Kind.TOOL_RESULT, content, at, tool_id=call_id(part), error=not completed)


def _add_summary(entry: OpenCodeEntry, request: OpenCodeEntry, marker: Record) -> None:
    """Make an entry into a compaction, with the rows of the request for a summary and then of the summary.

    The request's rows take the summary's id, so that neither can be cut without the other.
    """
    entry.rows, entry.spots = [structs.replace(row, id=entry.id) for row in request.rows], request.spots
    entry.keeps_from, entry.automatic = string(marker.get("tail_start_id")), marker.get("auto") is True
    _add_summary_parts(entry)


def _add_summary_parts(entry: OpenCodeEntry) -> None:
    parts = parts_of(entry.record)
    for at, part in enumerate(parts):
        if part.get("type") == "reasoning":
            entry.add_reply_part(part, at)
            entry.rows[-1] = structs.replace(entry.rows[-1], response="")
    texts = {at: string(part.get("text")) for at, part in enumerate(parts) if part.get("type") == "text"}
    texts = {at: text for at, text in texts.items() if text}
    entry.add(Kind.SUMMARY, Content("\n".join(texts.values())), *texts)
