"""This module builds a `Session` from a Qwen Code file."""

from collections import defaultdict
from dataclasses import dataclass

from msgspec import structs

from inspector.files.json_values import Record, count, mapping, string
from inspector.files.source import Source
from inspector.formats.agents.qwen_code.history import QwenHistory
from inspector.formats.agents.qwen_code.parts import id_of, payload, pieces
from inspector.formats.originals import marked_origin, read_with_originals
from inspector.formats.reading.builder import SessionBuilder
from inspector.formats.reading.memory_store import MemoryStore, numbered_records
from inspector.formats.reading.pieces import rows_of
from inspector.formats.reading.reasoning import reasoning_lapses
from inspector.model.message import Kind
from inspector.model.providers import signs_history
from inspector.model.session import Action, Address, Call, Session, Traits
from inspector.tools.users_words import without_mid_turn_frame

_MAIN_PROMPT = "########"
"""A `prompt_id` holds this text if the request was part of the conversation, and not a side query."""


@dataclass(eq=False, kw_only=True)
class Chat(MemoryStore):
    """A `Chat` is the `Store` of a Qwen Code session, which also keeps the parsed history for the writer."""

    history: QwenHistory


def read(source: Source, _: str | None) -> Session:
    history = QwenHistory([(line, record) for line, record in numbered_records(source) if isinstance(record, dict)])
    return read_with_originals(history.records, history.ours, id_of, lambda all: _session(source, history, all))


def reported_call(record: Record) -> Call:
    """Return the `Call` for a reply's `usageMetadata`.

    Some providers include thinking in the count of candidate tokens and others do not. The total shows which is the
    case.
    """
    usage = mapping(record.get("usageMetadata"))
    size, total = count(usage.get("promptTokenCount")), count(usage.get("totalTokenCount"))
    thoughts, output = count(usage.get("thoughtsTokenCount")), count(usage.get("candidatesTokenCount"))
    output += 0 if total == size + output else thoughts
    cached = count(usage.get("cachedContentTokenCount"))
    return Call(0, size or None, output, cached, 0, thoughts, string(record.get("model")), total=total)


def newest(records: list[Record], key: str) -> object:
    return next((record[key] for record in reversed(records) if record.get(key)), None)


def title_in(records: list[Record]) -> str:
    return string(newest([*map(payload, records)], "customTitle"))


def _session(source: Source, history: QwenHistory, records: list[Record]) -> Session:
    builder, store = SessionBuilder(), Chat({id_of(record): record for record in records}, history=history)
    calls: set[str] = set()
    for identifier, record in store.records.items():
        line, unsent = history.lines.get(identifier, 0), identifier in history.unsent
        rows = list(rows_of(identifier, pieces(record), string(record.get("timestamp")), calls))
        rows = [structs.replace(row, command=True) for row in rows] if unsent else rows
        builder.add_record(identifier, rows, abandoned=unsent or identifier in history.branches)
        is_reply = rows and record["type"] == "assistant" and ("model" in record or "usageMetadata" in record)
        if is_reply and identifier in history.branches:
            builder.add_discarded_call(identifier, reported_call(record))
        elif is_reply and not unsent:
            builder.add_call(identifier, reported_call(record), line)
        elif identifier not in history.branches and (error := _error(record)):
            builder.add_failure(error, line)
    _add_cuts(builder, history)
    builder.add_lone_dividers(lambda message: marked_origin(store.records[message.id]))
    on_path, model = [record for record in records if id_of(record) not in history.branches], builder.model
    session = Session(
        address=Address(source.path),
        format="qwen-code",
        agent="Qwen Code",
        store=store,
        id=string(newest(on_path, "sessionId")),
        title=title_in(records),
        project=string(newest(on_path[::-1], "cwd")),
        model=model,
        window=count(newest(on_path, "contextWindowSize")) or None,
        as_typed=without_mid_turn_frame,
        traits=Traits(
            edits_drop_thinking=signs_history(model),
            thinking_lapses=reasoning_lapses(model, builder.messages, builder.calls),
            cannot_save="Qwen Code cannot resume a subagent on its own." if newest(on_path, "isSidechain") else "",
            brings_back=True,
        ),
        problems=tuple(history.problems),
    )
    return builder.build(session)


def _add_cuts(builder: SessionBuilder, history: QwenHistory) -> None:
    cleared, thoughts = [], defaultdict(list)
    for row, message in enumerate(builder.messages):
        if message.kind is Kind.TOOL_RESULT and (stub := history.stubs.get((message.id, message.tool_id))):
            cleared.append((row, *stub))
        elif message.kind is Kind.THINKING and message.id in history.thoughts_dropped:
            thoughts[history.thoughts_dropped[message.id]].append(row)
    builder.add_cleared_outputs(cleared)
    for line, rows in thoughts.items():
        builder.add_cut_of_rows(Action.DROP, rows, line)
    for compaction in history.compactions:
        compaction.add_to(builder)


def _error(record: Record) -> str:
    event = mapping(payload(record).get("uiEvent"))
    if event.get("event.name") != "qwen-code.api_error" or _MAIN_PROMPT not in string(event.get("prompt_id")):
        return ""
    if event.get("subagent_name") or "Abort" in string(event.get("error_type")):
        return ""
    return string(event.get("error_message")) or string(event.get("error"))
