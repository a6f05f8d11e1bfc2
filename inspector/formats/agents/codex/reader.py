"""This module builds a `Session` from a Codex rollout."""

from collections.abc import Iterator
from typing import Any

from msgspec import structs

from inspector import tools
from inspector.files.json_values import mapping, seconds_of, string
from inspector.files.source import Source
from inspector.formats.agents.codex.folders import given_name, relatives
from inspector.formats.agents.codex.history import CodexHistory
from inspector.formats.agents.codex.lineage import Lineage
from inspector.formats.agents.codex.lines import EDIT_NOTES, HEADER, ORIGINATOR, USUAL_WINDOW
from inspector.formats.agents.codex.overhead import OVERHEAD_NAMES
from inspector.formats.agents.codex.rows import as_typed
from inspector.formats.agents.codex.store import Rollout
from inspector.formats.edit_notes import read_with_notes
from inspector.formats.reading.builder import SessionBuilder
from inspector.formats.reading.reasoning import reasoning_lapses
from inspector.model.message import Kind
from inspector.model.providers import gpt_of
from inspector.model.session import Address, Call, Session, Traits

_SECONDS_TO_COPY = 1
_USUAL_OVERHEAD = 10_600


def read(source: Source, _: str | None) -> Session:
    lineage = Lineage(source)
    rollout = lineage.rollout
    stored = next((rollout.payload(line.place) for line in reversed(rollout.lines) if line.type == EDIT_NOTES), None)

    def reading(undo_edits: bool) -> Session | None:
        history = CodexHistory(rollout, trust_notes=undo_edits)
        if undo_edits and not history.followed_all_notes:
            # The notes count rows, and an older copy's notes count two summaries with the same text as one row.
            history = CodexHistory(rollout, trust_notes=True, by_text=True)
        return _session(lineage, history) if history.followed_all_notes or not undo_edits else None

    return read_with_notes(stored, reading)


def _session(lineage: Lineage, history: CodexHistory) -> Session:
    rollout, header, transcript = lineage.rollout, lineage.rollout.header, history.transcript
    builder, responses = _builder(history), history.responses.all
    builder.calls = list(_with_inherited(builder, rollout))
    compacted = max((change.responses for change in transcript.changes if change.divider), default=0)
    rollout.usage_lines = {found.id: found.reported_at for found in responses[compacted:] if found.reported_at}
    model, thread = history.responses.model, string(header.get("id"))
    # On newer models the instructions and tools are items, and so rows.
    holds_prompt = any(message.label == "additional tools" for message in builder.messages)
    session = Session(
        address=Address(rollout.source.path),
        format="codex",
        agent="Codex",
        store=rollout,
        id=thread,
        title=given_name(rollout.source.path, thread) or history.title,
        project=string(header.get("cwd")),
        model=model,
        window=history.window,
        as_typed=as_typed,
        overhead_text="" if holds_prompt else _overhead(header),
        overhead_names=OVERHEAD_NAMES,
        traits=Traits(
            thinking_lapses=reasoning_lapses(model, builder.messages, builder.calls),
            thinking_outlasts_interruptions=True,
            cannot_save=lineage.lacks and f"{lineage.lacks}, so a copy would lack its earlier messages.",
            brings_back=True,
            unpairs_thinking=True,
            renames_calls=True,
            usual_overhead=0 if holds_prompt else _USUAL_OVERHEAD,
            window=USUAL_WINDOW if gpt_of(model) else None,
        ),
        problems=tuple(lineage.problems),
    )
    return builder.build(session)


def _builder(history: CodexHistory) -> SessionBuilder:
    """Return a `SessionBuilder` filled with the history's rows, calls, failures and cuts.

    The builder's `when` is the number of responses so far, including those that were rolled back.
    """
    builder, transcript = SessionBuilder(), history.transcript
    shown = {name: builder.add_record(name, [transcript.rows[name]]) for name in transcript.order}
    for at, response in enumerate(history.responses.all):
        if builder.rows_of([response.id]):
            builder.add_call(response.id, response.call(), at)
        elif response.id in shown:
            builder.add_discarded_call(response.id, response.call())
    for message, when in history.failures:
        builder.add_failure(message, when)
    for change in transcript.changes:
        builder.add_cut(
            change.action,
            change.rows,
            change.responses,
            divider=change.divider,
            adds=change.adds,
            stubs=tuple(change.stubs),
            automatic=change.automatic,
        )
    return builder


def _with_inherited(builder: SessionBuilder, rollout: Rollout) -> Iterator[Call]:
    """Yield the calls, marking as inherited those that a fork copied or that we converted from another agent.

    A fork's copied calls are recognised by their time, as it writes them all at the moment that it starts.
    """
    is_converted, started = rollout.header.get("originator") == ORIGINATOR, 0.0
    if rollout.header.get("forked_from_id"):
        started = seconds_of(next((line.time for line in rollout.lines if line.type == HEADER), ""))
    for call in builder.calls:
        is_copied = started and abs(seconds_of(builder.messages[call.row].time) - started) < _SECONDS_TO_COPY
        yield structs.replace(call, inherited=True) if is_copied or (is_converted and not call.model) else call


def _overhead(header: dict[str, Any]) -> str:
    text, extra_tools = string(mapping(header.get("base_instructions")).get("text")), header.get("dynamic_tools")
    return f"{text}\n{tools.arguments_text(extra_tools)}" if extra_tools else text


def subagent(session: Session, row: int) -> Address | None:
    rollout, call = session.store, session.messages[row]
    if not isinstance(rollout, Rollout) or call.kind is not Kind.TOOL_CALL or call.tool != "spawn_agent":
        return None
    # Newer versions name the new thread in an event, older ones in the call's output.
    events = (line.facts for line in rollout.lines if line.type == "sub_agent_activity" and line.facts)
    thread = next((facts.agent_thread_id for facts in events if facts.event_id == call.tool_id), None)
    result = next((later for later in session.messages[row + 1 :] if later.tool_id == call.tool_id), None)
    if thread is None and result:
        thread = string(tools.arguments(rollout.content(result).text).get("agent_id"))
    found = relatives(session.address.path, thread or "", ending="*")
    return Address(found[-1]) if found else None
