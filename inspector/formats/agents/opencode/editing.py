"""This module applies a draft's edits to single OpenCode 1.x messages."""

from collections.abc import Mapping

from inspector import tools
from inspector.files.json_values import Record, count, mapping
from inspector.formats import edit_notes
from inspector.formats.agents.opencode.entries import PRUNED
from inspector.formats.agents.opencode.v1 import PART_IDS, info_of, parts_of
from inspector.model.draft import Draft
from inspector.model.message import Kind, State
from inspector.model.session import Cut


def as_sent(draft: Draft, message: Record, rows: Mapping[int, tuple[int, ...]]) -> Record | None:
    """Return the message without its removed parts and with stubs for cleared ones, or None if none is sent.

    `rows` maps each of the message's rows to the positions of its parts.
    """
    if not any(map(draft.is_sent, rows)):
        return None
    parts = dict(enumerate(parts_of(message)))
    for row, positions in rows.items():
        for at in positions if draft.states[row] is not State.LIVE else ():
            # A tool call and its result share one part, so the other row may already have removed it.
            if not draft.is_sent(row):
                parts.pop(at, None)
            elif at in parts:
                parts[at] = _cleared(draft, row, parts[at])
    info = info_of(message)
    if not draft.keep_removed and info.get("role") == "user":
        # A user message's `summary` holds the diffs of the whole turn, which may have been cut.
        info = {key: value for key, value in info.items() if key != "summary"}
    kept = [part if draft.keep_removed else _without_details(part) for part in parts.values()]
    return {**message, "info": info, "parts": kept}


def unpruned(draft: Draft, message: Record, rows: Mapping[int, tuple[int, ...]]) -> Record:
    """Return the message with OpenCode's pruning mark removed from each output that the user has brought back."""
    parts = parts_of(message)
    for row, positions in rows.items():
        for at in positions if draft.messages[row].kind is Kind.TOOL_RESULT else ():
            state = mapping(parts[at].get("state"))
            if mapping(state.get("time")).get("compacted") and row not in draft.cleared_by_agent:
                times = {key: value for key, value in state["time"].items() if key != "compacted"}
                parts[at] = {**parts[at], "state": {**state, "time": times}}
    return message if parts == parts_of(message) else {**message, "parts": parts}


def _without_details(part: Record) -> Record:
    """Return a tool part without its `metadata`, which no row shows and which for an edit holds the whole file."""
    state = mapping(part.get("state"))
    if "metadata" not in state:
        return part
    return {**part, "state": {**state, "metadata": _interruption(mapping(state["metadata"]))}}


def _cleared(draft: Draft, row: int, part: Record) -> Record:
    stub, kind, state = draft.stubs[row], draft.messages[row].kind, mapping(part.get("state"))
    if kind not in (Kind.TOOL_CALL, Kind.TOOL_RESULT):
        flags = {"synthetic": True} if kind is Kind.SYSTEM else {}
        return {**{key: part[key] for key in PART_IDS}, "type": "text", "text": stub, **flags}
    times = mapping(state.get("time"))
    if stub == PRUNED and times.get("compacted") and draft.keep_removed:
        return part
    # The details for display are emptied, as they repeat the output and, as a diff, the arguments.
    state = {**state, **{key: empty for key, empty in (("metadata", {}), ("title", ""), ("raw", "")) if key in state}}
    if kind is Kind.TOOL_CALL:
        if state.get("status") == "error":
            state["metadata"] = _interruption(mapping(mapping(part.get("state")).get("metadata")))
        return {**part, "state": {**state, "input": tools.arguments(stub)}}
    span = {"start": count(times.get("start")), "end": count(times.get("end") or times.get("start"))}
    if state.get("status") != "completed":
        return {**part, "state": {"status": "error", "input": state.get("input", {}), "error": stub, "time": span}}
    state.pop("attachments", None)
    return {**part, "state": {**state, "output": stub, "time": span}}


def _interruption(details: Record) -> Record:
    """Return only the metadata of an interrupted tool, whose partial output OpenCode sends from there."""
    return {key: details[key] for key in ("interrupted", "output") if key in details and details.get("interrupted")}


def divider_message(draft: Draft, cut: Cut, earlier: list[Record]) -> Record:
    """Return the user message for a cut's new divider, with the agent and model of the user message before it.

    The divider's mark goes in the part's metadata, which OpenCode does not send.
    """
    assert cut.divider is not None
    infos = [info_of(message) for message in reversed(earlier)]
    like = next((info for info in infos if info.get("role") == "user"), {})
    model = like.get("model") or {key: infos[0].get(key, "") for key in ("providerID", "modelID")}
    info = {
        "id": draft.messages[cut.divider].id,
        "role": "user",
        "time": {"created": count(mapping(infos[0].get("time")).get("created"))},
        "agent": like.get("agent", "build"),
        "model": model,
    }
    details = {edit_notes.KEY: {"version": edit_notes.VERSION, "divider": cut.action.value}}
    return {"info": info, "parts": [{"type": "text", "text": draft.original(cut.divider).text, "metadata": details}]}
