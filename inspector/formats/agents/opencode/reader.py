"""This module builds a `Session` from an OpenCode export, or from a database session converted to that form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from msgspec import structs

from inspector.files.json_values import Record, mapping, mappings, string
from inspector.files.salvage import several_sessions
from inspector.files.source import Source
from inspector.formats import edit_notes
from inspector.formats.agents.opencode import estimates, spread, tables, v1, v2, void
from inspector.formats.agents.opencode.entries import MessageParts, OpenCodeEntry
from inspector.formats.agents.opencode.layout import OpenCodeLayout
from inspector.formats.originals import read_with_originals
from inspector.formats.reading.memory_store import MemoryStore, numbered_records
from inspector.formats.reading.reasoning import reasoning_lapses
from inspector.model.errors import ReadError
from inspector.model.message import Kind, Message
from inspector.model.providers import has_input_limit, needs_thinking, signs_history
from inspector.model.session import Address, Call, Problem, Session, Traits

_COMPLAINS_OF_EMPTY_TEXT = re.compile("empty|blank|whitespace", re.IGNORECASE)
V1_RESERVE, V1_RESERVE_OF_INPUT = 32_000, 20_000
"""OpenCode 1 compacts this many tokens short of the window or, for OpenAI's models, of their input limit."""


@dataclass(eq=False)
class OpenCodeStore(MemoryStore):
    """An `OpenCodeStore` holds a session's messages and `info` in memory, with the parts that each row came from."""

    info: Record = field(default_factory=dict)
    messages: list[Record] = field(default_factory=list)
    """These are the messages as they were before any of our edits."""
    spots: list[MessageParts] = field(default_factory=list)
    """This says, for each row, which parts of which message it came from."""
    in_database: bool = False
    is_v1: bool = True
    unknown: Record = field(default_factory=dict)
    """These are the export's unknown top-level keys, which a copy keeps among our notes."""


def is_export(value: Any) -> bool:
    return isinstance(mapping(value).get("info"), dict) and isinstance(mapping(value).get("messages"), list)


def read(source: Source, wanted: str | None) -> Session:
    document, problems = tables.load(source, wanted) if source.is_database else _document(source)
    messages, ours = mappings(document["messages"]), document.get(edit_notes.KEY)
    session = read_with_originals(messages, ours, _id_of, lambda merged: _session(source, document, merged, problems))
    return replace(session, problems=(*session.problems, *_empty_texts(session, messages)))


def _empty_texts(session: Session, messages: list[Record]) -> Iterator[Problem]:
    """Yield a problem for each message with an empty text part, if a provider has refused a request for one.

    Many sessions have such parts and work, so they are not reported otherwise.
    """
    if any(_COMPLAINS_OF_EMPTY_TEXT.search(failure.message) for failure in session.failures):
        for message in messages:
            if v1.without_empty_texts(message) is not message:
                fault = "A message has an empty text part, which the provider refuses; a saved copy is mended."
                yield Problem(None, fault, "empty_part", v1.id_of(message), refused=True)


def _id_of(message: Record) -> str:
    return v1.id_of(message) or string(message.get("id"))


def _document(source: Source) -> tuple[Record, list[Problem]]:
    if spread.is_spread(source.head) and (document := spread.read(source)):
        return document, []
    documents = [value for _, value in numbered_records(source) if is_export(value)]
    if not documents:
        raise ReadError("it holds no messages")
    differ = any(document != documents[0] for document in documents[1:])
    return documents[0], [several_sessions(None, "only the first is shown")] if differ else []


def _session(source: Source, document: Record, messages: list[Record], problems: list[Problem]) -> Session:
    info, is_v1 = document["info"], any("parts" in message for message in messages)
    by_id = {v1.id_of(message) if is_v1 else string(message.get("id")): message for message in messages}
    if by_id.pop("", None) is not None:
        problems = [*problems, Problem(None, "Messages without an id were skipped.", skipped=True)]
    messages, estimate = (estimates.as_reported if is_v1 else estimates.as_reported_v2)(list(by_id.values()))
    messages, void_compactions = void.as_opencode_reads(messages) if is_v1 else (messages, [])
    entries = (v1 if is_v1 else v2).entries_of(messages)
    if void_compactions:
        void.doubt_inherited_usage(entries)
    _revert(entries, mapping(info.get("revert")))
    layout = OpenCodeLayout(entries)
    builder, model = layout.builder, layout.builder.model
    rows, calls = _discounting_reasoning(builder.messages, builder.calls)
    if needs_thinking(model):
        # Its text is what the model gets, whatever signature a gateway has put beside it.
        rows = [structs.replace(row, hidden=0) if row.size else row for row in builder.messages]
    builder.messages, builder.calls = rows, calls
    lapses = reasoning_lapses(model, rows, calls)
    traits = Traits(edits_drop_thinking=signs_history(model), thinking_lapses=lapses, brings_back=True)
    records = {entry.id: entry.record for entry in layout.order}
    store = OpenCodeStore(records, info, messages, layout.spots, source.is_database, is_v1)
    store.unknown |= mapping(mapping(document.get(edit_notes.KEY)).get("unknown"))
    store.unknown |= {key: document[key] for key in document if key not in ("info", "messages", edit_notes.KEY)}
    session = Session(
        address=Address(source.path, string(info.get("id")) if source.is_database else None),
        format="opencode",
        agent="OpenCode",
        store=store,
        id=string(info.get("id")),
        title=string(info.get("title")),
        project=project_of(info),
        model=model,
        provider=_provider_of(model, messages),
        traits=replace(traits, reserve=V1_RESERVE_OF_INPUT if has_input_limit(model) else V1_RESERVE)
        if is_v1
        else traits,
        problems=(*problems, *void_compactions, *layout.problems),
    )
    session = builder.build(session)
    return estimates.with_saved_size(session, estimate) if estimate else session


def _provider_of(model: str, messages: list[Record]) -> str:
    """Return the provider named by the newest reply of this model, or an empty string."""
    for message in reversed(messages):
        for named, key in ((v1.info_of(message), "modelID"), (mapping(message.get("model")), "id")):
            if named.get(key) == model:
                return string(named.get("providerID"))
    return ""


def project_of(info: Record) -> str:
    return string(info.get("directory") or mapping(info.get("location")).get("directory"))


def _revert(entries: list[OpenCodeEntry], revert: Record) -> None:
    """Mark as abandoned the entries that the user undid, which OpenCode keeps until the next prompt."""
    start = next(
        (at for at, entry in enumerate(entries) if revert and entry.id == revert.get("messageID")), len(entries)
    )
    for entry in entries[start:]:
        ids = [part.get("id") for part in v1.parts_of(entry.record)]
        entry.abandon(ids.index(revert["partID"]) if revert.get("partID") and revert["partID"] in ids else 0)


def _discounting_reasoning(rows: list[Message], calls: list[Call]) -> tuple[list[Message], list[Call]]:
    """Return the rows and calls with reasoning counted as next to nothing, if the provider never counts it as input.

    That shows within a turn, when the input grows by less than the reasoning of the call before.
    """
    ignored = any(
        0 < (later.input or 0) - call.input < call.reasoning
        and all(row.kind is not Kind.USER for row in rows[call.row : later.row])
        for call, later in pairwise(calls)
        if call.input
    )
    if not ignored:
        return rows, calls
    rows = [structs.replace(row, hidden=1) if row.kind is Kind.THINKING else row for row in rows]
    return rows, [structs.replace(call, reasoning=0) for call in calls]
