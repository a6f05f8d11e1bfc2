"""Build a `Session` from a MiniCode log. File order decides; parents are not followed."""

from bisect import bisect_left
from dataclasses import replace

from inspector.files.json_values import count, mapping
from inspector.files.salvage import several_sessions
from inspector.files.source import Source
from inspector.formats import edit_notes
from inspector.formats.agents.minicode.history import History, Removal, history_of, message_of, without_second_copy
from inspector.formats.agents.minicode.lines import Log, parse_line
from inspector.formats.reading.pairing import paired
from inspector.model.message import Kind, Message
from inspector.model.session import Action, Address, Call, Cut, DividerPlace, Session, Traits

_TRAITS = Traits(divider_place=DividerPlace.FIRST, flat_history=True)
_JOINED = "they are read as one"


def read(source: Source, _: str | None) -> Session:
    entries = without_second_copy(source.scan(parse_line))
    named = [source.record_at(entry.place) for entry in entries if entry.type == "rename"]
    stored = next((record[edit_notes.KEY] for record in reversed(named) if edit_notes.KEY in record), None)
    history = history_of(entries)
    rows = {identifier: row for row, identifier in enumerate(history.order)}
    messages = _in_responses([message_of(history.shown[identifier]) for identifier in history.order])
    calls, call_lines = _calls(messages, history)
    first, last = (mapping(entries and source.record_at(entries[at].place)) for at in (0, -1))
    session = Session(
        address=Address(source.path),
        format="minicode",
        agent="MiniCode",
        store=Log(source, entries),
        messages=paired(messages, drop_unmatched=False),
        calls=tuple(calls),
        cuts=tuple(_cut(removal, rows, call_lines) for removal in history.removals if removal.in_force),
        id=source.path.stem,
        title=str(named[-1].get("title") or "") if named else "",
        project=str(first.get("cwd") or ""),
        # The log does not name its model, and no Claude refuses a request for lack of older thinking.
        traits=replace(_TRAITS, edits_drop_thinking=any(entry.signed for entry in entries)),
        problems=() if first.get("sessionId") == last.get("sessionId") else (several_sessions(None, _JOINED),),
    )
    return _without_idle_dividers(edit_notes.with_marks(session, stored), history, rows)


def _in_responses(messages: list[Message]) -> list[Message]:
    """The log does not say which rows came in one response: it is thinking, then text, then calls."""
    stages = {Kind.THINKING: 0, Kind.ASSISTANT: 1, Kind.TOOL_CALL: 2}
    grouped, response, previous = [], "", None
    for message in messages:
        stage = stages.get(message.kind)
        if stage is not None and (previous is None or stage < previous or stage == previous != 2):
            response = message.id
        grouped.append(message if stage is None else message._replace(response=response))
        previous = stage
    return grouped


def _calls(messages: list[Message], history: History) -> tuple[list[Call], list[int]]:
    calls: dict[str, Call] = {}
    for row, message in enumerate(messages):
        if message.response:
            call = calls.setdefault(message.response, Call(row))
            usage = history.shown[message.id].details
            if tokens := count(usage.get("inputTokens")):
                output, total = count(usage.get("outputTokens")), count(usage.get("totalTokens"))
                calls[message.response] = Call(call.row, tokens, output, stale=usage.get("stale") is True, total=total)
    return list(calls.values()), sorted(history.first_lines[response] for response in calls)


def _cut(removal: Removal, rows: dict[str, int], call_lines: list[int]) -> Cut:
    return Cut(
        action=removal.action,
        rows=tuple(sorted(rows[identifier] for identifier in removal.removed)),
        call=bisect_left(call_lines, removal.line),
        divider=None if removal.divider is None else rows[removal.divider],
        automatic=removal.details.get("trigger") == "auto",
    )


def _without_idle_dividers(session: Session, history: History, rows: dict[str, int]) -> Session:
    """A divider that MiniCode does not apply is never sent, unless our notes say that a later cut took it."""
    taken = {row for cut in session.cuts if cut.action is not Action.CLEAR for row in cut.rows}
    unapplied = {removal.divider for removal in history.removals if removal.divider and not removal.in_force}
    idle = {rows[divider] for divider in unapplied - history.restated} - taken
    messages = (m._replace(abandoned=True) if row in idle else m for row, m in enumerate(session.messages))
    cuts = (cut for cut in session.cuts if cut.divider not in idle)
    return replace(session, messages=tuple(messages), cuts=tuple(cuts))
