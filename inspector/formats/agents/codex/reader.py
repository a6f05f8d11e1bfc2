"""Build a `Session` from a rollout."""

from bisect import bisect_left
from dataclasses import replace
from typing import Any

from inspector import tools
from inspector.files.json_values import mapping, string
from inspector.files.source import Source
from inspector.formats.agents.codex.folders import given_name, relatives
from inspector.formats.agents.codex.history import History
from inspector.formats.agents.codex.lineage import Lineage
from inspector.formats.agents.codex.lines import MARKS
from inspector.formats.agents.codex.store import Rollout
from inspector.formats.agents.codex.transcript import Transcript
from inspector.formats.edit_notes import with_marks
from inspector.formats.reading.pairing import paired
from inspector.formats.reading.reasoning import reasoning_lapses
from inspector.model.message import Kind
from inspector.model.providers import gpt_of
from inspector.model.session import Address, Cut, Session, Traits

_USUAL_OVERHEAD = 10_600
_USUAL_WINDOW = 258_400


def read(source: Source, _: str | None) -> Session:
    lineage = Lineage(source)
    rollout = lineage.rollout
    stored = next((rollout.payload(line.place) for line in reversed(rollout.lines) if line.type == MARKS), None)
    if stored is not None:
        history = History(rollout, trust_notes=True)
        session = with_marks(_session(lineage, history), stored)
        if session.saved and history.followed_all_notes:
            return session
        if session.saved:
            stored = {}  # Marks on rows that cannot be found again count as damaged.
    # A checkpoint's history alone is always what Codex sends.
    return with_marks(_session(lineage, History(rollout, trust_notes=False)), stored)


def _session(lineage: Lineage, history: History) -> Session:
    rollout, header, transcript = lineage.rollout, lineage.rollout.header, history.transcript
    row_of = {identifier: row for row, identifier in enumerate(transcript.order)}
    messages = paired([transcript.rows[identifier] for identifier in transcript.order], drop_unmatched=False)
    responses = history.responses.all
    shown = [(at, response.call(row_of[response.id])) for at, response in enumerate(responses) if response.id in row_of]
    made = {at: call for at, call in shown if not messages[call.row].abandoned}
    calls = tuple(made.values())
    compacted = max((change.responses for change in transcript.changes if change.divider), default=0)
    rollout.usage_lines = {found.id: found.reported_at for found in responses[compacted:] if found.reported_at}
    model, thread = history.responses.model, string(header.get("id"))
    # On newer models the instructions and tools are items, and so rows.
    holds_prompt = any(message.label == "additional tools" for message in messages)
    return Session(
        address=Address(rollout.source.path),
        format="codex",
        agent="Codex",
        store=rollout,
        messages=messages,
        calls=calls,
        discarded_calls=tuple(call for at, call in shown if call.input and at not in made),
        cuts=tuple(_cuts(transcript, row_of, list(made))),
        id=thread,
        title=given_name(rollout.source.path, thread) or history.title,
        project=string(header.get("cwd")),
        model=model,
        window=history.window,
        overhead_text="" if holds_prompt else _overhead(header),
        traits=Traits(
            thinking_lapses=reasoning_lapses(model, messages, calls),
            thinking_outlasts_interruptions=True,
            cannot_save=lineage.lacks and f"{lineage.lacks}, so a copy would lack its earlier messages.",
            unpairs_thinking=True,
            usual_overhead=0 if holds_prompt else _USUAL_OVERHEAD,
            window=_USUAL_WINDOW if gpt_of(model) else None,
        ),
        problems=tuple(lineage.problems),
    )


def _cuts(transcript: Transcript, row_of: dict[str, int], made: list[int]) -> list[Cut]:
    """`made` numbers the responses that were not rolled back."""
    cuts = []
    for change in transcript.changes:
        rows, adds = (tuple(row_of[row] for row in ids if row in row_of) for ids in (change.rows, change.adds))
        cut = Cut(change.action, rows, bisect_left(made, change.responses), adds=adds, automatic=change.automatic)
        cuts.append(replace(cut, divider=row_of.get(change.divider or ""), stubs=tuple(change.stubs[: len(rows)])))
    return cuts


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
