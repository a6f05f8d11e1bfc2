"""This module builds a `Session` from a MiniCode log, in file order. Links to parent records are ignored."""

from dataclasses import replace

from msgspec import structs

from inspector.files.json_values import count, mapping
from inspector.files.salvage import several_sessions
from inspector.files.source import Source
from inspector.formats import edit_notes
from inspector.formats.agents.minicode.history import MiniCodeHistory, history_of, message_of, without_second_copy
from inspector.formats.agents.minicode.lines import MiniCodeLog, parse_line
from inspector.formats.reading.builder import SessionBuilder, abandoning_uncut
from inspector.model.message import Kind, Message
from inspector.model.session import Address, Call, DividerPlace, Session, Traits

_TRAITS = Traits(divider_place=DividerPlace.FIRST, brings_back=True)
_JOINED = "they are read as one"


def read(source: Source, _: str | None) -> Session:
    entries = without_second_copy(source.scan(parse_line))
    named = [source.record_at(entry.place) for entry in entries if entry.type == "rename"]
    stored = next((record[edit_notes.KEY] for record in reversed(named) if edit_notes.KEY in record), None)
    history = history_of(entries)
    builder = _builder(history)
    first, last = (mapping(entries and source.record_at(entries[at].place)) for at in (0, -1))
    session = Session(
        address=Address(source.path),
        format="minicode",
        agent="MiniCode",
        store=MiniCodeLog(source, entries),
        id=source.path.stem,
        title=str(named[-1].get("title") or "") if named else "",
        project=str(first.get("cwd") or ""),
        # The log does not name its model, so edits drop any later signed thinking. No Claude model refuses a request
        # for lack of it.
        traits=replace(_TRAITS, edits_drop_thinking=any(entry.signed for entry in entries)),
        problems=() if first.get("sessionId") == last.get("sessionId") else (several_sessions(None, _JOINED),),
    )
    session = edit_notes.read_with_notes(stored, lambda _: builder.build(session))
    # A divider that MiniCode does not apply is never sent, unless our notes say that a later cut took it.
    unapplied = {removal.divider for removal in history.removals if removal.divider and not removal.in_force}
    return abandoning_uncut(session, builder.rows_of(unapplied - history.restated))


def _in_responses(messages: list[Message]) -> list[Message]:
    """Return the rows with the model's output grouped into responses, which the log does not record.

    A response is taken to be thinking, then text, then any number of tool calls.
    """
    stages = {Kind.THINKING: 0, Kind.ASSISTANT: 1, Kind.TOOL_CALL: 2}
    grouped, response, previous = [], "", None
    for message in messages:
        stage = stages.get(message.kind)
        if stage is not None and (previous is None or stage < previous or stage == previous != 2):
            response = message.id
        grouped.append(message if stage is None else structs.replace(message, response=response))
        previous = stage
    return grouped


def _builder(history: MiniCodeHistory) -> SessionBuilder:
    builder, calls = SessionBuilder(), {}
    for message in _in_responses([message_of(history.shown[identifier]) for identifier in history.order]):
        builder.add_record(message.id, [message])
        usage = history.shown[message.id].details
        if message.response and (tokens := count(usage.get("inputTokens"))):
            output, total = count(usage.get("outputTokens")), count(usage.get("totalTokens"))
            calls[message.response] = Call(input=tokens, output=output, stale=usage.get("stale") is True, total=total)
        elif message.response:
            calls.setdefault(message.response, Call())
    for response, call in calls.items():
        builder.add_call(response, call, history.first_lines[response])
    for removal in history.removals:
        if removal.in_force:
            removed = sorted(removal.removed, key=lambda identifier: builder.rows_of([identifier]))
            automatic = removal.details.get("trigger") == "auto"
            builder.add_cut(removal.action, removed, removal.line, divider=removal.divider, automatic=automatic)
    return builder
